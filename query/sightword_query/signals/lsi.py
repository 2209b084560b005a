"""The `lsi` signal: the cosine in one space of words and visual terms (Westerveld, section 4)."""

from collections.abc import Iterator
from typing import ClassVar

import numpy as np

from sightword_engine.arrays import Array
from sightword_query.clauses import Features
from sightword_query.retrieval.candidates import CENTRED_PRIOR, Candidates, moments, or_zero
from sightword_query.retrieval.scan import Scan
from sightword_query.signals.base import Signal, Terms


class Lsi(Signal):
    """A bare picture is placed by its visual terms alone, so it is measured against other bare pictures."""

    name, vectors, features = "lsi", ("latent",), ("lsi", "lsi_raw")
    together: ClassVar[Terms] = {
        "text": {"has_picture": ["known*bare*lsi"], "has_text": ["long*lsi", "long*lsi_raw"]},
        "image": {"has_picture": ["lsi"], "has_text": ["lsi"]},
    }
    alone: ClassVar[Terms] = {"text": {"has_lsi": features}, "image": {"has_lsi": features}}

    def compute(self, candidates: Candidates) -> Features:
        latent, sample = self.clause.latent, candidates.background
        cosines, background = candidates.measured("latent", latent)
        expressed = float(np.linalg.norm(latent.direction)) if latent else 1
        each_once, bare = sample.weights * np.exp(sample.static_features["unit_share"]), sample.static_features["bare"]
        sides = (each_once * side for side in (bare, ~bare))
        each = (moments(background / expressed, weights, *CENTRED_PRIOR) for weights in sides)
        scores = [(cosines / expressed - mean) / spread for mean, spread in each]
        return {
            "has_lsi": ~np.isnan(cosines),
            "lsi": or_zero(np.where(candidates.static_features["bare"], *scores)),
            "lsi_raw": 10 * or_zero(cosines),
        }

    @property
    def brings_hits(self) -> bool:
        """It has little say on captions."""
        return self.statistics.has_articles or not self.clause.plain

    def propose(self, scan: Scan) -> Iterator[Array]:
        if self.clause.latent:
            yield scan.nearest("latent", self.clause.latent.direction)
