"""One score from the parts of a query."""

from collections.abc import Sequence

import numpy as np

from sightword_engine.arrays import Array
from sightword_query.clauses import Features, Rankers

CERTAIN = 8  # log-odds
AVOID_LEAD = 4  # log-odds above the usual, from which a document is likelier than not to show what is to be avoided


def joint_log_odds(each: Sequence[Array], weights: Sequence[float], stands_for: Array) -> Array:
    """From each part's log-odds: the weighted geometric mean, so that all must fit.

    A part of negative weight is to be avoided, and scales the result by the chance that a document is free of it.
    A document that some wanted part cannot judge at all counts as that part's worst.
    """
    total, spared = np.zeros((2, len(stands_for)))
    judged, weight_sum = np.zeros(len(stands_for), bool), 0.0
    for log_odds, weight in zip(each, weights, strict=True):
        if not (known := np.isfinite(log_odds)).any():
            continue
        if weight < 0:
            usual = np.average(log_odds[known], weights=stands_for[known] + 1e-9)
            spared += weight * np.logaddexp(0, log_odds - usual - AVOID_LEAD)
        else:
            logs = _log_probability(log_odds)
            total += weight * np.where(known, logs, logs[known].min())
            judged, weight_sum = judged | known, weight_sum + weight
    joint = ((total + spared) / (weight_sum or 1)).clip(-700, -1e-12)
    return np.where(judged, joint - np.log(-np.expm1(joint)), -np.inf)


def of_pictures(rankers: Rankers) -> Rankers:
    """The one that judges a picture by itself, if there is one."""
    return {name: weights for name, weights in rankers.items() if name == "has_picture"}


def with_bare(features: Features, for_bare: Features) -> Features:
    """A clause's features, with another's for the pictures without text."""
    is_bare = features["has_picture"] & ~features["has_text"]
    return features | {name: np.where(is_bare, own, features.get(name, False)) for name, own in for_bare.items()}


def _log_probability(log_odds: Array) -> Array:
    """Beyond certainty, log-odds are squeezed so that they stay distinct as probabilities."""
    squeezed = np.minimum(log_odds, CERTAIN) + np.log1p(np.maximum(log_odds - CERTAIN, 0))
    logs: Array = -np.logaddexp(0, -squeezed.astype("f8"))
    return logs
