"""What a search returns."""

from dataclasses import dataclass, field

from sightword_engine.documents import Document
from sightword_engine.store.segment import Segment


@dataclass(slots=True)
class Hit:
    """A document that was found. `score` is the probability that it is relevant."""

    id: str
    score: float
    _segment: Segment = field(repr=False, compare=False)
    _row: int = field(repr=False, compare=False)

    @property
    def document(self) -> Document:
        """The document as it was when the search ran."""
        return self._segment.record(self._row).document
