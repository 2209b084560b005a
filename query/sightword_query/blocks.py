"""Rows of a segment that are scored exactly."""

from functools import cached_property

import numpy as np

from sightword_engine.arrays import Array, sample
from sightword_engine.store import vectors
from sightword_engine.store.generation import Part
from sightword_engine.store.vectors import Vectors
from sightword_query.cues import Probe

SAMPLE = 768  # documents of each kind whose scores stand for a large collection's
MIN_SAMPLE = 64


class Comparable:
    """One kind of vector of some documents, ready to compare with a query."""

    def __init__(self, stored: Vectors, rows: Array) -> None:
        counts = stored.starts[rows + 1] - stored.starts[rows]
        positions = stored.owned_by(rows)
        self.present = counts > 0
        self._starts = (np.cumsum(counts) - counts)[self.present]
        self._codes, self._scales = stored.codes[positions].astype("f4"), stored.scales[positions]
        self._mean, self._lengths = stored.mean, stored.lengths[positions]

    def best(self, probe: Probe | None) -> Array:
        """Each document's highest cosine, or NaN."""
        best = np.full(len(self.present), np.nan, "f4")
        if probe is None or not len(self._codes):
            return best
        # Row by row, BLAS stays on this thread and leaves the other cores to the encoder.
        cosines = np.vecdot(self._codes, probe.direction) * self._scales + self._mean @ probe.direction
        if probe.centre is not None:
            cosines = (cosines - probe.centre @ probe.direction) / self._lengths
        one_each = len(cosines) == len(self._starts)
        best[self.present] = cosines if one_each else np.maximum.reduceat(cosines, self._starts)
        return best


class Block:
    """Some rows, each of which stands for `weights` documents in the statistics of a query."""

    def __init__(self, number: int, part: Part, rows: Array, weights: Array) -> None:
        self.number, self.segment = number, part.segment
        self.rows, self.weights = rows, weights

    @classmethod
    def standing_for(cls, number: int, part: Part, collection_size: int) -> "Block":
        """All of a small segment; of a large one, a fixed sample of each kind of document."""
        rows = np.flatnonzero(part.alive)
        if len(part.segment) <= vectors.EXHAUSTIVE_LIMIT:
            return cls(number, part, rows, np.ones(len(rows), "f4"))
        kinds = part.segment.kinds[rows]
        weights = np.zeros(len(rows), "f4")
        for kind in np.unique(kinds):
            members = np.flatnonzero(kinds == kind)
            chosen = members[sample(len(members), max(MIN_SAMPLE, SAMPLE * len(part) // collection_size))]
            weights[chosen] = len(members) / len(chosen)
        return cls(number, part, rows[weights > 0], weights[weights > 0])

    @cached_property
    def pictures(self) -> Comparable:
        """The encoder's picture vectors."""
        return Comparable(self.segment.pictures, self.rows)

    @cached_property
    def passages(self) -> Comparable:
        """The encoder's text vectors."""
        return Comparable(self.segment.passages, self.rows)

    @cached_property
    def latent(self) -> Comparable:
        """Places in the LSI space."""
        return Comparable(self.segment.latent, self.rows)
