"""Vectors for search: int8 for exact scores and, where there are many, a FAISS index for candidates."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from sightword_engine.arrays import Array, chunks, expand, sample, starts_of
from sightword_engine.models.whitening import Whitening

EXHAUSTIVE_LIMIT = 8192  # up to this many documents, scoring them all is as quick as asking FAISS
TRAINING_VECTORS = 8192
DIMENSIONS_PER_CODE = 4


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
        mean = vectors.sum(axis=0, dtype="f4") / max(len(vectors), 1)
        codes, scales = np.empty(vectors.shape, "i1"), np.empty(len(vectors), "f4")
        for rows in chunks(len(vectors)):
            centred = vectors[rows] - mean
            scales[rows] = np.abs(centred).max(axis=1, initial=1e-9) / 127
            codes[rows] = np.rint(centred / scales[rows, None])
        many = len(counts) > EXHAUSTIVE_LIMIT and len(vectors) > EXHAUSTIVE_LIMIT // 8 and vectors.shape[1] > 0
        approximate = _faiss_index(vectors, mean) if many else np.empty(0, "u1")
        lengths = whitening.lengths(vectors) if whitening and len(vectors) else np.ones(len(vectors), "f4")
        return cls(starts_of(counts), mean, codes, scales, lengths, approximate)

    def take(self, positions: Array | slice) -> Array:
        """Vectors as floats."""
        vectors = self.codes[positions].astype("f4")
        vectors *= self.scales[positions, None]
        vectors += self.mean
        return vectors

    def of_document(self, row: int) -> Array:
        """One document's vectors as floats."""
        return self.take(slice(*self.starts[row : row + 2]))

    def owned_by(self, documents: Array) -> Array:
        """The positions of these documents' vectors."""
        return expand(self.starts, documents)[0]

    def owners(self, positions: Array) -> Array:
        """The document of each vector."""
        return self.starts.searchsorted(positions, "right") - 1

    def nearest(self, query: Array, count: int) -> Array:
        """Documents among which the `count` vectors closest to `query` are likely to be."""
        if not len(self.approximate):
            return self.owners(np.arange(len(self.codes)))
        found = self._searchable.search(query[None].astype("f4"), min(count, len(self.codes)))[1][0]
        return self.owners(found[found >= 0])

    @cached_property
    def _searchable(self) -> Any:
        import faiss

        return faiss.deserialize_index(self.approximate)


def _faiss_index(vectors: Array, mean: Array) -> Array:
    import faiss

    width = vectors.shape[1]
    index = faiss.IndexPQFastScan(width, width // DIMENSIONS_PER_CODE, 4, faiss.METRIC_INNER_PRODUCT)
    index.pq.cp.min_points_per_centroid = 1
    index.train(vectors[sample(len(vectors), TRAINING_VECTORS)] - mean)
    for rows in chunks(len(vectors), 32768):
        index.add(vectors[rows] - mean)
    return np.asarray(faiss.serialize_index(index))
