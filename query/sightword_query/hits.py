"""What a search returns."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from sightword_engine.documents import Document, ImageInput
from sightword_engine.store.segment import Segment
from sightword_query.cues import Cue
from sightword_query.learned import inferred_words
from sightword_query.pointing import best_passage, best_picture


@dataclass(slots=True)
class Hit:
    """A document that was found. `score` is the probability that it is relevant."""

    id: str
    score: float
    segment: Segment = field(repr=False, compare=False)
    row: int = field(repr=False, compare=False)
    cues: list[Cue] = field(repr=False, compare=False)
    sense: str | None = None  # of the query's ambiguous word, where that was looked into

    @property
    def document(self) -> Document:
        """The document as it was when the search ran."""
        return self.segment.record(self.row).document

    @property
    def inferred(self) -> list[str]:
        """The query's words that were learned from other pictures, and that this document does not have."""
        return inferred_words(self.segment, self.row, [word for cue in self.cues for word in cue.taught])

    @property
    def picture(self) -> ImageInput | None:
        """The document's picture that fits the query best."""
        return best_picture(self.segment, self.row, self.cues)

    @property
    def passage(self) -> str:
        """The part of the document's text that fits the query best."""
        return best_passage(self.segment, self.row, self.cues)


@dataclass(frozen=True)
class Sense:
    """A meaning of a word. `also` names senses that no picture could tell from it, which share its probability."""

    name: str
    gloss: str
    probability: float
    also: list[str] = field(default_factory=list)
    examples: list[str] = field(default_factory=list)  # ids of documents


@dataclass
class Choice:
    """The sense that a word of the query was taken in, and why."""

    word: str
    sense: Sense
    reason: str
    passed_over: int = 0  # hits that are about another sense


class Hits(list[Hit]):
    """Hits, with the `choices` of sense behind them or, if they split among several, those `senses`."""

    def __init__(self, hits: Iterable[Hit], choices: Sequence[Choice] = (), senses: Sequence[Sense] = ()) -> None:
        super().__init__(hits)
        self.choices, self.senses = list(choices), list(senses)
