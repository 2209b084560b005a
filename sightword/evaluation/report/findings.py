"""What an evaluation of retrieval finds."""

from dataclasses import asdict, dataclass, field
from typing import Any

from sightword_engine.arrays import Array
from sightword_engine.documents import Document, ImageInput

DEFAULT = "default"
SIGNIFICANT = 0.05


@dataclass(frozen=True)
class Estimate:
    """A mean, with its 95% confidence interval."""

    mean: float
    low: float
    high: float


@dataclass(frozen=True)
class Difference(Estimate):
    """A system's mean less the default's. `p` is corrected for the number of systems."""

    p: float
    wins: int  # queries on which it beats the default
    losses: int


@dataclass(frozen=True)
class Group:
    """The means of some of the queries, by measure."""

    queries: int
    means: dict[str, float]


@dataclass(frozen=True)
class System:
    """One way of ranking. The first three mappings are by measure."""

    scores: dict[str, Estimate]
    differences: dict[str, Difference]
    per_query: dict[str, Array] = field(repr=False)  # in the order of `Report.queries`
    best_ranks: Array = field(repr=False)  # of each query's first relevant hit, or infinity
    by_query_kind: dict[str, Group]
    by_document_kind: dict[str, Group]

    @property
    def means(self) -> dict[str, float]:
        """By measure."""
        return {measure: score.mean for measure, score in self.scores.items()}


@dataclass(frozen=True)
class Failure:
    """A query that went badly."""

    id: str
    text: str
    pictures: list[ImageInput]
    score: float  # by the first measure
    first_relevant: int | None  # its rank
    wanted: list[Document]  # some relevant documents, the lowest ranked first
    found: list[Document]  # the first hits
    digests: dict[str, list[str]]  # of those documents' pictures, by id


@dataclass(frozen=True)
class ErrorRate:
    """The share of some queries on which the cut-off is wrong. None if there are no such queries."""

    queries: int
    share: float | None


@dataclass(frozen=True)
class Reliability:
    """How far the default's cut-off and scores can be trusted."""

    false_rejections: ErrorRate  # a relevant document is in the index, but nothing is said to match well
    false_acceptances: ErrorRate  # none is, but something is said to match
    false_acceptances_withheld: ErrorRate  # the same, for queries whose relevant documents are filtered out
    calibration_error: float | None  # the expected one, of the top ten hits' scores


@dataclass(frozen=True)
class Report:
    """Every system's results, the default's first."""

    queries: list[str]
    systems: dict[str, System]
    worst: list[Failure]
    notes: list[str]  # what to know before trusting the figures
    summary: list[str] = field(default_factory=list)  # the findings in plain words
    reliability: Reliability | None = None

    @property
    def means(self) -> dict[str, float]:
        """The default's, by measure."""
        return self.systems[DEFAULT].means

    @property
    def main_measure(self) -> str:
        """The first, which orders the worst queries."""
        return next(iter(self.means))

    def json_rows(self) -> list[dict[str, Any]]:
        """An object for each system. The default's also has the reliability, worst queries, summary and notes."""
        rows = [
            {
                "system": name,
                "queries": len(self.queries),
                **system.means,
                "intervals": {measure: [score.low, score.high] for measure, score in system.scores.items()},
                "differences": {measure: asdict(difference) for measure, difference in system.differences.items()},
                "by_query_kind": _json_groups(system.by_query_kind),
                "by_document_kind": _json_groups(system.by_document_kind),
            }
            for name, system in self.systems.items()
        ]
        rows[0] |= {"reliability": self.reliability and asdict(self.reliability)}
        rows[0] |= {"worst": list(map(_json_failure, self.worst)), "summary": self.summary, "notes": self.notes}
        return rows


def _json_groups(groups: dict[str, Group]) -> dict[str, Any]:
    return {kind: {"queries": group.queries, **group.means} for kind, group in groups.items()}


def _json_failure(failure: Failure) -> dict[str, Any]:
    return {
        "id": failure.id,
        "text": failure.text,
        "score": failure.score,
        "first_relevant": failure.first_relevant,
        "wanted": [document.id for document in failure.wanted],
        "found": [document.id for document in failure.found],
    }
