"""Telling hits that match from those that are only the nearest."""

import math

import numpy as np

from sightword_query.combining import calibrated
from sightword_query.hits import Hit

# The best hit's probability from which what a text asks for counts as present. Of the queries that have an answer
# among Corel's training photos or Flickr8k's dev photos, one in thirteen stays below it.
PRESENT = 0.2
POSSIBLE = 0.02  # the same for a picture, and for one part of a query; and the least that any hit needs
TAIL = 0.1  # where all scores are low, a hit needs this much of the best one's instead
# Scores fall as a collection grows, but the one right photo among a million is no less there.
USUAL_SIZE, SIZE_SLOPE = 1000, 0.8


def good_hits(hits: list[Hit]) -> list[Hit]:
    """Those that match well. None do if some part of the query fits no document."""
    if not hits:
        return []
    context = hits[0].context
    crowding = SIZE_SLOPE * math.log(max(len(context.searcher.generation) / USUAL_SIZE, 1))
    peaks = [
        (cue.kind, peak)
        for cue, peak in zip(context.cues, context.peaks, strict=True)
        if cue.weight > 0 and not cue.subject
    ]
    needed = PRESENT if [kind for kind, _ in peaks] == ["text"] else POSSIBLE
    if any(calibrated(np.array(peak + crowding)) < needed for _, peak in peaks if math.isfinite(peak)):
        return []
    least = min(POSSIBLE, TAIL * max(hit.score for hit in hits))
    return [hit for hit in hits if hit.score >= least]
