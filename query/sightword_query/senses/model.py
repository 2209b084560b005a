"""P(sense | word, picture, text).

Barnard's equation 12 multiplies P(s|w,B) by P(s|w,W). Each of those holds the prior, so here the
product is divided by it once: the log-probability is the prior plus what each side adds to it.
The weights in weights.json are fitted by benchmarks/fit_senses.py, which also makes them calibrated.
"""

import json
from collections.abc import Mapping
from functools import cache
from pathlib import Path

import numpy as np

from sightword_engine.arrays import Array, softmax
from sightword_query.senses.inventory import Inventory

WEIGHTS_FILE = Path(__file__).with_name("weights.json")
PRIOR = ("log_count", "log_rank", "instance")
PICTURE = ("thing", "subject", "picture", "translation")
TEXT = ("text", "overlap", "compound")

Features = dict[str, Array]  # columns of shape (cases, senses)


def picture_features(inventory: Inventory, cosines: Array) -> Features:
    """From each case's cosine to each sense's look. NaN marks a case with no picture, or a sense with no look."""
    pictured = ~np.isnan(cosines).all(axis=1, keepdims=True)
    traits = {name: inventory.traits[name] * pictured for name in ("thing", "subject")}
    return traits | {"picture": 30 * _relative(cosines)}


def text_features(cosines: Array, overlaps: Array) -> Features:
    """From cosines to each sense's text direction, and the weight of the signature's terms that each case has."""
    return {"text": 10 * _relative(cosines), "overlap": np.log1p(overlaps)}


def probabilities(inventory: Inventory, features: Features) -> Array:
    """(cases, senses). With no features, one case: the prior."""
    columns = {name: inventory.traits[name][None] for name in PRIOR} | features
    return softmax(sum((weights()[name] * column for name, column in columns.items()), np.zeros((1, len(inventory)))))


@cache
def weights() -> Mapping[str, float]:
    """One for each column."""
    fitted: dict[str, float] = json.loads(WEIGHTS_FILE.read_bytes())
    return fitted


def _relative(cosines: Array) -> Array:
    """Above each case's worst. A sense that the model has not read counts as that worst."""
    worst = np.where(np.isnan(cosines), np.inf, cosines).min(axis=1, keepdims=True)
    return np.where(np.isnan(cosines), 0, cosines - worst)
