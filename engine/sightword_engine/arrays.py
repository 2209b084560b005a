"""Small numerical helpers."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]


def unit(vectors: Array) -> Array:
    """Scale the last axis to length 1. A zero vector stays zero."""
    scaled: Array = vectors / np.maximum(np.sqrt(np.vecdot(vectors, vectors))[..., None], 1e-12)
    return scaled


def sigmoid(log_odds: Array) -> Array:
    """Probabilities from log-odds."""
    probabilities: Array = np.exp(-np.logaddexp(0, -log_odds))
    return probabilities


def softmax(scores: Array, axis: int = -1) -> Array:
    """Probabilities along `axis` from log-weights."""
    weights: Array = np.exp(scores - scores.max(axis, keepdims=True))
    weights /= weights.sum(axis, keepdims=True)
    return weights


def largest(scores: Array, count: int) -> Array:
    """Positions of the `count` largest scores, largest first; a tie goes to the earlier position."""
    if count >= len(scores):
        return np.argsort(-scores, kind="stable")
    contenders = np.flatnonzero(scores >= np.partition(scores, -count)[-count])
    return contenders[np.argsort(-scores[contenders], kind="stable")[:count]]


def largest_per_row(scores: Array, count: int) -> tuple[Array, Array]:
    """Columns and values of each row's `count` largest scores, largest first."""
    count = min(count, scores.shape[1])
    columns = np.argpartition(scores, -count, axis=1)[:, -count:]
    values = np.take_along_axis(scores, columns, axis=1)
    order = np.argsort(-values, axis=1)
    return np.take_along_axis(columns, order, axis=1), np.take_along_axis(values, order, axis=1)


def largest_of_runs(scores: Array, firsts: Array) -> Array:
    """The position of the largest score in each run, given where the runs start. A tie goes to the earlier."""
    peaks = np.repeat(np.maximum.reduceat(scores, firsts), np.diff(firsts, append=len(scores)))
    return np.minimum.reduceat(np.where(scores == peaks, np.arange(len(scores)), len(scores)), firsts)


def starts_of(lengths: Any) -> Array:
    """Where runs of these lengths start when laid end to end, and where the last one stops."""
    return np.concatenate([[0], np.cumsum(lengths, dtype="i8")])


def joined_starts(each: Iterable[Array]) -> Array:
    """The starts of several arrays of runs, laid end to end."""
    return starts_of(np.concatenate([np.diff(starts) for starts in each]))


def expand(starts: Array, chosen: Array) -> tuple[Array, Array]:
    """The positions inside the chosen runs, and the starts of those runs among these positions."""
    lengths = starts[chosen + 1] - starts[chosen]
    new_starts = starts_of(lengths)
    return np.arange(new_starts[-1]) + np.repeat(starts[chosen] - new_starts[:-1], lengths), new_starts


def find(sorted_keys: Array, keys: Array) -> Array:
    """The position of each key among `sorted_keys`, or -1."""
    if not len(sorted_keys):
        return np.full(len(keys), -1)
    positions = np.minimum(np.searchsorted(sorted_keys, keys), len(sorted_keys) - 1)
    return np.where(sorted_keys[positions] == keys, positions, -1)


def sample(count: int, limit: int) -> Array:
    """At most `limit` of the numbers below `count`, ascending, and the same every time."""
    if count <= limit:
        return np.arange(count)
    return np.sort(np.random.default_rng(0).choice(count, limit, replace=False))


def chunks(count: int, size: int = 2048) -> list[slice]:
    """Slices that cover `count` rows, to bound the memory of a product. There is always at least one."""
    return [slice(start, start + size) for start in range(0, max(count, 1), size)]
