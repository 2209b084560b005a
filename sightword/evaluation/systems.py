"""The rankings that are compared, all from one encoding of a query and one gathering of evidence."""

from dataclasses import dataclass, replace

import numpy as np

from sightword.asking import Asked, ask
from sightword.evaluation.collection import Collection, ranking
from sightword.evaluation.report import DEFAULT
from sightword.evaluation.trec import run_id
from sightword.evaluation.trials import Trial
from sightword.handle import Handle
from sightword_engine.arrays import Array
from sightword_engine.errors import SightwordError
from sightword_engine.models.calibration import WORD_SIGNALS
from sightword_query.evidence import Candidates
from sightword_query.fusion import SIGNALS
from sightword_query.learned import LEAST_SAY, word_count
from sightword_query.options import Options
from sightword_query.searcher import Searcher

UNTUNED, HYBRID, RANK_FUSION = "untuned", "hybrid", "rank fusion"
BUILT_IN = (DEFAULT, UNTUNED, *SIGNALS, HYBRID, RANK_FUSION)
RANK_OFFSET = 60  # the k of Cormack, Clarke and Büttcher's reciprocal rank fusion


@dataclass(frozen=True)
class Examined:
    """A query's evidence on its candidates."""

    asked: Asked
    candidates: Candidates
    evidence: list[dict[str, Array]]
    numbers: Array
    allowed: Array

    def scores(self, searcher: Searcher, only: str | None) -> Array:
        """By the searcher's weights; zero for a document that may not be a hit."""
        scores: Array = searcher.probabilities(self.asked.cues, self.candidates, self.evidence, only) * self.allowed
        return scores


class Systems:
    """Rankings are arrays of document numbers. Safe across threads."""

    def __init__(self, handle: Handle) -> None:
        self._handle, self.searcher = handle, handle.searcher()
        if not len(self.searcher.generation):
            raise SightwordError("The index is empty. Fill it with: sightword index FOLDER")
        self.collection = Collection(self.searcher.generation)

    def ask(self, trial: Trial, only: str | None = None) -> Asked:
        """Encode a trial's query."""
        options = replace(trial.options, only=only) if only else trial.options
        return ask(self._handle, self.searcher, trial.query, options, bulk=True)

    def examine(self, asked: Asked, options: Options) -> Examined:
        """Gather its evidence."""
        allowed = asked.allowed(options)
        candidates, evidence = self.searcher.examine(asked.cues, allowed, options)
        passes = np.concatenate([allowed[block.number][block.rows] for block in candidates.blocks])
        return Examined(asked, candidates, evidence, self.collection.numbers_of(candidates), passes)

    def fused(self, examined: Examined, options: Options, searcher: Searcher) -> Array:
        """As `Index.search_many` ranks, by the weights of `searcher`."""
        if not (examined.asked.is_listing or examined.asked.is_steered(options)):
            return ranking(examined.numbers, examined.scores(searcher, options.only), options.top)
        hits = replace(examined.asked, searcher=searcher).hits(options)
        numbers = self.collection.numbers(run_id(hit.id) for hit in hits)
        return ranking(numbers, np.array([hit.score for hit in hits]), options.top)

    def baselines(self, trial: Trial, examined: Examined) -> dict[str, Array]:
        """Each signal alone, as `only` would rank, and reciprocal rank fusion of two signals and of all."""
        options, texts = trial.options, [cue for cue in examined.asked.cues if cue.kind == "text"]
        own = dict.fromkeys(SIGNALS, examined)
        taught = [word for cue in texts for word in cue.taught]
        # Alone, the encoder reads taught names too, and a tag of several words is no longer one word.
        if any(word.is_own_name or (word.is_tag and word_count(word.spelling) != 1) for word in taught):
            own["embedding"] = self.examine(self.ask(trial, "embedding"), replace(options, only="embedding"))
        if any(word.reliability < LEAST_SAY for word in taught):
            own |= dict.fromkeys(WORD_SIGNALS, self.examine(examined.asked, replace(options, only="learned")))
        alone = {
            signal: ranking(one.numbers, one.scores(self.searcher, signal), options.top) for signal, one in own.items()
        }
        return alone | {
            HYBRID: _rank_fusion([alone["lexical"], alone["embedding"]], options.top),
            RANK_FUSION: _rank_fusion(list(alone.values()), options.top),
        }


def _rank_fusion(rankings: list[Array], top: int) -> Array:
    votes = np.concatenate([1 / (RANK_OFFSET + np.arange(1, len(one) + 1)) for one in rankings])
    totals = np.bincount(np.concatenate(rankings), votes)
    numbers = np.flatnonzero(totals)
    return ranking(numbers, totals[numbers], top)
