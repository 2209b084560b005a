"""Fitting the weights of fusion to judged queries.

The loss has two terms: a softmax over each query's documents, which trains the ranking, and a
logistic loss on each document, which makes the score a probability.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from sightword_engine.arrays import Array, largest
from sightword_query.clauses import Rankers
from sightword_query.fusion.model import factors_of
from sightword_query.fusion.structure import SIGNED

LIKELY, ANSWERS, OTHERS = 70, 12, 12  # documents kept of each query: all the likeliest, and some of the rest
TOP_HEAVY = 0.5  # 0 would be the plain softmax loss, which is led by answers that rank too low to matter
CALIBRATION = 0.03  # the weight of the logistic term


@dataclass(frozen=True)
class Sample:
    """Some of one query's documents."""

    features: dict[str, Array]
    relevant: Array
    stands_for: Array  # how many documents each one represents
    weight: float = 1  # of the query in the loss

    @classmethod
    def drawn(
        cls,
        features: Mapping[str, Array],
        relevant: Array,
        judged: Array,
        promise: Array,
        rng: np.random.Generator,
        weights: Array | None = None,
    ) -> "Sample":
        """From the `judged` candidates: those of most `promise`, and a few of the other answers and of the rest.

        In a large collection, each of the rest already stands for `weights` documents.
        """
        ranked = np.flatnonzero(judged)[largest(promise[judged], len(judged))]
        likely, rest = ranked[:LIKELY], ranked[LIKELY:]
        groups = [(likely, LIKELY), (rest[relevant[rest]], ANSWERS), (rest[~relevant[rest]], OTHERS)]
        kept = [rng.permutation(group)[:limit] for group, limit in groups]
        shares = [
            np.full(len(some), len(group) / max(len(some), 1)) for some, (group, _) in zip(kept, groups, strict=True)
        ]
        if weights is not None:
            shares[-1] *= np.maximum(weights[kept[-1]], 1)
        rows = np.concatenate(kept)
        columns = {name: np.broadcast_to(column, len(judged))[rows] for name, column in features.items()}
        return cls(columns, relevant[rows], np.concatenate(shares))


class RankingLoss:
    """The loss over some samples, as a function of all the rankers' weights, end to end."""

    def __init__(self, structure: Mapping[str, Sequence[str]], samples: Sequence[Sample]) -> None:
        features = {name: np.concatenate([one.features[name] for one in samples]) for name in samples[0].features}
        usable = np.any([features[applies] for applies in structure], axis=0)
        features = {name: column[usable] for name, column in features.items()}
        self._query = query = np.repeat(np.arange(len(samples)), [len(sample.relevant) for sample in samples])[usable]
        self._relevant = np.concatenate([sample.relevant for sample in samples])[usable]
        self._stands_for = np.concatenate([sample.stands_for for sample in samples])[usable]
        answers = np.maximum(np.bincount(query, self._stands_for * self._relevant, len(samples)), 1)
        self._importance = self._stands_for * (np.array([sample.weight for sample in samples]) / answers)[query]
        self._query_count = len(samples)
        self._rows = [np.flatnonzero(features[applies]) for applies in structure]
        self.designs = [
            np.stack([np.broadcast_to(_feature(name, features), len(query))[own] for name in names], axis=1, dtype="f4")
            for names, own in zip(structure.values(), self._rows, strict=True)
        ]

    def by_ranker(self, weights: Array) -> list[Array]:
        """The weights of each."""
        return np.split(weights, np.cumsum([design.shape[1] for design in self.designs])[:-1])

    def __call__(self, weights: Array) -> tuple[float, Array]:
        """The loss and its gradient."""
        query, relevant, stands_for, importance = self._query, self._relevant, self._stands_for, self._importance
        right, rankers = np.flatnonzero(relevant), zip(self.designs, self.by_ranker(weights.astype("f4")), strict=True)
        each = [np.exp((design @ own).clip(-60, 60), dtype="f8") for design, own in rankers]
        odds = np.zeros(len(query))
        for own, ranker_odds in zip(self._rows, each, strict=True):
            odds[own] += ranker_odds
        rivals = np.bincount(query, odds * stands_for * ~relevant, self._query_count)[query[right]]
        nearness = (1 + rivals / odds[right]) ** -TOP_HEAVY
        value = importance[right] @ (1 - nearness) / TOP_HEAVY
        value += CALIBRATION * (importance @ np.log1p(odds) - importance[right] @ np.log(odds[right]))
        pull = importance[right] * nearness / (odds[right] + rivals)
        slope = np.bincount(query[right], pull, self._query_count)[query] * stands_for * ~relevant
        slope[right] -= pull * rivals / odds[right]
        slope += CALIBRATION * importance * (1 / (1 + odds) - relevant / odds)
        parts = zip(self._rows, each, self.designs, strict=True)
        return value, np.concatenate([(slope[own] * part).astype("f4") @ design for own, part, design in parts])


def fit(
    structure: Mapping[str, Sequence[str]], samples: Sequence[Sample], penalty: float, prior: Rankers | None = None
) -> Rankers:
    """The weights of each ranker. The `penalty` draws them toward the `prior`, or else toward zero."""
    from scipy.optimize import minimize

    loss = RankingLoss(structure, samples)
    scale = np.concatenate(list(map(_spreads, loss.designs)))
    names = [name for names in structure.values() for name in names]
    if prior is None:
        anchor, penalised = np.zeros(len(names)), penalty * np.array([name not in ("1", "size") for name in names])
        start = np.array([-8.0 if name == "1" else 0.0 if name in SIGNED else 0.2 for name in names])
    else:  # the intercepts are held too, or a ranker that saw no answer would bury its kind of document
        start = anchor = np.array([prior[applies].get(name, 0) for applies in structure for name in structure[applies]])
        penalised = np.full(len(names), penalty)

    # All share the weight of `size`. Rankers that disagreed on it would favour one kind in a large collection.
    shared = [names.index(name) if name == "size" else number for number, name in enumerate(names)]
    scale = scale[shared]

    def objective(scaled: Array) -> tuple[float, Array]:
        value, gradient = loss(scaled[shared] / scale)
        drift = scaled - anchor * scale
        return value + penalised @ drift**2, np.bincount(shared, gradient / scale, len(names)) + 2 * penalised * drift

    limits = [(None if name in SIGNED else 0, None) for name in names]
    best = minimize(
        objective, start * scale, jac=True, bounds=limits, method="L-BFGS-B", options={"maxiter": 300, "maxcor": 40}
    )
    return {
        applies: {name: round(float(weight), 3) for name, weight in zip(names, own, strict=True) if abs(weight) > 0.005}
        for (applies, names), own in zip(structure.items(), loss.by_ranker(best.x[shared] / scale), strict=True)
    }


def _feature(name: str, features: Mapping[str, Array]) -> Array:
    """The column that a weight of this name multiplies."""
    return np.asarray(math.prod(features[factor] for factor in factors_of(name)), "f4")


def _spreads(design: Array) -> Array:
    """The unit in which each weight is optimised and penalised."""
    return np.maximum(design.std(axis=0), 0.3) if len(design) else np.ones(design.shape[1], "f4")
