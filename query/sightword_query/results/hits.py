"""What a search returns."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from sightword_engine.documents import Document, ImageInput
from sightword_engine.store.records import Record
from sightword_engine.store.segments.segment import Segment
from sightword_engine.store.segments.units import NONE, Place
from sightword_engine.store.snapshot import Address, Snapshot
from sightword_engine.text.passages import Span, full_text
from sightword_query.clauses import Clause
from sightword_query.results.snippets import best_vector, highlights, snippet
from sightword_query.signals.predicted_words import inferred_words


@dataclass(frozen=True)
class Search:
    """What some hits were found in, and by."""

    snapshot: Snapshot
    clauses: list[Clause]
    only: str | None = None
    extent: str | None = None
    tail: float = 0  # of the best score, from which a hit matches well. Infinite if what was asked for seems absent

    @cached_property
    def wanted(self) -> list[Clause]:
        """The clauses, less those to avoid."""
        return [clause for clause in self.clauses if clause.weight > 0]

    def hit(self, address: Address, score: float, unit: int | None = None) -> "Hit":
        """The document at an address, by default by its first unit."""
        segment, row = self.snapshot.parts[address[0]].segment, address[1]
        return Hit(
            segment.ids.text(row), score, address, int(segment.units.starts[row]) if unit is None else unit, self
        )


@dataclass(slots=True)
class Hit:
    """A document, found by its best passage, picture or page. `score` is the probability that it is relevant."""

    id: str
    score: float
    address: Address = field(repr=False, compare=False)
    unit: int = field(repr=False, compare=False)  # the one that was found, in its segment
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
        """The document's picture that fits the query best. A hit in the text of a page has none."""
        return None if (number := self.picture_number) is None else self.document.pictures[number]

    @property
    def picture_number(self) -> int | None:
        """Its position among the document's pictures."""
        if (place := self._place).picture != NONE:
            return place.picture
        if place.page or not self.record.digests:
            return None
        return best_vector(self.segment.pictures, self.address[1], self.search.wanted)

    @property
    def page(self) -> int | None:
        """That it lies on, from 1, if the document has pages."""
        return self._place.page or None

    @property
    def start(self) -> int:
        """Where `passage` starts in the document's text."""
        return self._span()[0]

    @property
    def end(self) -> int:
        """And where it ends."""
        return self._span()[1]

    @property
    def passage(self) -> str:
        """The text that was found, to the search's `extent`. Where there is none, the title and the tags."""
        document = self.document
        return document.text[slice(*self._span())] or full_text(document.title, "", document.tags)

    @property
    def _place(self) -> Place:
        return self.segment.units.place(self.unit)

    def _span(self) -> Span:
        place, text, extent = self._place, self.document.text, self.search.extent
        if extent == "document":
            return 0, len(text)
        if extent == "page" and place.page:
            starts = [*(page.start for page in self.record.pages), len(text)]
            return starts[place.page - 1], starts[place.page]
        if extent == "snippet":
            start, end = snippet(text[place.start : place.end], self.search.wanted)
            return place.start + start, place.start + end
        return place.start, place.end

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
