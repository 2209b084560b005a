"""Vectors for search: int8 for exact scores and, where there are many, a FAISS index for candidates."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from sightword_engine.arrays import Array, chunks, joined_starts, starts_of
from sightword_engine.models.vectors.whitening import Whitening
from sightword_engine.store.segments import nearest

EXHAUSTIVE_LIMIT = 8192  # documents


@dataclass(frozen=True)
class Vectors:
    """Any number of vectors for each document: `mean + scales * codes`."""

    starts: Array  # (documents + 1,): where each document's vectors start
    mean: Array
    codes: Array
    scales: Array
    lengths: Array  # under the collection's whitening
    approximate: Array  # a serialised FAISS index, or empty

    @classmethod
    def of(cls, vectors: Array, counts: Array, whitening: Whitening | None = None) -> "Vectors":
        """Quantise `vectors`, of which document n owns the next `counts[n]`."""
        if whitening and len(vectors):
            mean, lengths = whitening.mean, whitening.lengths(vectors)
        else:
            mean, lengths = vectors.sum(axis=0, dtype="f4") / max(len(vectors), 1), np.ones(len(vectors), "f4")
        return cls(starts_of(counts), mean, *_quantised(vectors, mean), lengths, np.empty(0, "u1"))

    @classmethod
    def joined(cls, pieces: Sequence["Vectors"]) -> "Vectors":
        """One after the other."""
        starts = joined_starts(piece.starts for piece in pieces)
        pieces = [piece for piece in pieces if len(piece.codes)] or pieces[:1]
        mean, lengths = pieces[0].mean, np.concatenate([piece.lengths for piece in pieces])
        each = [
            (piece.codes, piece.scales)
            if np.array_equal(piece.mean, mean)
            else _quantised(piece.take(slice(None)), mean)
            for piece in pieces
        ]
        codes, scales = map(np.concatenate, zip(*each, strict=True))
        return cls(starts, mean, codes, scales, lengths, np.empty(0, "u1"))

    def indexed(self, holders: Array) -> "Vectors":
        """With a FAISS index, if there are many. It finds the unit that `holders` gives for each vector."""
        if len(self.codes) <= EXHAUSTIVE_LIMIT // 16 or not len(self.mean):
            return self
        return replace(self, approximate=nearest.build(lambda at: self.codes[at] * self.scales[at, None], holders))

    def take(self, positions: Array | slice) -> Array:
        """Vectors as floats."""
        vectors = self.codes[positions].astype("f4")
        vectors *= self.scales[positions, None]
        vectors += self.mean
        return vectors

    def of_document(self, row: int) -> Array:
        """One document's vectors as floats."""
        return self.take(slice(*self.starts[row : row + 2]))

    @cached_property
    def searchable(self) -> Any:
        """The FAISS index, if there is one."""
        return nearest.load(self.approximate) if len(self.approximate) else None


def _quantised(vectors: Array, mean: Array) -> tuple[Array, Array]:
    codes, scales = np.empty(vectors.shape, "i1"), np.empty(len(vectors), "f4")
    for rows in chunks(len(vectors)):
        centred = vectors[rows] - mean
        scales[rows] = np.abs(centred).max(axis=1, initial=1e-9) / 127
        codes[rows] = np.rint(centred / scales[rows, None])
    return codes, scales
