"""What a search may use."""

from copy import copy
from dataclasses import replace

from sightword_engine import wordnet
from sightword_engine.store.snapshot import Snapshot
from sightword_query.clauses import Clause
from sightword_query.fusion.model import Model
from sightword_query.fusion.structure import ALL, UNREAD
from sightword_query.fusion.weights import Weights
from sightword_query.resources import Resources
from sightword_query.retrieval.statistics import Statistics
from sightword_query.senses.reader import Knowledge, SenseReader

SUBJECT = Model({"has_any": {"subject": 1}})  # its one feature is a probability already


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
            has_pictures = self.statistics.has("pictures", "pages")
            self._senses = SenseReader(Knowledge(self.snapshot, wordnet.compiled(), self.resources, has_pictures))
        return self._senses

    @property
    def default_model(self) -> str:
        """The name of the one that weighs every signal."""
        return ALL if self.snapshot.contents.text_model else UNREAD

    def model(self, clause: Clause, only: str | None) -> Model:
        """That of every signal, or of one. No ranker applies if the signal cannot read the clause."""
        if clause.subject:
            return SUBJECT
        own = self.weights[clause.kind].get(only or self.default_model, Model())
        if clause.rankers and not only:
            rankers = {name: self.weights[kind][signal].rankers[name] for kind, signal, name in clause.rankers}
            return replace(own, rankers=rankers, gates={}, first_pass={})
        return own
