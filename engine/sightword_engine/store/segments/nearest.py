"""FAISS indexes, which propose the candidates in a large segment."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from sightword_engine.arrays import Array, chunks, sample, unit
from sightword_engine.models.visual.codebook import cluster
from sightword_engine.system.openmp import load_faiss

DIMENSIONS_PER_CODE = 4
VECTORS_PER_CELL = 1000
TRAINING_VECTORS = 16384


def build(vectors_at: Callable[[Array | slice], Array], owners: Array) -> Array:
    """Inverted lists of 4-bit product codes, serialised. `vectors_at` gives centred vectors by position."""
    faiss = load_faiss()
    training = vectors_at(sample(len(owners), max(TRAINING_VECTORS, len(owners) // 25)))
    directions, width = cluster(unit(training), -(-len(owners) // VECTORS_PER_CELL)), training.shape[1]
    training, cells = training[sample(len(training), TRAINING_VECTORS)], faiss.IndexFlatIP(width)
    # All centres have one length, so a vector's largest product is with the nearest.
    cells.add(directions * (training @ directions.T).max(axis=1).mean())
    index = faiss.IndexIVFPQFastScan(
        cells, width, len(directions), width // DIMENSIONS_PER_CODE, 4, faiss.METRIC_INNER_PRODUCT
    )
    index.by_residual, index.pq.cp.min_points_per_centroid = True, 1
    index.train(training)
    for rows in chunks(len(owners), 65536):
        index.add_with_ids(vectors_at(rows), owners[rows])
    return np.asarray(faiss.serialize_index(index))


def load(serialised: Array) -> Any:
    """The inverse of `build`."""
    faiss = load_faiss()
    return faiss.read_index(faiss.ZeroCopyIOReader(faiss.swig_ptr(serialised), len(serialised)))


def search(index: Any, query: Array, count: int, scanned: float, allowed: Array | None) -> Array:
    """The owners of the `count` nearest among about `scanned` vectors. `allowed` is a bitmap of owners."""
    faiss = load_faiss()
    parameters = faiss.SearchParametersIVF(nprobe=min(index.nlist, math.ceil(scanned / VECTORS_PER_CELL)))
    if allowed is not None:
        parameters.sel = selector = faiss.IDSelectorBitmap(allowed)  # noqa: F841 - it must outlive the search
    found: Array = index.search(query[None], min(count, index.ntotal), params=parameters)[1][0]
    return found[found >= 0]
