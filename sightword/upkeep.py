"""The part of the Python interface that looks after an index."""

import os
from pathlib import Path

import numpy as np

from sightword.handle import Handle
from sightword_engine import wordnet
from sightword_engine.errors import SightwordError, storage_errors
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
            return Status(
                path=str(self.path),
                documents=len(catalog),
                searchable=len(current),
                kinds=dict(zip(("picture", "text", "both"), kinds[1:].tolist(), strict=True)),
                sources={str(source): count for source, count in catalog.sources().items()},
                skipped=catalog.problems(),
                encoder=str(catalog.encoder()),
                format=catalog.format,
                bytes=sum(
                    path.stat().st_size
                    for pattern in ("*.sqlite", "*/*.safetensors")
                    for path in self.path.glob(pattern)
                ),
            )

    def learn(self, *, if_needed: bool = False) -> None:
        """Fit the collection's models and rebuild the search files now. No picture is opened.

        With `if_needed`, only if the changes since the last fit call for it.
        """
        from sightword.previews import Previews

        self._require()
        with self._handle.writer() as writer:
            if if_needed:
                writer.publisher.publish()
            else:
                writer.publisher.refit()
            Previews(self.path).sweep()

    def move_source(self, old: str | os.PathLike[str], new: str | os.PathLike[str]) -> None:
        """Tell the index that a source is somewhere else now. Nothing is encoded again."""
        from sightword_indexer.sources import source_at

        self._require()
        with self._handle.writer() as writer:
            before, after = writer.source_named(old), source_at(new)
            if before.kind != after.kind:
                raise SightwordError(
                    f"{before} was a {before.kind}, and {after} is a {after.kind}. Name the same kind."
                )
            writer.move(before, after)
            writer.catalog.commit()
            writer.publisher.publish()

    def remove_source(self, source: str | os.PathLike[str]) -> int:
        """Forget a source, and count the documents that go with it. A later sync adds it anew."""
        self._require()
        with self._handle.writer() as writer:
            before = len(writer.catalog)
            writer.catalog.drop_source(writer.source_named(source))
            writer.catalog.commit()
            writer.publisher.publish()
            return before - len(writer.catalog)

    def check(self, *, force: bool = False) -> list[str]:
        """Find what is damaged or missing, and make it again. Returns what it found.

        With `force`, a picture that has lost both its encoding and its file is given up.
        """
        from sightword_indexer import repair
        from sightword_indexer.writer import write_lock

        self._require()
        with storage_errors(self.path), write_lock(self.path, self._handle.reporter):
            findings = repair.set_aside_damaged_encodings(self.path)
        self._handle.release()
        with self._handle.writer() as writer:
            return findings + repair.repair(writer, force=force)

    def _require(self) -> None:
        with self._handle.catalog():
            pass
