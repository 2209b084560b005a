"""Fusion: all evidence on one scale, the log-odds that a document is relevant.

Each expert is a logistic regression that speaks for the documents it applies to: one for
pictures, one for text, one for both together. A document's odds are the sum of its experts',
so a photo with a caption about something else is still found by either part.
The weights in fusion.json are fitted by benchmarks/fit_fusion.py.
"""

import json
from collections.abc import Mapping
from functools import lru_cache, reduce
from pathlib import Path

import numpy as np

from sightword_engine.arrays import Array
from sightword_engine.errors import SightwordError

SIGNALS = ("lexical", "embedding", "lsi", "dictionary", "translation", "learned")
WEIGHTS_FILE = Path(__file__).with_name("fusion.json")
TUNED_FILE = "fusion.json"  # in an index, where it takes the place of the shipped weights

Experts = Mapping[str, Mapping[str, float]]  # for each column that says whom an expert applies to, its weights
Weights = Mapping[str, Mapping[str, Experts]]  # for a text or an image: the experts of "all" signals, and of each


def read_weights(tuned: bytes = b"") -> Weights:
    """The shipped weights, or the content of a `TUNED_FILE`."""
    try:
        weights: Weights = json.loads(tuned or WEIGHTS_FILE.read_bytes())
    except ValueError as error:
        raise SightwordError("The index's tuned weights are damaged. Drop them with: sightword tune --reset") from error
    return weights


def columns_of(experts: Experts) -> set[str]:
    """The names of the evidence that they weigh."""
    return {factor for weights in experts.values() for name in weights for factor in factors_of(name)}


def log_odds(experts: Experts, evidence: Mapping[str, Array]) -> Array:
    """For each candidate; minus infinity where no expert applies. A weight named `long*bm25` is for that product."""
    # Most factors are one number for the whole query, and many of those are zero.
    numbers = {name: float(column) for name, column in evidence.items() if not column.ndim}
    products: dict[tuple[str, ...], Array] = {}
    total = np.full(len(evidence["has_text"]), -np.inf, "f4")
    for applies, weights in experts.items():
        scales: dict[tuple[str, ...], float] = {}
        for name, scale in weights.items() if evidence[applies].any() else ():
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
                products[varying] = reduce(np.multiply, map(evidence.__getitem__, varying))
            opinion += np.float32(scale) * products[varying]
        np.logaddexp(total, opinion, out=total, where=evidence[applies])
    return total


@lru_cache(1024)
def factors_of(name: str) -> list[str]:
    """The columns whose product a weight of this name multiplies."""
    return [factor for factor in name.split("*") if factor != "1"]
