"""What a search returns."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING

from sightword_engine.arrays import Array
from sightword_engine.documents import Document, ImageInput
from sightword_engine.store.generation import Place
from sightword_engine.store.records import Record
from sightword_engine.store.segment import Segment
from sightword_query.cues import Cue
from sightword_query.learned import inferred_words
from sightword_query.pointing import best_passage, best_vector, highlights

if TYPE_CHECKING:
    from sightword_query.searcher import Searcher


@dataclass(frozen=True)
class Context:
    """The search that some hits came from."""

    searcher: "Searcher"
    cues: list[Cue]
    only: str | None = None
    peaks: Sequence[Array] = ()  # for each cue, the few highest log-odds of allowed documents

    @cached_property
    def wanted(self) -> list[Cue]:
        """The cues, less those to avoid."""
        return [cue for cue in self.cues if cue.weight > 0]

    def hit(self, place: Place, score: float) -> "Hit":
        """The document at a place."""
        return Hit(self.searcher.generation.parts[place[0]].segment.ids.text(place[1]), score, place, self)


@dataclass(slots=True)
class Hit:
    """A document that was found. `score` is the probability that it is relevant."""

    id: str
    score: float
    place: Place = field(repr=False, compare=False)
    context: Context = field(repr=False, compare=False)
    sense: str | None = None  # of the query's ambiguous word, where that was looked into
    duplicates: Sequence["Hit"] = field(default=(), repr=False, compare=False)  # those that were folded into it
    _record: Record | None = field(default=None, repr=False, compare=False)

    @property
    def document(self) -> Document:
        """The document as it was when the search ran."""
        return self.record.document

    @property
    def inferred(self) -> list[str]:
        """The query's words that were learned from other pictures, and that this document does not have."""
        taught = [word for cue in self.context.wanted for word in cue.taught]
        return inferred_words(self.segment, self.place[1], self.record, taught)

    @property
    def picture(self) -> ImageInput | None:
        """The document's picture that fits the query best."""
        pictures = self.document.pictures
        return pictures[self.picture_number] if pictures else None

    @property
    def picture_number(self) -> int:
        """Its position among the document's pictures."""
        return best_vector(self.segment.pictures, self.place[1], self.context.wanted)

    @property
    def passage(self) -> str:
        """The part of the document's text that fits the query best."""
        return best_passage(self.segment, self.place[1], self.record.text, self.context.wanted)

    @property
    def highlights(self) -> list[tuple[int, int]]:
        """Where each of the query's words starts and stops in `passage`."""
        return highlights(self.passage, self.context.wanted)

    @property
    def segment(self) -> Segment:
        """For Sightword's own use."""
        return self.context.searcher.generation.parts[self.place[0]].segment

    @property
    def record(self) -> Record:
        """For Sightword's own use."""
        self._record = self._record or self.segment.record(self.place[1])
        return self._record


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
    """A page of hits, and what there is to say about the search."""

    def __init__(self, hits: Iterable[Hit], choices: Sequence[Choice] = (), senses: Sequence[Sense] = ()) -> None:
        super().__init__(hits)
        self.choices = list(choices)  # the senses that the query's words were taken in
        self.senses = list(senses)  # or those that the hits split among
        self.matches_well = bool(self)  # False if what was asked for seems absent
        self.hidden = 0  # hits of this page that the cut-off took
        self.more = False  # whether there is a next page
        self.examples: list[str] = []  # ids of the query's own pictures, which were left out
        self.suggest: Callable[[], str | None] = lambda: None

    @property
    def suggestion(self) -> str | None:
        """The query with its misspelt words put right, if it seems to have any."""
        return self.suggest()
