"""One probability from the parts of a query."""

from collections.abc import Sequence

import numpy as np

from sightword_engine.arrays import Array

CERTAIN = 8  # log-odds
AVOID_SLOPE, AVOID_LEAD = 1.0, 3.0


def joint_probability(each: Sequence[Array], weights: Sequence[float], stands_for: Array) -> Array:
    """From each part's log-odds: the weighted geometric mean, so that all must fit.

    A part of negative weight is to be avoided, and scales the result by the chance that a document is free of it.
    A document that some wanted part cannot judge at all counts as that part's worst.
    """
    total, weight_sum = np.zeros(len(stands_for)), 0.0
    judged, spared = np.zeros(len(stands_for), bool), np.zeros(len(stands_for))
    for log_odds, weight in zip(each, weights, strict=True):
        if not (known := np.isfinite(log_odds)).any():
            continue
        if weight < 0:
            usual = np.average(log_odds[known], weights=stands_for[known] + 1e-9)
            spared += weight * np.logaddexp(0, AVOID_SLOPE * (log_odds - usual) - AVOID_LEAD)
        else:
            logs = _log_probability(log_odds)
            total += weight * np.where(known, logs, logs[known].min())
            judged, weight_sum = judged | known, weight_sum + weight
    return np.where(judged, np.exp(np.maximum(total / (weight_sum or 1) + spared, -700)), 0)


def _log_probability(log_odds: Array) -> Array:
    """Beyond certainty, log-odds are squeezed so that they stay distinct as probabilities."""
    squeezed = np.minimum(log_odds, CERTAIN) + np.log1p(np.maximum(log_odds - CERTAIN, 0))
    logs: Array = -np.logaddexp(0, -squeezed.astype("f8"))
    return logs
