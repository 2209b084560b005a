"""Bringing the derived snapshot up to date with the catalog."""

import math
import secrets
import tempfile
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np

from sightword_engine.arrays import Array, chunks, sample
from sightword_engine.encoders.base import Encoder
from sightword_engine.models.bundle import Models
from sightword_engine.store import packing, snapshot
from sightword_engine.store.catalog import Catalog
from sightword_engine.store.encodings import Encodings
from sightword_engine.store.segments.segment import Segment
from sightword_engine.store.snapshot import Contents, Part, Snapshot, StaleSnapshotError
from sightword_engine.system.parallel import in_parallel
from sightword_engine.system.reporting import Reporter
from sightword_indexer.build.batch import Batch
from sightword_indexer.build.segments import build_segment, finish_segment
from sightword_indexer.build.subsegments import build_apart
from sightword_indexer.encode.documents import DocumentEncoder
from sightword_indexer.train.labels import Label
from sightword_indexer.train.refit_policy import is_out_of_date, takes_something_back, tally, withdrawn_words
from sightword_indexer.train.trainer import Trainer

MAX_SEGMENT = 1 << 20  # documents; this bounds the memory of a build
MAX_MERGED = 65536  # and this the time of a small change
SUBSEGMENT = 8192  # documents of a large segment that one process builds
TRAINING_DOCUMENTS = 20000
MERGE_RATIO = 2  # a segment is merged into a newer one unless it is this many times larger
WORTH_ANNOUNCING = 2000  # documents, whose refit takes some seconds


@dataclass(frozen=True)
class Publisher:
    """Whoever uses it holds the write lock."""

    folder: Path
    catalog: Catalog
    encodings: Encodings
    encoder: DocumentEncoder
    reporter: Reporter

    def publish(self, *, refit_up_to: float = math.inf) -> None:
        """Make the catalog's changes searchable.

        If the models are out of date and the collection has at most `refit_up_to` documents, they
        are fitted again. Otherwise the changes are appended, at a cost that follows their number.
        """
        current, wanted = self.current(), self.catalog.revisions()
        parts, pending, lost = current.limited_to(wanted).parts, wanted, Counter[Label]()
        vocabulary = current.models.words.vocabulary if current.models.words else None
        for old, new in zip(current.parts, parts, strict=True):
            captioned = np.flatnonzero(old.live & ~new.live & (old.segment.kinds == 3))
            lost += tally(map(old.segment.record, captioned.tolist()))
            pending = pending[~np.isin(pending, old.segment.revisions)]
        changes, before = max(len(pending), len(current) - sum(map(len, parts))), current.contents
        gained = tally(self.catalog.records(pending)) if lost else Counter[Label]()
        contents = replace(
            before,
            revision=self.catalog.revision(),
            changes=before.changes + changes,
            unlearn=before.unlearn or takes_something_back(lost - gained, vocabulary),
            withdrawn=sorted({*before.withdrawn, *withdrawn_words(lost.keys() - gained.keys(), vocabulary, parts)}),
        )
        if len(wanted) <= refit_up_to and is_out_of_date(contents, vocabulary, self.catalog, wanted):
            self.refit()
        elif contents != before:
            segments = self._append(parts, pending, current)
            new_tags = self.catalog.marks.names_since(contents.fitted_up_to)
            snapshot.publish(self.folder, replace(contents, segments=segments, new_tags=new_tags))

    def current(self) -> Snapshot:
        """The published snapshot, made anew if it cannot be read or was not derived from this catalog."""
        with suppress(StaleSnapshotError):
            if (current := snapshot.load(self.folder)).contents.stems_from(self.catalog):
                return current
        self.refit()
        return snapshot.load(self.folder)

    def refit(self, *, tidy: bool = True) -> None:
        """Fit the models anew and rebuild everything derived, without opening a picture.

        With `tidy`, the OCR text of removed pictures is deleted too.
        """
        revisions = self.catalog.revisions_by_id()
        if len(revisions) >= WORTH_ANNOUNCING:
            self.reporter.note(f"Learning from {len(revisions):,} documents.")
        batch = self._batch(revisions[sample(len(revisions), TRAINING_DOCUMENTS)], None)
        models = Trainer(self.catalog, self.encodings, self.encoder, self.reporter).train(batch, revisions)
        models_file = snapshot.write(self.folder, models)
        if len(batch) == len(revisions) > 0:
            segment = finish_segment([build_segment(revisions, batch, models)])
            segments = {snapshot.write(self.folder, segment): list[int]()}
        else:
            del batch
            segments = self._write_segments(revisions, models, models_file)
        if tidy:
            self.encodings.keep_ocr_text_of(
                digest for record in self.catalog.records(revisions) for digest in record.digests
            )
        encoder, revision = self.catalog.encoder().key, self.catalog.revision()
        snapshot.publish(self.folder, Contents(encoder, revision, models_file, segments, len(revisions), revision))

    def _append(self, parts: list[Part], pending: Array, current: Snapshot) -> dict[str, list[int]]:
        parts = [part for part in parts if len(part)]
        while parts and len(parts[-1]) <= min(MERGE_RATIO * len(pending), MAX_MERGED - len(pending)):
            merged = parts.pop()
            pending = np.concatenate([merged.segment.revisions[merged.live], pending])
        new = self._write_segments(pending, current.models, current.contents.models)
        return {part.file: part.deleted for part in parts} | new

    def _write_segments(self, revisions: Array, models: Models, models_file: str) -> dict[str, list[int]]:
        wholes = (revisions[rows] for rows in chunks(len(revisions), MAX_SEGMENT) if len(revisions))
        segments = (finish_segment(self._pieces(whole, models, models_file)) for whole in wholes)
        return {snapshot.write(self.folder, segment): [] for segment in segments}

    def _pieces(self, revisions: Array, models: Models, models_file: str) -> list[Segment]:
        """Several are built on every core, into files that are gone once they are mapped."""
        if len(revisions) <= SUBSEGMENT:
            return [build_segment(revisions, self._batch(revisions, models), models)]
        folder = self.folder / snapshot.FOLDER
        shares = np.array_split(revisions, -(-len(revisions) // SUBSEGMENT))
        files = {folder / f"piece-{secrets.token_hex(8)}.safetensors": share for share in shares}
        apart = partial(build_apart, self.encodings.folder, folder / models_file, reads_text=self.encoder.reads_text)
        built = in_parallel(lambda file: bool(models_file) and apart(files[file], file), files)
        try:
            for file, is_built in zip(files, self.reporter.track(built, "Building", len(files), "pieces"), strict=True):
                if not is_built:
                    packing.save(file, build_segment(files[file], self._batch(files[file], models), models))
            return [packing.load(file, Segment) for file in files]
        finally:
            built.close()  # after a failure, no further sub-segment is started
            snapshot.discard(folder.glob("piece-*"))

    def _batch(self, revisions: Array, models: Models | None) -> Batch:
        """Placed in the codebook of `models`, or in a new one."""
        records, codebook = list(self.catalog.records(revisions)), models.codebook if models else None
        text_vectors = partial(self.encoder.text_vectors, reporter=self.reporter) if self.encoder.reads_text else None
        return Batch(records, self.encodings, codebook, text_vectors=text_vectors, fit_codebook=not models)


def derive_elsewhere(catalog: Catalog, encodings: Encodings, encoder: Encoder, reporter: Reporter) -> Snapshot:
    """A snapshot for an index that cannot be written to. It lasts as long as it is used."""
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        Publisher(Path(folder), catalog, encodings, DocumentEncoder(encoder, encodings), reporter).refit(tidy=False)
        return snapshot.load(Path(folder))
