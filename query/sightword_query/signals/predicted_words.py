"""The `learned`, `dictionary` and `translation` signals: how strongly a word model sees the query's taught words."""

from collections.abc import Iterator
from typing import ClassVar

import numpy as np

from sightword_engine.arrays import Array
from sightword_engine.encoders.base import Encoder, PictureEncoding
from sightword_engine.models.bundle import Models
from sightword_engine.models.tagger.word_models import blobs_of
from sightword_engine.models.visual.pictures import Pictures
from sightword_engine.store.records import Record
from sightword_engine.store.segments.postings import PostingList, values_at
from sightword_engine.store.segments.segment import Segment
from sightword_engine.text.analysis import stem, terms
from sightword_query.clauses import Features, TaughtWord
from sightword_query.retrieval.candidates import Block, Candidates
from sightword_query.retrieval.scan import BRIEF, Scan
from sightword_query.signals.base import Signal, Terms

INFERRED = 2.0  # a learned word's strength, times its reliability, from which a hit is said to rest on it
LEAST_WEIGHT = 0.1  # alone, a signal gives even a poor word this much

LEARNED = ["brief*learned_squared", "brief*tag_share*learned", "names*novel", "names*novel_squared"]
# Where the collection has taught the query's words, the encoder counts for less.
DISCOUNTS = ["names", "only_names", "brief*tag_share", "brief*tag_share*picture", "brief*taught_share*picture_raw"]


class PredictedWords(Signal):
    """Strengths are summed over the words, each weighted by its reliability."""

    def __init_subclass__(cls) -> None:
        cls.alone = {"text": {"has_taught": [cls.name, f"brief*{cls.name}"]}}

    def compute(self, candidates: Candidates) -> Features:
        return candidates.per_block(lambda block: self._features(self._strengths(block)))

    @property
    def brings_hits(self) -> bool:
        return False

    def propose(self, scan: Scan) -> Iterator[Array]:
        """In a longer query, only a name brings a hit of its own."""
        clause, words = self.clause, self.clause.taught
        if words and (clause.length <= BRIEF or self.only or not clause.plain or any(w.is_own_name for w in words)):
            weights = (self._weight(word) + word.novelty * word.is_own_name for word in words)
            each = zip(weights, self._postings(scan.segment), strict=True)
            scored = [(rows, np.multiply(strengths, weight, dtype="f4")) for weight, (rows, strengths) in each]
            yield scan.best(scan.summed(scored), "predictions")

    def _features(self, strengths: Array) -> Features:
        return {self.name: _weighted(list(map(self._weight, self.clause.taught)), strengths)}

    def _weight(self, word: TaughtWord) -> float:
        return max(word.reliability, LEAST_WEIGHT if self.only else 0)

    def _strengths(self, block: Block) -> Array:
        return values_at(self._postings(block.segment), block.units)

    def _postings(self, segment: Segment) -> list[PostingList]:
        postings, none = getattr(segment.predictions, self.name, None), (np.empty(0, "u2"), np.empty(0, "f2"))
        return [postings.lookup(word.number) if postings else none for word in self.clause.taught]


class Dictionary(PredictedWords):
    """Westerveld's bimodal dictionary."""

    name, features = "dictionary", ("dictionary",)
    together: ClassVar[Terms] = {"text": {"has_picture": ["brief*known*bare*dictionary"]}}


class Translation(PredictedWords):
    """Barnard's translation model."""

    name, features = "translation", ("translation",)
    together: ClassVar[Terms] = {"text": {"has_picture": ["brief*known*bare*translation"]}}

    def region_scores(self, picture: PictureEncoding, models: Models, encoder: Encoder) -> list[Array]:
        if not (self.clause.taught and models.words and models.codebook):
            return []
        blobs = blobs_of(Pictures.of([picture], models.codebook), models.codebook)
        return [models.words.translation.region_words(blobs)[0, :, word.number] for word in self.clause.taught]


class Learned(PredictedWords):
    """The kernel regression. A word is `novel` as far as the encoder did not know it."""

    name, features, signed = "learned", ("learned", "learned_squared", "novel", "novel_squared"), DISCOUNTS
    together: ClassVar[Terms] = {"text": {"has_picture": [*LEARNED, *DISCOUNTS]}}
    peaks: ClassVar[Terms] = {"text": {"photo_gate": ["brief*learned", "names*novel", "only_names"]}}

    @property
    def brings_hits(self) -> bool:
        return True

    def _features(self, strengths: Array) -> Features:
        squares, novelties = np.square(np.maximum(strengths, 0)) / 4, [word.novelty for word in self.clause.taught]
        return super()._features(strengths) | {
            "learned_squared": super()._features(squares)["learned"],
            "novel": _weighted(novelties, strengths),
            "novel_squared": _weighted(novelties, squares),
        }


def _weighted(weights: list[float], values: Array) -> Array:
    total: Array = (np.array(weights, "f4")[:, None] * values).sum(axis=0)
    return total


def inferred_words(segment: Segment, row: int, record: Record, words: list[TaughtWord]) -> list[str]:
    """The words that the models see in a document's pictures, though its text does not have them."""
    if not (segment.predictions and words and record.digests):
        return []
    own, learned = set(terms(record.text)), segment.predictions.learned
    unsaid = (word for word in words if not own.issuperset(stem(unit.word) for unit in word.typed))
    units = np.arange(*segment.units.starts[row : row + 2])
    return [
        word.spelling
        for word in unsaid
        if values_at([learned.lookup(word.number)], units).max() * word.reliability >= INFERRED
    ]
