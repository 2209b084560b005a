"""How often the cut-off is wrong each way, and how well scores serve as probabilities."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from sightword.evaluation.report.findings import ErrorRate, Reliability
from sightword.evaluation.retrieval.collection import ABSENT
from sightword.evaluation.retrieval.systems import Systems
from sightword.evaluation.retrieval.trials import Trial
from sightword_engine.arrays import Array, largest
from sightword_query import pipeline
from sightword_query.pipeline import Examined
from sightword_query.results.cutoff import is_answered

CALIBRATED_HITS = 10
BINS = 10  # of equal width


@dataclass(frozen=True, slots=True)
class Verdict:
    """What search claims for one trial, beside what is so."""

    has_answer: bool
    matches: bool
    matches_without_answers: bool
    scores: Array  # of the first hits
    relevant: Array  # whether each of those is

    @classmethod
    def of(cls, systems: Systems, trial: Trial, examined: Examined) -> "Verdict":
        """From the features that its ranking came from."""
        context, only = systems.context, trial.options["only"]
        answers = systems.collection.numbers(id for id, grade in trial.grades.items() if grade > 0)
        answers = answers[answers != ABSENT]
        relevant = np.isin(systems.collection.numbers_of(examined.candidates), answers)
        scores, models = pipeline.fuse(context, examined, only), [context.model(one, only) for one in examined.clauses]

        def matches(allowed: Array) -> bool:
            return bool(scores[allowed].any()) and is_answered(examined.clauses, models, examined.features, allowed)

        first = largest(scores, CALIBRATED_HITS)
        first, allowed = first[scores[first] > 0], examined.allowed
        return cls(len(answers) > 0, matches(allowed), matches(allowed & ~relevant), scores[first], relevant[first])


def reliability_of(verdicts: Sequence[Verdict]) -> Reliability | None:
    """None if no query was ranked."""
    if not verdicts:
        return None
    scores = np.concatenate([one.scores for one in verdicts])
    relevant = np.concatenate([one.relevant for one in verdicts])
    return Reliability(
        _rate([not one.matches for one in verdicts if one.has_answer]),
        _rate([one.matches for one in verdicts if not one.has_answer]),
        _rate([one.matches_without_answers for one in verdicts if one.has_answer]),
        _calibration_error(scores, relevant) if len(scores) else None,
    )


def _rate(is_wrong: list[bool]) -> ErrorRate:
    return ErrorRate(len(is_wrong), sum(is_wrong) / len(is_wrong) if is_wrong else None)


def _calibration_error(scores: Array, relevant: Array) -> float:
    """The gap between a bin's mean score and its share of relevant hits, averaged over the hits."""
    bins = np.minimum(scores * BINS, BINS - 1).astype(int)
    return float(np.abs(np.bincount(bins, scores - relevant)).sum() / len(scores))
