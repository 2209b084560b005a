"""Fusion: all evidence on one scale, the log-odds that a document is relevant.

Each expert is a logistic regression that speaks for the documents it applies to: one for
pictures, one for text, one for both together. A document's odds are the sum of its experts',
so a photo with a caption about something else is still found by either part.
The weights in fusion.json are fitted by benchmarks/fit_fusion.py.
"""

import json
import math
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from sightword_engine.arrays import Array

SIGNALS = ("lexical", "embedding", "lsi", "dictionary", "translation", "learned")
CERTAIN = 8  # log-odds
WEIGHTS_FILE = Path(__file__).with_name("fusion.json")

Experts = Mapping[str, Mapping[str, float]]  # for each column that says whom an expert applies to, its weights


@cache
def experts_for(cue_kind: str, only: str | None) -> Experts:
    """The experts for a text or an image, using every signal or one. None apply if the signal cannot read it."""
    experts: Experts = json.loads(WEIGHTS_FILE.read_bytes())[cue_kind].get(only or "all", {})
    return experts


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


def joint_probability(each: list[Array]) -> Array:
    """Of a query with several parts, from each part's log-odds: the geometric mean, so that all must fit.

    A document that some part cannot judge at all counts as that part's worst.
    """
    # Beyond certainty, log-odds are squeezed so that they stay distinct as probabilities.
    squeezed = (np.minimum(part, CERTAIN) + np.log1p(np.maximum(part - CERTAIN, 0)) for part in each)
    logs = [-np.logaddexp(0, -part.astype("f8")) for part in squeezed]
    judged = np.isfinite(logs)
    floored = [np.where(known, log, log[known].min()) for log, known in zip(logs, judged, strict=True) if known.any()]
    return np.where(judged.any(axis=0), np.exp(sum(floored) / max(len(floored), 1)), 0)
