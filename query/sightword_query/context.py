"""What a search may use."""

from copy import copy
from functools import partial

from sightword_engine import wordnet
from sightword_engine.encoders.base import PictureEncoding
from sightword_engine.store.snapshot import Snapshot
from sightword_query.clauses import Clause, Rankers
from sightword_query.fusion.model import Weights
from sightword_query.resources import Resources
from sightword_query.retrieval.statistics import Statistics
from sightword_query.senses.reader import Knowledge, SenseReader


class Context:
    """One snapshot, with its statistics and the weights of fusion. Safe across threads."""

    def __init__(self, snapshot: Snapshot, weights: Weights, resources: Resources) -> None:
        self.snapshot, self.weights, self.resources = snapshot, weights, resources
        self.statistics = Statistics(snapshot.parts)
        self._senses: SenseReader | None = None

    def with_weights(self, weights: Weights) -> "Context":
        """The same snapshot, to be ranked otherwise."""
        other = copy(self)
        other.weights, other._senses = weights, self.senses
        return other

    @property
    def senses(self) -> SenseReader:
        """It remembers the words that it has read."""
        if self._senses is None or self._senses.wordnet is not wordnet.compiled():
            own = self.resources
            self._senses = SenseReader(
                Knowledge(self.snapshot, wordnet.compiled(), own.prompt_vectors, partial(_pictures, own))
            )
        return self._senses

    def rankers(self, clause: Clause, only: str | None) -> Rankers:
        """Those of every signal, or of one. None apply if the signal cannot read the clause."""
        return (
            clause.rankers if clause.rankers and not only else self.weights.get(clause.kind, {}).get(only or "all", {})
        )


def _pictures(resources: Resources, digests: list[str]) -> list[PictureEncoding]:
    with resources.encodings() as encodings:
        return [encodings.picture(digest) for digest in digests]
