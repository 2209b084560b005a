"""What a signal is."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from typing import ClassVar

from sightword_engine.arrays import Array
from sightword_engine.encoders.base import Encoder, PictureEncoding
from sightword_engine.models.bundle import Models
from sightword_engine.store.segments.segment import Segment
from sightword_query.clauses import Clause, Features
from sightword_query.retrieval.candidates import Candidates
from sightword_query.retrieval.scan import Scan
from sightword_query.retrieval.statistics import Statistics

# For a "text" or an "image" clause, and for each ranker: what it may weigh. `a*b` is a product of two features.
Terms = Mapping[str, Mapping[str, Sequence[str]]]


class Signal(ABC):
    """One way of comparing one clause with documents. With `only`, a single signal ranks."""

    name: ClassVar[str]
    features: ClassVar[Sequence[str]]  # that are evidence for a document, which an explanation credits it with
    vectors: ClassVar[Sequence[str]] = ()  # of a segment, if it compares any
    together: ClassVar[Terms] = {}  # beside the other signals, for the rankers `has_picture`, `has_text` and `has_page`
    alone: ClassVar[Terms] = {}
    peaks: ClassVar[Terms] = {}  # for each gate: the terms whose highest value tells whether there is an answer
    signed: ClassVar[Sequence[str]] = ()  # the terms whose weight may be negative

    def __init__(self, clause: Clause, statistics: Statistics, only: str | None) -> None:
        self.clause, self.statistics, self.only = clause, statistics, only

    @abstractmethod
    def compute(self, candidates: Candidates) -> Features:
        """Its features, which are zero where it has nothing to say."""

    @property
    def brings_hits(self) -> bool:
        """Whether, beside the other signals, its candidates are worth their cost."""
        return True

    def propose(self, scan: Scan) -> Iterable[Array]:
        """The units of a large segment that it ranks highest."""
        return ()

    @staticmethod
    def propose_jointly(clauses: Sequence[Clause], scan: Scan) -> Iterable[Array]:
        """What fits every clause of a query may be far down the list of each."""
        return ()

    def ties(self, scan: Scan) -> Iterable[Array]:
        """Sets of units that it rates highly and cannot tell apart. The vectors choose within a large one."""
        return ()

    def anchors(self, scan: Scan) -> Iterable[Array]:
        """Units that its features are relative to, and that are scored even if a filter leaves them out."""
        return ()

    def fill(self, scan: Scan) -> Iterable[Array]:
        """More units that it can score, so that a ranking is short only where there are no more hits."""
        holders = map(scan.segment.holders, self.vectors or ["pictures"])
        return (scan.one_each(units) for units in holders)

    def matching_words(self, segment: Segment, row: int) -> list[str]:
        """For an explanation: the clause's words that a document has."""
        return []

    def region_scores(self, picture: PictureEncoding, models: Models, encoder: Encoder) -> list[Array]:
        """For an explanation: how well each region of a picture fits the clause."""
        return []


def by_length(*names: str) -> list[str]:
    """A term for short texts, and one for long ones."""
    return [f"{length}*{name}" for length in ("short", "long") for name in names]
