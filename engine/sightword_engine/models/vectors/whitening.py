"""Whitening: comparing two vectors of one kind by what sets them apart within the collection.

Two captions, or two photos, are close mostly along the directions that the whole collection
shares. Damping those leaves what is particular to each.
"""

from dataclasses import dataclass

import numpy as np

from sightword_engine.arrays import Array, chunks

MIN_VECTORS = 32
STRENGTH = 0.5  # 1 would make every direction equal
SHRINKAGE = 3  # times the mean variance, added to each direction's


@dataclass(frozen=True)
class Whitening:
    """The inner product `(a - mean) @ metric @ (b - mean)`."""

    mean: Array
    metric: Array

    @classmethod
    def fit(cls, vectors: Array) -> "Whitening | None":
        """None if there are too few vectors."""
        if len(vectors) < MIN_VECTORS:
            return None
        mean = vectors.mean(axis=0, dtype="f4")
        centred = vectors - mean
        variances, axes = np.linalg.eigh(centred.T @ centred / len(vectors))
        if variances.sum() < 1e-4:  # all the same
            return None
        damping = (variances / variances.mean() + SHRINKAGE) ** -STRENGTH
        return cls(mean, ((axes * damping) @ axes.T).astype("f4"))

    def lengths(self, vectors: Array) -> Array:
        """Each vector's length under the metric."""
        centred = (vectors[rows] - self.mean for rows in chunks(len(vectors)))
        lengths: Array = np.sqrt(np.concatenate([np.vecdot(part @ self.metric, part) for part in centred]) + 1e-6)
        return lengths

    def direction(self, query: Array) -> Array:
        """`d` such that the whitened cosine of `query` and `x` is `d @ (x - mean) / length of x`."""
        centred = query - self.mean
        direction: Array = np.vecdot(self.metric, centred)
        return direction / float(np.sqrt(direction @ centred + 1e-6))
