"""The subject of a mixed query's picture, in the collection's own tags.

With "in the snow", a photo of a dog stands for dogs, and less for its own lawn and its own light.
"""

from collections.abc import Sequence

import numpy as np

from sightword_engine.arrays import Array, largest
from sightword_engine.encoders.base import PictureEncoding
from sightword_engine.models.bundle import Models
from sightword_engine.models.calibration import NOISE
from sightword_engine.models.pictures import Pictures
from sightword_engine.models.vocabulary import Origin
from sightword_engine.store.postings import values_at
from sightword_engine.store.segment import Segment

WORDS = 8
LIKELY = 0.1
FULL = 2  # sure words, from which the subject counts in full
EXPERTS = {"has_any": {"subject": 1.0}}
UNSEEN, UNPICTURED = 0.005, 0.05  # the chance that a picture without a sign of it has the subject; and a text

Subject = dict[int, float]  # how sure each word is, by its number


def subject_of(picture: PictureEncoding, tags: Sequence[str], models: Models) -> Subject:
    """The tags that a picture has, or seems to deserve."""
    if not (models.words and models.codebook):
        return {}
    words = models.words
    seen = words.probabilities(words.scores(Pictures.of([picture], models.codebook), models.codebook))[0]
    seen[[word for tag in tags for word in words.vocabulary.found_in(tag)]] = 1
    seen *= words.facts.reliability * (words.vocabulary.origins <= Origin.NAME)
    return {word: float(seen[word]) for word in largest(seen, WORDS).tolist() if seen[word] >= LIKELY}


def strength_of(subject: Subject) -> float:
    """From 0 to 1."""
    return min(1, sum(subject.values()) / FULL)


def log_odds_of(subject: Subject, segment: Segment, rows: Array) -> Array:
    """For some rows, that each shows a word drawn from the subject."""
    chances = np.where(segment.kinds[rows] & 1, UNSEEN, UNPICTURED)
    if segment.predictions:
        strengths = values_at(list(map(segment.predictions.learned.lookup, subject)), rows)
        chances += np.average((NOISE * np.sinh(strengths)).clip(0, 0.9), axis=0, weights=list(subject.values()))
    log_odds: Array = np.log(chances / (1 - chances), dtype="f4")
    return log_odds
