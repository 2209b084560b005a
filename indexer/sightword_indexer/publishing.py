"""Bringing the derived generation up to date with the catalog."""

import math
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from sightword_engine.arrays import Array, chunks, sample
from sightword_engine.models.bundle import Models
from sightword_engine.store import generation
from sightword_engine.store.catalog import Catalog
from sightword_engine.store.encodings import Encodings
from sightword_engine.store.generation import Contents, Generation, Part, StaleGenerationError
from sightword_indexer.batch import Batch
from sightword_indexer.segments import build_segment
from sightword_indexer.training import train

MAX_SEGMENT = 65536  # documents; this bounds the memory of a build
TRAINING_DOCUMENTS = 20000
REFIT_SHARE = 0.1  # of the collection must change before the models are fitted again
MERGE_RATIO = 2  # a segment is merged into a newer one unless it is this many times larger


@dataclass(frozen=True)
class Publisher:
    """Whoever uses it holds the write lock."""

    folder: Path
    catalog: Catalog
    encodings: Encodings
    reads_text: bool

    def publish(self, *, refit_up_to: float = math.inf) -> None:
        """Make the catalog's changes searchable.

        If enough has changed and the collection has at most `refit_up_to` documents, the models are
        fitted again. Otherwise the changes are folded in, at a cost that follows their number.
        """
        try:
            current = generation.load(self.folder)
        except StaleGenerationError:
            self.refit()
            return
        wanted = self.catalog.revisions()
        parts, pending = [], wanted
        for part in current.parts:
            parts.append(replace(part, gone=np.flatnonzero(~np.isin(part.segment.revisions, wanted)).tolist()))
            pending = pending[~np.isin(pending, part.segment.revisions)]
        changes = max(len(pending), len(current) - sum(map(len, parts)))
        if len(wanted) <= refit_up_to and current.contents.changes + changes > REFIT_SHARE * current.contents.fitted_on:
            self.refit()
        elif changes:
            self._fold_in(current, parts, pending, changes)

    def _fold_in(self, current: Generation, parts: list[Part], pending: Array, changes: int) -> None:
        parts = [part for part in parts if len(part)]
        while parts and len(parts[-1]) <= min(MERGE_RATIO * len(pending), MAX_SEGMENT - len(pending)):
            merged = parts.pop()
            pending = np.concatenate([merged.segment.revisions[merged.alive], pending])
        segments = {part.file: part.gone for part in parts} | self._write_segments(pending, current.models)
        contents = replace(current.contents, segments=segments, changes=current.contents.changes + changes)
        generation.publish(self.folder, contents)

    def refit(self) -> None:
        """Fit the models anew and rebuild everything derived, without opening a picture."""
        revisions = self.catalog.revisions_by_id()
        batch = self._batch(revisions[sample(len(revisions), TRAINING_DOCUMENTS)])
        models = train(batch)
        if len(batch) == len(revisions) > 0:
            segments = {generation.write(self.folder, build_segment(revisions, batch, models)): list[int]()}
        else:
            del batch
            segments = self._write_segments(revisions, models)
        generation.publish(self.folder, Contents(generation.write(self.folder, models), segments, len(revisions)))

    def _write_segments(self, revisions: Array, models: Models) -> dict[str, list[int]]:
        pieces = [revisions[rows] for rows in chunks(len(revisions), MAX_SEGMENT) if len(revisions)]
        return {generation.write(self.folder, build_segment(piece, self._batch(piece), models)): [] for piece in pieces}

    def _batch(self, revisions: Array) -> Batch:
        return Batch(list(self.catalog.records(revisions)), self.encodings, reads_text=self.reads_text)
