"""Regions from patches: which patches belong together, and the axes that reduce a region to 176 bytes."""

from functools import cache
from pathlib import Path

import numpy as np

from sightword_engine.arrays import Array
from sightword_engine.encoders.base import REGIONS

NEARNESS = 0.5  # how much distance in the picture counts against two patches sharing a region
BASIS = "region_basis.npz"
BASIS_SIZES = {"meanings": 128, "looks": 48}
# The principal axes for the default model. Fitted by benchmarks/fit_region_basis.py.
DEFAULT_BASIS = Path(__file__).with_name(BASIS)


def cluster_patches(likeness: Array) -> Array:
    """The region of each patch, by Ward's method on the cosines between patches."""
    from scipy.cluster.hierarchy import fcluster, linkage

    pairs, squared_gaps = _pairs(round(len(likeness) ** 0.5))
    distances = np.sqrt(np.maximum(2 - 2 * likeness[pairs] + NEARNESS * squared_gaps, 0))
    labels: Array = fcluster(linkage(distances, "ward"), REGIONS, "maxclust") - 1
    return labels.astype("u1")


def pools(labels: Array) -> Array:
    """Which patches each pool holds: first the whole picture, then each region."""
    return np.vstack([np.ones(len(labels), "f4"), np.eye(REGIONS, dtype="f4")[labels].T])


def load_basis(prepared: Path) -> dict[str, Array]:
    """A prepared model's own axes, or else the default ones: `meanings` and `looks`, each with its `_mean`."""
    with np.load(prepared / BASIS if (prepared / BASIS).exists() else DEFAULT_BASIS) as basis:
        return {name: basis[name].astype("f4") for name in basis}


def save_basis(prepared: Path, meanings: Array, looks: Array, words: Array) -> None:
    """Axes for another model, from a few pictures' pools. Words stand in for the subjects that those lack."""
    basis = {"meanings_mean": meanings.mean(axis=0), "looks_mean": looks.mean(axis=0)}
    for name, samples in (("meanings", [meanings, words]), ("looks", [looks])):
        spreads = [np.cov(sample.T) for sample in samples]
        basis[name] = _strong_axes(np.sum([spread / spread.trace() for spread in spreads], axis=0), BASIS_SIZES[name])
    np.savez(prepared / BASIS, allow_pickle=False, **{name: array.astype("f2") for name, array in basis.items()})


def _strong_axes(covariance: Array, count: int) -> Array:
    """Orthonormal axes near the principal subspace, by subspace iteration from a fixed start.

    Eigenvectors can flip or swap on a rounding error. These cannot, so every machine that prepares
    the model stores regions in the same space.
    """
    axes: Array = np.random.RandomState(0).standard_normal((len(covariance), count))  # this stream is frozen
    for _ in range(2):
        left, _, right = np.linalg.svd((covariance + 1e-4 * np.eye(len(covariance))) @ axes, full_matrices=False)
        axes = left @ right
    return axes


@cache
def _pairs(grid: int) -> tuple[tuple[Array, ...], Array]:
    places = np.indices((grid, grid)).reshape(2, -1).T / grid
    pairs = np.triu_indices(grid * grid, 1)
    return pairs, np.square(places[pairs[0]] - places[pairs[1]]).sum(axis=1)
