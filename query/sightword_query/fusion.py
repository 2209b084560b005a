"""Fusion: all evidence on one scale, the log-odds that a document is relevant.

Each expert is a logistic regression that speaks for the documents it applies to: one for
pictures, one for text, one for both together. A document's odds are the sum of its experts',
so a photo with a caption about something else is still found by either part.
The weights in fusion.json are fitted by benchmarks/fit_fusion.py.
"""

import json
import math
from collections.abc import Mapping
from pathlib import Path
from typing import Any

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


def log_odds(experts: Experts, evidence: Mapping[str, Array]) -> Array:
    """For each candidate; minus infinity where no expert applies. A weight named `long*bm25` is for that product."""
    total = np.full(len(evidence["has_text"]), -np.inf, "f4")
    for applies, weights in experts.items():
        if evidence[applies].any():
            opinion: Any = 0
            for name, weight in weights.items():
                # Most factors are one number for the whole query, and many of those are zero.
                factors = [evidence[factor] for factor in name.split("*") if factor != "1"]
                if scale := weight * math.prod(float(factor) for factor in factors if not factor.ndim):
                    opinion = opinion + math.prod(
                        (factor for factor in factors if factor.ndim), start=np.float32(scale)
                    )
            total = np.logaddexp(total, np.where(evidence[applies], opinion, -np.inf))
    return total
