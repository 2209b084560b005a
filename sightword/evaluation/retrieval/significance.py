"""How far a mean over queries can be trusted."""

import math
from collections.abc import Sequence

import numpy as np

from sightword_engine.arrays import Array

CONFIDENCE = 0.95


def interval(values: Array) -> tuple[float, float]:
    """Student's confidence interval of the mean of values from 0 to 1, or of differences between such.

    A few queries that all score the same prove little, so then it is as wide as the exact binomial interval.
    """
    from scipy.special import stdtrit

    mean, count, tail = float(values.mean()), len(values), (1 - CONFIDENCE) / 2
    if np.ptp(values) == 0:
        margin = 1 - tail ** (1 / count)
    else:
        margin = float(stdtrit(count - 1, 1 - tail) * values.std(ddof=1)) / math.sqrt(count)
    return mean - margin, mean + margin


def paired_p(differences: Array) -> float:
    """The two-sided p-value of the paired t-test; where all differences are equal, of the sign test."""
    from scipy.special import stdtr

    count = len(differences)
    if np.ptp(differences) == 0:
        return 0.5 ** (count - 1) if differences[0] else 1.0
    return float(2 * stdtr(count - 1, -abs(differences.mean()) / differences.std(ddof=1) * math.sqrt(count)))


def holm(p_values: Sequence[float]) -> list[float]:
    """Holm's correction, which bounds the chance of even one false finding among them."""
    order, corrected = np.argsort(p_values), np.empty(len(p_values))
    corrected[order] = np.maximum.accumulate(np.sort(p_values) * np.arange(len(p_values), 0, -1))
    return [min(1.0, p) for p in corrected.tolist()]
