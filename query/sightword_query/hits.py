"""What a search returns."""

from dataclasses import dataclass, field

from sightword_engine.documents import Document
from sightword_engine.store.segment import Segment
from sightword_query.learned import TaughtWord, inferred_words


@dataclass(slots=True)
class Hit:
    """A document that was found. `score` is the probability that it is relevant."""

    id: str
    score: float
    _segment: Segment = field(repr=False, compare=False)
    _row: int = field(repr=False, compare=False)
    _taught: list[TaughtWord] = field(repr=False, compare=False)

    @property
    def document(self) -> Document:
        """The document as it was when the search ran."""
        return self._segment.record(self._row).document

    @property
    def inferred(self) -> list[str]:
        """The query's words that were learned from other pictures, and that this document does not have."""
        return inferred_words(self._segment, self._row, self._taught)
