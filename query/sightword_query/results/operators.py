"""AND, OR and NOT over what pictures show, as in extended Boolean retrieval.

A picture shows a thing to a degree: its probability as a share of the best picture's, so that a faint thing counts as
much as a striking one. OR takes the highest degree, and AND the geometric mean.
"""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from sightword_engine.arrays import Array, sigmoid
from sightword_query.clauses import Features, Formula
from sightword_query.fusion.combining import of_pictures
from sightword_query.fusion.model import Model, log_odds, peaks
from sightword_query.results.cutoff import PART
from sightword_query.retrieval.candidates import Candidates

SHOWN = 0.05  # the degree from which a picture shows a thing
NEAR = 1e-12  # to which a probability may come to 0 or 1


@dataclass(frozen=True)
class Sighting:
    """Of one thing, among the candidates' pictures."""

    probabilities: Array  # by the ranker itself: calibration would lift the unrelated pictures too near the best
    chance: float  # that any of them shows it

    @classmethod
    def of(cls, model: Model, features: Features) -> "Sighting":
        """By the picture alone, whatever its caption says."""
        own = log_odds(of_pictures(model.rankers), features).astype("f8")
        chance = (
            max(map(model.chances(peaks(model.gates, features)).get, ("photo_gate", "page_gate"), (0, 0)))
            if model.gates
            else 1
        )
        return cls(sigmoid(own), chance)


@dataclass(frozen=True)
class Evaluator:
    """Of formulas, for some candidates."""

    candidates: Candidates
    model: Model
    sightings: Mapping[str, Sighting]  # by the words of each leaf, and by the loose words

    def features(self, formula: Formula, loose: str) -> Features:
        """Whether each candidate `holds`, whether it is `written` so, and the log-odds of what it has `shown`.

        The `loose` words of the query only rank.
        """
        written, degrees = self._written(formula), self._degrees(formula, self.model.cutoff)[1]
        best = max(self.sightings[words].probabilities.max() for words, negated in formula.things() if not negated)
        shown = np.sqrt(best * degrees * self.sightings[loose].probabilities) if loose else best * degrees
        shown = shown.clip(NEAR, 1 - NEAR)
        own = np.log(shown / (1 - shown))
        seen = self.candidates.static_features["has_picture"] & (degrees >= SHOWN)
        return {"holds": written | seen, "written": written, "shown": np.where(seen, own, -np.inf)}

    def _degrees(self, formula: Formula, cutoff: float) -> tuple[Array, Array]:
        """Whether each candidate meets it for certain, and to what degree. The certain parts of an AND have no say."""
        if formula.operator is None:
            written = self._written(formula)
            return written, np.maximum(written, self._shares(formula.words, cutoff))
        if formula.operator == "NOT":
            absent = self._degrees(formula.operands[0], self.model.cutoff)[1] < SHOWN
            return absent, absent.astype(float)
        if formula.operator == "OR":
            certain, degrees = zip(*(self._degrees(one, cutoff) for one in formula.operands), strict=True)
            return np.any(certain, axis=0), np.max(degrees, axis=0)
        certain, degrees = zip(*(self._degrees(one, self.model.cutoff * PART) for one in formula.operands), strict=True)
        in_doubt = len(certain) - np.sum(certain, axis=0)
        return in_doubt == 0, np.prod(degrees, axis=0) ** (1 / np.maximum(in_doubt, 1))

    def _shares(self, words: str, cutoff: float) -> Array | float:
        if not words or (own := self.sightings[words]).chance < cutoff:
            return 0.0
        shares: Array = own.probabilities / max(own.probabilities.max(), NEAR)
        return shares

    def _written(self, formula: Formula) -> Array:
        return np.concatenate([formula.written(block.segment)[block.rows] for block in self.candidates.blocks])
