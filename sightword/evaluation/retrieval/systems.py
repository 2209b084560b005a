"""The rankings that are compared, all from one encoding of a query and one gathering of features."""

from dataclasses import replace

import numpy as np

from sightword.evaluation.io.trec import run_id
from sightword.evaluation.report.findings import DEFAULT
from sightword.evaluation.retrieval.collection import Collection, ranking
from sightword.evaluation.retrieval.trials import Trial
from sightword.resources import Resources
from sightword_engine.arrays import Array
from sightword_engine.errors import SightwordError
from sightword_engine.models.tagger.calibration import WORD_SIGNALS
from sightword_query import pipeline
from sightword_query.clauses import Clause, Features
from sightword_query.context import Context
from sightword_query.fusion.model import peaks
from sightword_query.pipeline import Examined, PreparedQuery
from sightword_query.request.taught import word_count
from sightword_query.signals import SIGNALS
from sightword_query.signals.predicted_words import LEAST_WEIGHT

UNTUNED, HYBRID, RANK_FUSION = "untuned", "hybrid", "rank fusion"
BUILT_IN = (DEFAULT, UNTUNED, *SIGNALS, HYBRID, RANK_FUSION)
RANK_OFFSET = 60  # the k of Cormack, Clarke and Büttcher's reciprocal rank fusion


class Systems:
    """Rankings are arrays of document numbers. Safe across threads."""

    def __init__(self, resources: Resources) -> None:
        self.context = resources.context()
        if not len(self.context.snapshot):
            raise SightwordError("The index is empty. Fill it with: sightword index FOLDER")
        self.collection = Collection(self.context.snapshot)

    def prepare(self, trial: Trial, only: str | None = None) -> PreparedQuery:
        """A trial's query, as a run has it."""
        return pipeline.prepare(
            self.context, trial.query, trial.options | {"only": only or trial.options["only"]}, in_full=True
        )

    def examine(self, query: PreparedQuery, only: str | None = None) -> Examined:
        """With the features of every signal."""
        top, only = query.options["top"], only or query.options["only"]
        return pipeline.examine(self.context, query.analysed.clauses, query.allowed, top, only)

    def fused(self, query: PreparedQuery, examined: Examined, context: Context) -> Array:
        """As `Index.search_many` ranks, by the weights of `context`."""
        if not (query.is_listing or query.has_senses):
            return self._ranking(context, examined, query.options["only"], query.options["top"])
        hits = pipeline.ranking(context, query)
        numbers = self.collection.numbers(run_id(hit.id) for hit in hits)
        return ranking(numbers, np.array([hit.score for hit in hits]), query.options["top"])

    def baselines(self, trial: Trial, query: PreparedQuery, examined: Examined) -> dict[str, Array]:
        """Each signal alone, as `only` would rank, and reciprocal rank fusion of two signals and of all."""
        if is_mixed := trial.kind == "mixed":  # for a signal alone, the picture counts in full and has no subject
            examined = self.examine(query := self.prepare(trial, "lexical"))
        own, top = dict.fromkeys(SIGNALS, examined), query.options["top"]
        taught = [word for clause in examined.clauses for word in clause.taught]
        # Alone, the encoder reads taught names too, and a tag of several words is no longer one word.
        if is_mixed or any(word.is_own_name or (word.is_tag and word_count(word.spelling) != 1) for word in taught):
            own["embedding"] = self.examine(self.prepare(trial, "embedding"))
        if any(word.reliability < LEAST_WEIGHT for word in taught):
            own |= dict.fromkeys(WORD_SIGNALS, self.examine(query, "learned"))
        alone = {
            signal: self._ranking(self.context, self._gated(one, signal), signal, top) for signal, one in own.items()
        }
        return alone | {
            HYBRID: _rank_fusion([alone["lexical"], alone["embedding"]], top),
            RANK_FUSION: _rank_fusion(list(alone.values()), top),
        }

    def _gated(self, examined: Examined, only: str) -> Examined:
        """A signal alone has gates of its own."""

        def gated(clause: Clause, features: Features) -> Features:
            model = self.context.model(clause, only)
            return features | model.gate_features(peaks(model.gates if clause.weight > 0 else {}, features))

        return replace(examined, features=list(map(gated, examined.clauses, examined.features)))

    def _ranking(self, context: Context, examined: Examined, only: str | None, top: int) -> Array:
        if not examined.clauses:
            return np.empty(0, int)
        return ranking(self.collection.numbers_of(examined.candidates), pipeline.fuse(context, examined, only), top)


def _rank_fusion(rankings: list[Array], top: int) -> Array:
    votes = np.concatenate([1 / (RANK_OFFSET + np.arange(1, len(one) + 1)) for one in rankings])
    totals = np.bincount(np.concatenate(rankings), votes)
    numbers = np.flatnonzero(totals)
    return ranking(numbers, totals[numbers], top)
