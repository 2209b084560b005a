"""Fusion: all features on one scale, the log-odds that a unit is relevant.

Each ranker is a logistic regression that speaks for the units it applies to: pictures, passages, both together, and
pages. A unit's odds are the sum of its rankers', so a photo with a caption about something else is still found by
either part. A gate is a logistic regression over a query's highest scores: the chance that a group of units, such as
the photos or the long texts, holds an answer at all. The rankers weigh it, and the cut-off rests on it.
"""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import lru_cache, reduce

import numpy as np

from sightword_engine.arrays import Array, sigmoid
from sightword_query.clauses import Features, Rankers
from sightword_query.retrieval.candidates import GROUPS

GATES = {f"{group.removesuffix('s')}_gate": group for group in GROUPS}  # and the units that each one looks at


@dataclass(frozen=True)
class Model:
    """For one kind of clause and one set of signals."""

    rankers: Rankers = field(default_factory=dict)
    gates: Rankers = field(default_factory=dict)
    first_pass: Rankers = field(default_factory=dict)  # that chooses the hits for feedback
    # The rankers are fitted mainly to rank, and are too sure. Beta calibration makes probabilities of their log-odds.
    calibration: Mapping[str, float] = field(default_factory=lambda: {"low": 1, "high": 1})
    cutoff: float = 0  # the chance, by the likeliest gate, from which a query counts as answered
    tail: float = 0  # of the best hit's score, which every other needs

    def chances(self, peaks: Mapping[str, Mapping[str, float]]) -> dict[str, float]:
        """By each gate that has `peaks`."""
        gates = ((gate, weights) for gate, weights in self.gates.items() if gate in peaks)
        each = {gate: sum(weight * peaks[gate][term] for term, weight in weights.items()) for gate, weights in gates}
        return {gate: float(sigmoid(np.array(log_odds))) for gate, log_odds in each.items()}

    def gate_features(self, peaks: Mapping[str, Mapping[str, float]]) -> Features:
        """For the rankers. A gate without peaks is wide open."""
        chances = self.chances(peaks)
        gates = {gate: np.log(np.array(chances.get(gate, 1) + 1e-4, "f4")) for gate in GATES}
        in_photos = chances.get("photo_gate", 0)
        only_in_photos = in_photos * (1 - chances.get("article_gate", 0))
        return gates | {"in_photos": np.array(in_photos, "f4"), "only_in_photos": np.array(only_in_photos, "f4")}

    def probability(self, log_odds: Array, features: Features) -> Array:
        """Of relevance, from the rankers' log-odds. Its other features are one number for the whole query."""
        own = {name: np.max(features.get(name, 1)) for name in self.calibration} | calibration_features(log_odds)
        return sigmoid(np.asarray(sum(weight * own[name] for name, weight in self.calibration.items())))


def calibration_features(log_odds: Array) -> Features:
    """Low log-odds have one slope, and high ones another."""
    return {"low": -np.logaddexp(0, -log_odds), "high": np.logaddexp(0, log_odds)}


def peaks(
    gates: Mapping[str, Iterable[str]], features: Features, among: Array | bool = True
) -> dict[str, dict[str, float]]:
    """The highest value of each term, for each gate that has units to look at."""
    seen = {gate: np.flatnonzero(features[GATES[gate]] & among) for gate in gates}
    return {gate: {term: _peak(term, features, own) for term in gates[gate]} for gate, own in seen.items() if len(own)}


def _peak(term: str, features: Features, positions: Array) -> float:
    factors = (features[name][positions] if features[name].ndim else features[name] for name in factors_of(term))
    return float(np.max(math.prod(factors)))


def features_in(rankers: Mapping[str, Iterable[str]]) -> set[str]:
    """The features that they weigh."""
    return {factor for weights in rankers.values() for name in weights for factor in factors_of(name)}


def log_odds(rankers: Rankers, features: Mapping[str, Array]) -> Array:
    """For each candidate; minus infinity where no ranker applies. A weight named `long*bm25` is for that product."""
    # Most factors are one number for the whole query, and many of those are zero.
    numbers = {name: float(column) for name, column in features.items() if not column.ndim}
    products: dict[tuple[str, ...], Array] = {}
    total = np.full(len(features["has_text"]), -np.inf, "f4")
    for applies, weights in rankers.items():
        scales: dict[tuple[str, ...], float] = {}
        for name, scale in weights.items() if features[applies].any() else ():
            varying: tuple[str, ...] = ()
            for factor in factors_of(name):
                if factor in numbers:
                    scale *= numbers[factor]
                else:
                    varying += (factor,)
            if scale:
                scales[varying] = scales.get(varying, 0) + scale
        opinion = np.full(len(total), scales.pop((), 0), "f4")
        for varying, scale in scales.items():
            if varying not in products:
                products[varying] = reduce(np.multiply, map(features.__getitem__, varying))
            opinion += np.float32(scale) * products[varying]
        np.logaddexp(total, opinion, out=total, where=features[applies])
    return total


@lru_cache(1024)
def factors_of(name: str) -> list[str]:
    """The features whose product a weight of this name multiplies."""
    return [factor for factor in name.split("*") if factor != "1"]
