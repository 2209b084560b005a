"""Telling hits that match from those that are only the nearest."""

import math

from sightword_engine.arrays import Array
from sightword_query.clauses import Clause, Features
from sightword_query.fusion.model import Model, peaks
from sightword_query.results.hits import Hit

PART = 0.1  # of the cut-off, for each part of a query that has several: "in the snow" is no query by itself


def is_answered(clauses: list[Clause], models: list[Model], features: list[Features], allowed: Array) -> bool:
    """Whether, for each wanted clause, some gate finds an answer likely enough among the allowed units."""
    wanted = [three for three in zip(clauses, models, features, strict=True) if three[0].weight > 0]
    if len(wanted) == 1 and wanted[0][0].kind == "text" and not wanted[0][0].words:
        return False
    return all(
        max(model.chances(peaks(model.gates, own, allowed)).values(), default=1)
        >= model.cutoff * (PART if wanted[1:] else 1)
        for _, model, own in wanted
    )


def least_good_score(hits: list[Hit]) -> float:
    """From which a hit matches well, given the best ones."""
    return hits[0].search.tail * max(hit.score for hit in hits) if hits else math.inf
