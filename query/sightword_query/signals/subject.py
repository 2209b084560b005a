"""The subject of a mixed query's picture, in the collection's own tags. It is the one signal of a "subject" clause.

With "in the snow", a photo of a dog stands for dogs, and less for its own lawn and its own light.
"""

import numpy as np

from sightword_engine.models.tagger.calibration import NOISE
from sightword_engine.store.segments.postings import values_at
from sightword_engine.store.segments.units import PICTURE
from sightword_query.clauses import Features
from sightword_query.retrieval.candidates import Block, Candidates
from sightword_query.signals.base import Signal

UNSEEN, UNPICTURED = 0.005, 0.05  # the chance that a picture without a sign of it has the subject; and a text


class SubjectWords(Signal):
    """The log-odds that a document shows a word drawn from the subject, by the `learned` model."""

    name, features = "learned", ("subject",)

    def compute(self, candidates: Candidates) -> Features:
        return candidates.per_block(self._log_odds)

    def _log_odds(self, block: Block) -> Features:
        subject, segment = self.clause.subject or {}, block.segment
        chances = np.where(segment.units.kinds[block.units] & PICTURE, UNSEEN, UNPICTURED)
        if segment.predictions:
            strengths = values_at(list(map(segment.predictions.learned.lookup, subject)), block.units)
            chances += np.average((NOISE * np.sinh(strengths)).clip(0, 0.9), axis=0, weights=list(subject.values()))
        return {"subject": np.log(chances / (1 - chances), dtype="f4"), "has_any": np.ones(len(chances), bool)}
