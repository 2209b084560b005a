"""Visual terms: the cells of a k-means codebook over region features."""

from dataclasses import dataclass

import numpy as np

from sightword_engine.arrays import Array, chunks, largest_per_row, sample, softmax, unit
from sightword_engine.encoders.base import MEANING

MAX_TERMS = 4096
REGIONS_PER_TERM = 12
TRAINING_REGIONS = 65536
TERMS_PER_REGION = 4
SHARPNESS = 10  # of the soft assignment, per unit of cosine


@dataclass(frozen=True)
class Codebook:
    """Regions are compared by cosine, after taking out the collection's mean region."""

    mean: Array  # (features,)
    centroids: Array  # (terms, features), of unit length

    @classmethod
    def fit(cls, regions: Array) -> "Codebook":
        """Cluster `regions` (count, features)."""
        import faiss

        chosen = regions[sample(len(regions), TRAINING_REGIONS), MEANING].astype("f4")
        mean = chosen.mean(axis=0)
        size = min(MAX_TERMS, max(len(chosen) // REGIONS_PER_TERM, min(len(chosen), 32)))
        kmeans = faiss.Kmeans(chosen.shape[1], size, niter=5, spherical=True, min_points_per_centroid=1)
        kmeans.train(unit(chosen - mean))
        return cls(mean, unit(np.asarray(kmeans.centroids)))

    def __len__(self) -> int:
        return len(self.centroids)

    def assign(self, regions: Array) -> tuple[Array, Array]:
        """Each region's nearest terms, and its share in each. Both are (count, terms per region)."""
        nearest = [
            largest_per_row(unit(regions[rows, MEANING] - self.mean) @ self.centroids.T, TERMS_PER_REGION)
            for rows in chunks(len(regions), 512)
        ]
        terms, cosines = (np.concatenate(part) for part in zip(*nearest, strict=True))
        return terms, softmax(SHARPNESS * cosines)
