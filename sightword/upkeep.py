"""The part of the Python interface that looks after an index."""

import os
from pathlib import Path

import numpy as np

from sightword.handle import Handle
from sightword_engine import wordnet
from sightword_engine.errors import storage_errors
from sightword_engine.store.catalog import FORMAT
from sightword_engine.store.marks import Kind, by_name
from sightword_engine.store.reports import Status


class Upkeep:
    """`Index` inherits these methods."""

    path: Path
    _handle: Handle

    def prepare(self) -> None:
        """Fetch and prepare the models now, so that nothing needs the network later."""
        self._handle.encoder(bulk=True)
        if wordnet.prepared(self._handle.reporter, download=True) is None:
            self._handle.reporter.warn(f"WordNet is missing, so a few features are off. {wordnet.MISSING}")

    def status(self) -> Status:
        """What the index holds, and what it skipped."""
        current = self._handle.searcher().generation
        kinds = sum(
            (np.bincount(part.segment.kinds[part.alive], minlength=4) for part in current.parts), np.zeros(4, int)
        )
        with self._handle.catalog() as catalog:
            sources, removals = catalog.known_sources(), catalog.marks.of_kind(Kind.REMOVED)
            return Status(
                path=str(self.path),
                documents=len(catalog),
                searchable=len(current),
                kinds=dict(zip(("picture", "text", "both"), kinds[1:].tolist(), strict=True)),
                sources={str(source): count for source, count in catalog.sources().items()},
                skipped=catalog.problems(),
                encoder=str(catalog.encoder()),
                format=FORMAT,
                bytes=sum(
                    path.stat().st_size
                    for pattern in ("*.sqlite", "*/*.safetensors")
                    for path in self.path.glob(pattern)
                ),
                missing=[source.location for source in sources if not os.path.exists(source.location)],
                excluded={
                    source.root + part if part else source.location: [glob for glob in globs if glob]
                    for source in sources
                    for part, globs in catalog.options(source).globs.items()
                    if any(globs)
                },
                links={
                    source.root + name: to for source in sources for name, to in catalog.state(source).links.items()
                },
                removed=[mark.id for mark in removals if not mark.waiting],
                lost_removals=[mark.id for mark in removals if mark.waiting],
                waiting=by_name(catalog.marks.tags(waiting=True)),
            )

    def learn(self, *, if_needed: bool = False) -> None:
        """Fit the collection's models and rebuild the search files now. No picture is opened.

        With `if_needed`, only if the changes since the last fit call for it.
        """
        self._require()
        with self._handle.writer() as writer:
            writer.learn(if_needed=if_needed)

    def move_source(self, old: str | os.PathLike[str], new: str | os.PathLike[str]) -> None:
        """Tell the index that a source is somewhere else now. Nothing is encoded again."""
        self._require()
        with self._handle.writer() as writer:
            writer.move_source(old, new)

    def remove_source(self, source: str | os.PathLike[str]) -> int:
        """Drop a source, and count its documents. Until the next `learn`, a sync finds its tags and options again."""
        self._require()
        with self._handle.writer() as writer:
            return writer.remove_source(source)

    def check(self, *, force: bool = False) -> list[str]:
        """Find what is damaged or missing, and make it again. Returns what it found.

        With `force`, a picture that has lost both its encoding and its file is given up.
        """
        from sightword_engine.store.lock import write_lock
        from sightword_indexer import repair

        if not self._handle.exists():
            self._require()
        with storage_errors(self.path), write_lock(self.path, self._handle.reporter):
            findings = repair.salvage(self.path)
        self._handle.release()
        with self._handle.writer() as writer:
            return findings + repair.repair(writer, force=force)

    def backup(self, path: str | os.PathLike[str]) -> None:
        """Copy the index, even while it is written to, into a new folder. The copy is an index like any other."""
        from sightword_indexer.backup import back_up

        def catch_up(folder: Path) -> None:
            copy = Handle(folder, self._handle.choice(), self._handle.reporter)
            with copy.writer() as writer:
                writer.publisher.publish(refit_up_to=0)
            copy.release()

        self._require()
        with storage_errors(target := Path(path).expanduser().absolute()):
            back_up(self.path, target, catch_up)

    def _require(self) -> None:
        with self._handle.catalog():
            pass
