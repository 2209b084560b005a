"""What a search returns."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from sightword_engine.arrays import Array
from sightword_engine.documents import Document, ImageInput
from sightword_engine.store.records import Record
from sightword_engine.store.segments.segment import Segment
from sightword_engine.store.snapshot import Address, Snapshot
from sightword_query.clauses import Clause
from sightword_query.results.snippets import best_passage, best_vector, highlights
from sightword_query.signals.predicted_words import inferred_words


@dataclass(frozen=True)
class Search:
    """What some hits were found in, and by."""

    snapshot: Snapshot
    clauses: list[Clause]
    only: str | None = None
    peaks: Sequence[Array] = ()  # for each clause, the few highest log-odds of allowed documents

    @cached_property
    def wanted(self) -> list[Clause]:
        """The clauses, less those to avoid."""
        return [clause for clause in self.clauses if clause.weight > 0]

    def hit(self, address: Address, score: float) -> "Hit":
        """The document at an address."""
        return Hit(self.snapshot.parts[address[0]].segment.ids.text(address[1]), score, address, self)


@dataclass(slots=True)
class Hit:
    """A document that was found. `score` is the probability that it is relevant."""

    id: str
    score: float
    address: Address = field(repr=False, compare=False)
    search: Search = field(repr=False, compare=False)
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
        taught = [word for clause in self.search.wanted for word in clause.taught]
        return inferred_words(self.segment, self.address[1], self.record, taught)

    @property
    def picture(self) -> ImageInput | None:
        """The document's picture that fits the query best."""
        pictures = self.document.pictures
        return pictures[self.picture_number] if pictures else None

    @property
    def picture_number(self) -> int:
        """Its position among the document's pictures."""
        return best_vector(self.segment.pictures, self.address[1], self.search.wanted)

    @property
    def passage(self) -> str:
        """The part of the document's text that fits the query best."""
        return best_passage(self.segment, self.address[1], self.record.text, self.search.wanted)

    @property
    def highlights(self) -> list[tuple[int, int]]:
        """Where each of the query's words starts and stops in `passage`."""
        return highlights(self.passage, self.search.wanted)

    @property
    def segment(self) -> Segment:
        """For Sightword's own use."""
        return self.search.snapshot.parts[self.address[0]].segment

    @property
    def record(self) -> Record:
        """For Sightword's own use."""
        self._record = self._record or self.segment.record(self.address[1])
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
