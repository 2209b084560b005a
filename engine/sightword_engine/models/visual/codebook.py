"""Visual terms: the cells of a k-means codebook over what regions mean."""

from dataclasses import dataclass

import numpy as np

from sightword_engine.arrays import Array, chunks, largest_per_row, sample, softmax, unit
from sightword_engine.encoders.base import MEANING
from sightword_engine.system.openmp import load_faiss

MAX_TERMS = 4096
REGIONS_PER_TERM = 12
TRAINING_REGIONS = 65536
NEARBY_CELLS = 12  # only these can be a region's visual terms or concepts
TERMS_PER_REGION = 4
SHARPNESS = 10  # of the soft assignment, per unit of cosine


def cluster(points: Array, size: int, seed: int = 0) -> Array:
    """Unit centroids of unit `points`, by k-means."""
    faiss = load_faiss()
    kmeans = faiss.Kmeans(points.shape[1], size, niter=5, spherical=True, min_points_per_centroid=1, seed=seed)
    kmeans.train(np.ascontiguousarray(points, "f4"))
    return unit(np.asarray(kmeans.centroids))


def nearest(points: Array, centroids: Array, count: int) -> tuple[Array, Array]:
    """Each point's `count` nearest centroids and its cosines to them, nearest first."""
    flat = points.reshape(-1, points.shape[-1])
    found = [largest_per_row(flat[rows] @ centroids.T, count) for rows in chunks(len(flat), 512)]
    cells, cosines = (np.concatenate(part).reshape(*points.shape[:-1], -1) for part in zip(*found, strict=True))
    return cells.astype("i4"), cosines


@dataclass(frozen=True)
class Codebook:
    """Regions are compared by cosine, after taking out the collection's mean region."""

    mean: Array  # (features,)
    centroids: Array  # (terms, features), of unit length

    @classmethod
    def fit(cls, regions: Array) -> "Codebook":
        """Cluster `regions` (count, features)."""
        chosen = regions[sample(len(regions), TRAINING_REGIONS), MEANING].astype("f4")
        mean = chosen.mean(axis=0)
        size = min(MAX_TERMS, max(len(chosen) // REGIONS_PER_TERM, min(len(chosen) // 3 + 1, 64)))
        return cls(mean, cluster(unit(chosen - mean), size))

    def __len__(self) -> int:
        return len(self.centroids)

    def points(self, regions: Array) -> Array:
        """Regions in the space of the centroids."""
        return unit(regions[..., MEANING] - self.mean)

    def nearby(self, regions: Array) -> tuple[Array, Array]:
        """For `regions` (pictures, regions, features), their nearest cells and their cosines to them."""
        found = [nearest(self.points(regions[rows]), self.centroids, NEARBY_CELLS) for rows in chunks(len(regions))]
        return np.concatenate([cells for cells, _ in found]), np.concatenate([cosines for _, cosines in found])

    @staticmethod
    def terms(cells: Array, cosines: Array) -> tuple[Array, Array]:
        """Soft assignment: the very nearest cells, and a region's share in each."""
        return cells[..., :TERMS_PER_REGION], softmax(SHARPNESS * cosines[..., :TERMS_PER_REGION])
