"""Fusion: all features on one scale, the log-odds that a document is relevant.

Each ranker is a logistic regression that speaks for the documents it applies to: one for
pictures, one for text, one for both together. A document's odds are the sum of its rankers',
so a photo with a caption about something else is still found by either part.
The weights in weights.json are fitted by benchmarks/fit_fusion.py.
"""

import json
import math
from collections.abc import Mapping
from functools import lru_cache, reduce
from pathlib import Path
from typing import cast

import numpy as np

from sightword_engine.arrays import Array
from sightword_engine.errors import SightwordError
from sightword_query.clauses import Rankers

WEIGHTS_FILE = Path(__file__).with_name("weights.json")
TUNED_FILE = "fusion.json"  # in an index, where it takes the place of the shipped weights
TUNED_VERSION = 1  # of that file, and of one that names none. Raise it when a feature changes its meaning

Weights = Mapping[str, Mapping[str, Rankers]]  # for a text or an image: the rankers of "all" signals, and of each


def read_weights(tuned: bytes = b"") -> Weights:
    """The shipped weights, or the content of a `TUNED_FILE`."""
    shipped: Weights = json.loads(WEIGHTS_FILE.read_bytes())
    if not tuned:
        return shipped
    try:
        weights = json.loads(tuned)
        if (version := weights.pop("version", 1)) != TUNED_VERSION:
            raise ValueError(f"they are of version {version}, and this release reads version {TUNED_VERSION}")
        _check(weights, shipped)
    except (ValueError, TypeError, AttributeError, OverflowError, RecursionError) as error:
        cause = error if type(error) is ValueError else "they are damaged"
        message = f"The index's tuned weights cannot be used: {cause}. Drop them with: sightword tune --reset"
        raise SightwordError(message) from error
    return cast(Weights, weights)


def tuned_file(weights: Weights) -> bytes:
    """The inverse of `read_weights`."""
    return json.dumps({"version": TUNED_VERSION, **weights}, indent=1).encode()


def _check(weights: Weights, shipped: Weights) -> None:
    """They must have the rankers of the shipped ones, and weigh no other features."""
    known = {column for signals in shipped.values() for rankers in signals.values() for column in features_in(rankers)}
    if _rankers_in(weights) != _rankers_in(shipped):
        raise ValueError("some are missing, or are for an unknown kind of query or document")
    for rankers in (rankers for signals in weights.values() for rankers in signals.values()):
        if unknown := features_in(rankers) - known:
            raise ValueError(f"there is no feature '{min(unknown)}'")
        if not all(math.isfinite(weight) for own in rankers.values() for weight in own.values()):
            raise ValueError("one is not a finite number")


def _rankers_in(weights: Weights) -> set[tuple[str, str, str]]:
    return {(kind, signal, one) for kind, own in weights.items() for signal, rankers in own.items() for one in rankers}


def features_in(rankers: Rankers) -> set[str]:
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
