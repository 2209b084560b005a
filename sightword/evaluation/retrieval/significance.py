"""How far a mean over queries can be trusted."""

import warnings
from collections.abc import Sequence

import numpy as np

from sightword_engine.arrays import Array

CONFIDENCE = 0.95


def interval(values: Array) -> tuple[float, float]:
    """Student's confidence interval of the mean of values from 0 to 1, or of differences between such.

    A few queries that all score the same prove little, so then it is as wide as the exact binomial interval.
    """
    from scipy import stats

    if np.ptp(values) == 0:
        margin = stats.binomtest(0, len(values)).proportion_ci(CONFIDENCE).high
        return float(values.mean() - margin), float(values.mean() + margin)
    low, high = stats.t.interval(CONFIDENCE, len(values) - 1, values.mean(), stats.sem(values))
    return float(low), float(high)


def paired_p(differences: Array) -> float:
    """The two-sided p-value of the paired t-test; where all differences are equal, of the sign test."""
    from scipy import stats

    if np.ptp(differences) == 0:
        return float(stats.binomtest(0, len(differences)).pvalue) if differences[0] else 1.0
    with warnings.catch_warnings(action="ignore"):  # of differences that are equal but for rounding
        return float(stats.ttest_1samp(differences, 0).pvalue)


def holm(p_values: Sequence[float]) -> list[float]:
    """Holm's correction, which bounds the chance of even one false finding among them."""
    order, corrected = np.argsort(p_values), np.empty(len(p_values))
    corrected[order] = np.maximum.accumulate(np.sort(p_values) * np.arange(len(p_values), 0, -1))
    return [min(1.0, p) for p in corrected.tolist()]
