"""Bringing the derived snapshot up to date with the catalog."""

import math
import secrets
import tempfile
from collections import Counter
from contextlib import suppress
from dataclasses import astuple, dataclass, replace
from functools import cached_property, partial
from pathlib import Path

import numpy as np

from sightword_engine.arrays import Array, chunks, sample
from sightword_engine.encoders.base import Encoder
from sightword_engine.encoders.sentence import TextModelChoice
from sightword_engine.models.bundle import Models
from sightword_engine.store import packing, snapshot
from sightword_engine.store.catalog import Catalog
from sightword_engine.store.encodings import Encodings
from sightword_engine.store.records import Record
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
from sightword_indexer.train.text_model import TextModelChooser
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

    def publish(self, *, refit_up_to: float = math.inf, catch_up: bool = True) -> None:
        """Make the catalog's changes searchable.

        If the models are out of date and the collection has at most `refit_up_to` documents, they
        are fitted again. Otherwise the changes are appended, at a cost that follows their number.
        Earlier texts that await reading are left as they are if there is such a limit, or without `catch_up`.
        """
        catch_up &= math.isinf(refit_up_to)
        current, wanted = self.current(read=catch_up), self.catalog.revisions()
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
        written, awaits = (
            np.concatenate([pending, *(part.written for part in parts)]),
            before.awaits_reading(self.catalog),
        )
        read = catch_up or not awaits or len(written) == len(pending)
        may_change_reader = read and len(wanted) > 0 and (awaits or contents.changes > 0)
        if len(wanted) <= refit_up_to and (
            is_out_of_date(contents, vocabulary, self.catalog, wanted)
            or (may_change_reader and self._chooser.best(written, before.reader) != before.reader)
        ):
            self.refit(read=read)
        elif self._chooser.kept(pending, before.reader) != before.reader:
            self.refit(read=False)
        elif contents != before:
            segments = self._append(parts, pending, current)
            new_tags = self.catalog.marks.names_since(contents.fitted_up_to)
            snapshot.publish(self.folder, replace(contents, segments=segments, new_tags=new_tags))

    def current(self, *, read: bool = False) -> Snapshot:
        """The published snapshot, made anew if it cannot be read or was not derived from this catalog."""
        with suppress(StaleSnapshotError):
            if (current := snapshot.load(self.folder)).contents.stems_from(self.catalog):
                return current
        self.refit(read=read)
        return snapshot.load(self.folder)

    def refit(self, *, tidy: bool = True, read: bool = True) -> None:
        """Fit the models anew and rebuild everything derived, without opening a picture.

        With `tidy`, the OCR text of removed pictures is deleted too. Without `read`, the text model stays as it is, or
        is left for a later fit, since someone is waiting.
        """
        revisions = self.catalog.revisions_by_id()
        if len(revisions) >= WORTH_ANNOUNCING:
            self.reporter.note(f"Learning from {len(revisions):,} documents.")
        records = list(self.catalog.records(revisions[sample(len(revisions), TRAINING_DOCUMENTS)]))
        reader = (self._chooser.best if read else self._chooser.kept)(revisions, self._present_reader())
        batch = self._batch(records, None, reader)
        models = Trainer(self.catalog, self.encodings, self.encoder, self.reporter).train(batch, revisions)
        encoder, revision = self.catalog.encoder().key, self.catalog.revision()
        contents = Contents(encoder, revision, snapshot.write(self.folder, models), {}, len(revisions), revision)
        contents = replace(contents, text_model=list(astuple(reader)) if reader else [])
        if len(batch) == len(revisions) > 0:
            segment = finish_segment([build_segment(revisions, batch, models)])
            segments = {snapshot.write(self.folder, segment): list[int]()}
        else:
            del batch, records
            segments = self._write_segments(revisions, models, contents)
        if tidy:
            self.encodings.keep_ocr_text_of(
                digest for record in self.catalog.records(revisions) for digest in record.all_digests
            )
        snapshot.publish(self.folder, replace(contents, segments=segments))

    @cached_property
    def _chooser(self) -> TextModelChooser:
        return TextModelChooser(self.catalog, self.reporter)

    def _present_reader(self) -> TextModelChoice | None:
        with suppress(StaleSnapshotError):
            if (contents := snapshot.load(self.folder).contents).stems_from(self.catalog):
                return contents.reader
        return None

    def _append(self, parts: list[Part], pending: Array, current: Snapshot) -> dict[str, list[int]]:
        parts = [part for part in parts if len(part)]
        while parts and len(parts[-1]) <= min(MERGE_RATIO * len(pending), MAX_MERGED - len(pending)):
            merged = parts.pop()
            pending = np.concatenate([merged.segment.revisions[merged.live], pending])
        new = self._write_segments(pending, current.models, current.contents)
        return {part.file: part.deleted for part in parts} | new

    def _write_segments(self, revisions: Array, models: Models, contents: Contents) -> dict[str, list[int]]:
        wholes = (revisions[rows] for rows in chunks(len(revisions), MAX_SEGMENT) if len(revisions))
        segments = (finish_segment(self._pieces(whole, models, contents)) for whole in wholes)
        return {snapshot.write(self.folder, segment): [] for segment in segments}

    def _pieces(self, revisions: Array, models: Models, contents: Contents) -> list[Segment]:
        """Several are built on every core, into files that are gone once they are mapped."""

        def build_here(share: Array) -> Segment:
            return build_segment(share, self._batch(list(self.catalog.records(share)), models, contents.reader), models)

        if len(revisions) <= SUBSEGMENT:
            return [build_here(revisions)]
        folder, key = self.folder / snapshot.FOLDER, contents.reader.key if contents.reader else ""
        shares = np.array_split(revisions, -(-len(revisions) // SUBSEGMENT))
        files = {folder / f"piece-{secrets.token_hex(8)}.safetensors": share for share in shares}
        apart = partial(
            build_apart, self.encodings.folder, folder / contents.models, reads_text=self.encoder.reads_text
        )
        built = in_parallel(lambda file: bool(contents.models) and apart(files[file], file, key), files)
        try:
            for file, is_built in zip(files, self.reporter.track(built, "Building", len(files), "pieces"), strict=True):
                if not is_built:
                    packing.save(file, build_here(files[file]))
            return [packing.load(file, Segment) for file in files]
        finally:
            built.close()  # after a failure, no further sub-segment is started
            snapshot.discard(folder.glob("piece-*"))

    def _batch(self, records: list[Record], models: Models | None, reader: TextModelChoice | None) -> Batch:
        """Placed in the codebook of `models`, or in a new one."""
        encoder, reporter = self.encoder, self.reporter
        return Batch(
            records,
            self.encodings,
            models.codebook if models else None,
            caption_vectors=partial(encoder.text_vectors, reporter=reporter) if encoder.reads_text else None,
            passage_vectors=partial(encoder.passage_vectors, model=reader, reporter=reporter) if reader else None,
            fit_codebook=not models,
        )


def derive_elsewhere(catalog: Catalog, encodings: Encodings, encoder: Encoder, reporter: Reporter) -> Snapshot:
    """A snapshot for an index that cannot be written to. It lasts as long as it is used."""
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        Publisher(Path(folder), catalog, encodings, DocumentEncoder(encoder, encodings), reporter).refit(
            tidy=False, read=False
        )
        return snapshot.load(Path(folder))
