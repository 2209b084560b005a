"""Telling hits that match from those that are only the nearest."""

import math

import numpy as np

from sightword_query.fusion.combining import calibrated
from sightword_query.results.hits import Hit

# The chance that one of the best few documents is relevant, from which what a text asks for counts as present: for a
# few words, and for a sentence. One in fourteen of the queries that have an answer stays below it, among Corel's
# training photos and among Flickr8k's dev photos.
PRESENT_IN_BRIEF, PRESENT, BRIEF = 0.4, 0.2, 4
POSSIBLE = 0.02  # the same for a picture, and for one part of a query
PEAKS = 3  # the best few
TAIL = 0.05  # of the best hit's score, which every other needs
# Scores fall as a collection grows, but the one right photo among a million is no less there.
USUAL_SIZE, SIZE_SLOPE = 1000, 0.8


def least_good_score(hits: list[Hit]) -> float:
    """From which a hit matches well, given the best ones. None does if some part of the query fits no document."""
    if not hits:
        return math.inf
    search = hits[0].search
    crowding = SIZE_SLOPE * math.log(max(len(search.snapshot) / USUAL_SIZE, 1))
    wanted = [
        pair for pair in zip(search.clauses, search.peaks, strict=True) if pair[0].weight > 0 and not pair[0].subject
    ]
    for clause, peaks in wanted:
        needed = POSSIBLE
        if len(wanted) == 1 and clause.kind == "text":
            if not clause.words:
                return math.inf
            needed = PRESENT_IN_BRIEF if clause.length <= BRIEF else PRESENT
        if np.isfinite(peaks).any() and 1 - np.prod(1 - calibrated(peaks + crowding)) < needed:
            return math.inf
    return TAIL * max(hit.score for hit in hits)
