"""Pseudo-relevance feedback: the passages that are like the first hits are likely to be hits too."""

import numpy as np

from sightword_engine.arrays import Array, largest, unit
from sightword_query.clauses import Features, QueryVector
from sightword_query.retrieval.candidates import CENTRED_PRIOR, Candidates, moments, or_zero

FIRST_HITS = 5  # by each of the `LEADS`
LEADS = ("passage", "bm25")


def feedback(features: Features, candidates: Candidates) -> Array:
    """The standardised cosine with their centre."""
    best = {name: largest(features[name], FIRST_HITS) for name in LEADS}
    first = np.concatenate([own[features[name][own] > 0] for name, own in best.items()])
    vectors = candidates.vectors_at("passages", first)
    cosines, background = candidates.measured(
        "passages", QueryVector(unit(np.mean(vectors, axis=0))) if vectors else None
    )
    mean, spread = moments(background, candidates.background.weights, *CENTRED_PRIOR)
    return or_zero(cosines - mean) / spread
