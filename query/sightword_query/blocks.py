"""Rows of a segment that are scored exactly."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from sightword_engine.arrays import Array, chunks, expand, sample
from sightword_engine.store import vectors
from sightword_engine.store.generation import Part
from sightword_engine.store.vectors import Vectors
from sightword_query.cues import Probe

SAMPLE = 768  # documents with pictures, and with text, whose scores stand for a large collection's
MIN_SAMPLE = 64


class Comparable:
    """One kind of vector of some documents, ready to compare with a query."""

    def __init__(self, stored: Vectors, rows: Array) -> None:
        firsts = stored.starts[rows]
        counts = stored.starts[rows + 1] - firsts
        self.present = counts > 0
        positions, self._starts = firsts[self.present], None
        if counts.max(initial=0) > 1:
            positions, self._starts = expand(stored.starts, rows[self.present])
        self._codes, self._scales = stored.codes.take(positions, axis=0).astype("f4"), stored.scales[positions]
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
        best[self.present] = cosines if self._starts is None else np.maximum.reduceat(cosines, self._starts[:-1])
        return best


class Block:
    """Some rows, each of which stands for `weights` documents in the statistics of a query."""

    def __init__(self, number: int, part: Part, rows: Array, weights: Array, *, is_sample: bool = False) -> None:
        self.number, self.segment = number, part.segment
        self.rows, self.weights, self.is_sample = rows, weights, is_sample

    @classmethod
    def standing_for(cls, number: int, part: Part, collection_size: int) -> "Block":
        """All of a small segment; of a large one, a fixed sample of each kind of document."""
        if len(part.segment) <= vectors.EXHAUSTIVE_LIMIT or not len(part):
            return cls(number, part, np.flatnonzero(part.alive), np.ones(len(part), "f4"))
        members = [np.flatnonzero(part.alive & (part.segment.kinds == kind)) for kind in range(4)]
        _, bare, text, both = map(len, members)
        shares = 0, bare / max(bare + both, 1), text / max(text + both, 1), both / max(min(bare, text) + both, 1)
        chosen = [
            own[sample(len(own), max(MIN_SAMPLE, int(SAMPLE * share * len(part) / collection_size)))]
            for own, share in zip(members, shares, strict=True)
        ]
        weights = [
            np.full(len(some), len(own) / max(len(some), 1), "f4") for own, some in zip(members, chosen, strict=True)
        ]
        order = np.argsort(rows := np.concatenate(chosen))
        return cls(number, part, rows[order], np.concatenate(weights)[order], is_sample=True)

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


def first_vectors(parts: Sequence[Part], places: Array, kind: str, dtype: str = "f4") -> tuple[Array, Array]:
    """Among `places` (count, 2): the positions of those that have such vectors, and the first of each."""
    stored = [getattr(part.segment, kind) for part in parts]
    starts = np.full(len(places), -1)
    for number, own in enumerate(stored):
        rows = places[mine := places[:, 0] == number, 1]
        starts[mine] = np.where(own.starts[rows] < own.starts[rows + 1], own.starts[rows], -1)
    positions = np.flatnonzero(starts >= 0)
    found = np.empty((len(positions), max(len(own.mean) for own in stored)), dtype)
    for number in set(places[positions, 0].tolist()):
        mine = np.flatnonzero(places[positions, 0] == number)
        for some in chunks(len(mine)):
            found[mine[some]] = stored[number].take(starts[positions[mine[some]]])
    return positions, found
