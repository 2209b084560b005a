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

HARD, EASY, MAX_RELEVANT = 50, 15, 30  # documents kept of each query: likely mistakes, random others, answers
TOP_HEAVY = 0.5  # 0 would be the plain softmax loss, which is led by answers that rank too low to matter
CALIBRATION = 0.03  # the weight of the logistic term
# Odds fall almost in step with the size of a collection. This is not fitted: the tasks have too few sizes,
# and rankers that disagreed on it would favour one kind of document in a large collection.
SIZE_WEIGHT = -0.8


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
        """From the `judged` candidates: answers, the wrong ones of most `promise`, and a few of the rest.

        In a large collection, each of the rest already stands for `weights` documents.
        """
        wrong = np.flatnonzero(judged & ~relevant)
        wrong = wrong[largest(promise[wrong], len(wrong))]
        groups = [(np.flatnonzero(judged & relevant), MAX_RELEVANT), (wrong[:HARD], HARD), (wrong[HARD:], EASY)]
        kept = [rng.permutation(group)[:limit] for group, limit in groups]
        shares = [
            np.full(len(some), len(group) / max(len(some), 1)) for some, (group, _) in zip(kept, groups, strict=True)
        ]
        if weights is not None:
            shares[-1] *= np.maximum(weights[kept[-1]], 1)
        rows = np.concatenate(kept)
        columns = {name: np.broadcast_to(column, len(judged))[rows] for name, column in features.items()}
        return cls(columns, relevant[rows], np.concatenate(shares))


def fit(
    structure: Mapping[str, Sequence[str]], samples: Sequence[Sample], penalty: float, prior: Rankers | None = None
) -> Rankers:
    """The weights of each ranker. The `penalty` draws them toward the `prior`, or else toward zero."""
    from scipy.optimize import minimize

    features = {name: np.concatenate([sample.features[name] for sample in samples]) for name in samples[0].features}
    usable = np.any([features[applies] for applies in structure], axis=0)
    features = {name: column[usable] for name, column in features.items()}
    query = np.repeat(np.arange(len(samples)), [len(sample.relevant) for sample in samples])[usable]
    relevant = np.concatenate([sample.relevant for sample in samples])[usable]
    stands_for = np.concatenate([sample.stands_for for sample in samples])[usable]
    per_query = np.array([sample.weight for sample in samples])
    importance = (
        stands_for * (per_query / np.maximum(np.bincount(query, stands_for * relevant, len(samples)), 1))[query]
    )
    right = np.flatnonzero(relevant)

    rows = [np.flatnonzero(features[applies]) for applies in structure]
    designs = [
        np.stack([np.broadcast_to(_feature(name, features), len(query))[own] for name in names], axis=1, dtype="f4")
        for names, own in zip(structure.values(), rows, strict=True)
    ]
    spreads = list(map(_spreads, designs))
    bounds = np.cumsum([design.shape[1] for design in designs])[:-1]
    scale = np.concatenate(spreads)
    names = [name for names in structure.values() for name in names]
    if prior is None:
        anchor, penalised = np.zeros(len(names)), penalty * np.array([name != "1" for name in names])
        start = np.array([-8.0 if name == "1" else 0.0 if name in SIGNED else 0.2 for name in names])
    else:  # the intercepts are held too, or a ranker that saw no answer would bury its kind of document
        start = anchor = np.array([prior[applies].get(name, 0) for applies in structure for name in structure[applies]])
        penalised = np.full(len(names), penalty)

    def loss(scaled: Array) -> tuple[float, Array]:
        weights = np.split((scaled / scale).astype("f4"), bounds)
        each = [np.exp((design @ own).clip(-60, 60), dtype="f8") for design, own in zip(designs, weights, strict=True)]
        odds = np.zeros(len(query))
        for own, ranker_odds in zip(rows, each, strict=True):
            odds[own] += ranker_odds
        rivals = np.bincount(query, odds * stands_for * ~relevant, len(samples))[query[right]]
        nearness = (1 + rivals / odds[right]) ** -TOP_HEAVY
        value = importance[right] @ (1 - nearness) / TOP_HEAVY
        value += CALIBRATION * (importance @ np.log1p(odds) - importance[right] @ np.log(odds[right]))
        pull = importance[right] * nearness / (odds[right] + rivals)
        slope = np.bincount(query[right], pull, len(samples))[query] * stands_for * ~relevant
        slope[right] -= pull * rivals / odds[right]
        slope += CALIBRATION * importance * (1 / (1 + odds) - relevant / odds)
        gradient = [
            (slope[own] * part).astype("f4") @ design for own, part, design in zip(rows, each, designs, strict=True)
        ]
        drift = scaled - anchor * scale
        return value + penalised @ drift**2, np.concatenate(gradient) / scale + 2 * penalised * drift

    limits = [
        (SIZE_WEIGHT * spread,) * 2 if name == "size" else (None if name in SIGNED else 0, None)
        for name, spread in zip(names, scale, strict=True)
    ]
    best = minimize(
        loss, start * scale, jac=True, bounds=limits, method="L-BFGS-B", options={"maxiter": 300, "maxcor": 40}
    )
    return {
        applies: {name: round(float(weight), 3) for name, weight in zip(names, own, strict=True) if abs(weight) > 0.005}
        for (applies, names), own in zip(structure.items(), np.split(best.x / scale, bounds), strict=True)
    }


def _feature(name: str, features: Mapping[str, Array]) -> Array:
    """The column that a weight of this name multiplies."""
    return np.asarray(math.prod(features[factor] for factor in factors_of(name)), "f4")


def _spreads(design: Array) -> Array:
    """The unit in which each weight is optimised and penalised."""
    return np.maximum(design.std(axis=0), 0.3) if len(design) else np.ones(design.shape[1], "f4")
