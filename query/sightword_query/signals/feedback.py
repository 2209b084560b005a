"""Pseudo-relevance feedback: the passages that are like the first hits are likely to be hits too."""

import numpy as np

from sightword_engine.arrays import Array, largest, largest_of_runs, softmax, unit
from sightword_query.clauses import QueryVector
from sightword_query.retrieval.candidates import CENTRED_PRIOR, Candidates, moments, or_zero

FIRST_PASS = ("passage_raw", "best_share")  # the features that choose the first hits
FIRST_HITS = 10


def feedback(first_pass: Array, candidates: Candidates) -> Array:
    """From log-odds: the standardised cosine with the centre of the best passages, weighted by their odds."""
    best = largest_of_runs(first_pass, candidates.firsts)
    first = best[largest(first_pass[best], FIRST_HITS)]
    vectors, centre = candidates.vectors_at("passages", first), None
    if vectors:
        centre = QueryVector(unit(softmax(first_pass[list(vectors)]) @ np.stack(list(vectors.values()))))
    cosines, background = candidates.measured("passages", centre)
    mean, spread = moments(background, candidates.background.weights, *CENTRED_PRIOR)
    return or_zero(cosines - mean) / spread
