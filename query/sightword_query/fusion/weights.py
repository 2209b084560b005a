"""The fitted models of fusion: those that ship, which benchmarks/fit_fusion.py writes, and an index's tuned ones."""

import json
import math
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from sightword_engine.errors import SightwordError
from sightword_query.clauses import Rankers
from sightword_query.fusion.model import Model, features_in
from sightword_query.fusion.structure import structures

WEIGHTS_FILE = Path(__file__).with_name("weights.json")
TUNED_FILE = "fusion.json"  # in an index, where its rankers take the place of the shipped ones
TUNED_VERSION = 2  # of that file. Raise it when a feature changes its meaning

Weights = Mapping[str, Mapping[str, Model]]  # for a text or an image: the models that `structures` names


class OutdatedWeightsError(SightwordError):
    """They were tuned for the features of an earlier release."""


def read_weights(tuned: bytes = b"") -> Weights:
    """The shipped weights, or with the content of a `TUNED_FILE`."""
    shipped = json.loads(WEIGHTS_FILE.read_bytes())
    weights = {kind: {name: Model(**one) for name, one in own.items()} for kind, own in shipped.items()}
    try:
        said = json.loads(tuned or json.dumps({"version": TUNED_VERSION}))
        if (version := said.pop("version", 1)) < TUNED_VERSION:
            raise OutdatedWeightsError(
                "The index's tuned weights are of an earlier release, so the shipped ones are used. "
                "Run `sightword tune` again, or drop them with: sightword tune --reset"
            )
        if version != TUNED_VERSION:
            raise ValueError(f"they are of version {version}, and this release reads version {TUNED_VERSION}")
        for kind, name, rankers in ((kind, *pair) for kind, own in said.items() for pair in own.items()):
            _check(rankers, weights, kind, name)
            weights[kind][name] = replace(weights[kind][name], rankers=rankers)
    except (ValueError, TypeError, AttributeError, OverflowError, RecursionError) as error:
        cause = error if type(error) is ValueError else "they are damaged"
        message = f"The index's tuned weights cannot be used: {cause}. Drop them with: sightword tune --reset"
        raise SightwordError(message) from error
    return weights


def tuned_file(weights: Weights, name: str) -> bytes:
    """The rankers of one model of each kind, for `read_weights`."""
    rankers = {kind: {name: own[name].rankers} for kind, own in weights.items()}
    return json.dumps({"version": TUNED_VERSION, **rankers}, indent=1).encode()


def _check(rankers: Rankers, shipped: Weights, kind: str, name: str) -> None:
    """They must be the shipped rankers, and weigh no other features."""
    if name not in shipped.get(kind, {}) or rankers.keys() != shipped[kind][name].rankers.keys():
        raise ValueError("some are missing, or are for an unknown kind of query or document")
    if unknown := features_in(rankers) - features_in(structures(kind)[name].rankers):
        raise ValueError(f"there is no feature '{min(unknown)}'")
    if not all(math.isfinite(weight) for own in rankers.values() for weight in own.values()):
        raise ValueError("one is not a finite number")
