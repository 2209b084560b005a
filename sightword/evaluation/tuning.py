"""Fitting fusion to a user's judgements."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from sightword.asking import Asked
from sightword.defaults import DEPTH, MEASURES
from sightword.evaluation.analysis import Analysis
from sightword.evaluation.measures import parse_measures
from sightword.evaluation.report import DEFAULT, Difference
from sightword.evaluation.systems import Systems
from sightword.evaluation.trec import Qrels
from sightword.evaluation.trials import Outcome, Trial, run_options, trials_of
from sightword.index import Index
from sightword_engine.arrays import Array
from sightword_engine.errors import SightwordError, storage_errors
from sightword_engine.files import replacing
from sightword_engine.parallel import in_parallel
from sightword_query import fusion
from sightword_query.experts import STRUCTURE, muted_for_names
from sightword_query.fitting import Sample, fit
from sightword_query.options import Query
from sightword_query.searcher import Searcher

FOLDS = 5
MIN_QUERIES = 10
PRIOR_STRENGTH = 1.0  # the penalty on leaving the shipped weights, against the loss summed over the queries
LUCK = 0.1  # the one-sided p-value below which a gain is believed

Lesson = tuple[str, Sample]  # a query's kind, and some of its documents


@dataclass(frozen=True)
class Tuning:
    """What tuning found. `tuned` is cross-validated: each query was ranked by weights that were fitted without it."""

    measure: str
    queries: int
    shipped: float
    tuned: float
    gain: Difference
    better: bool  # beyond luck
    kept: bool
    notes: list[str]


def tune(
    index: Index,
    queries: Mapping[str, Query | str],
    qrels: Qrels,
    measure: str = MEASURES[0],
    *,
    dry_run: bool = False,
    top: int = DEPTH,
    **options: Any,
) -> Tuning:
    """Fit the weights of fusion to the judgements, and keep them in the index if they beat the shipped ones.

    `options` are the filters of `Index.search_many`. With `dry_run`, nothing is kept.
    """
    (parsed,), trials = parse_measures([measure]), trials_of(queries, qrels, run_options(index, top, **options))
    if options.get("only"):
        raise SightwordError("Tuning weighs the signals against each other, so it needs them all. Leave out `only`.")
    systems, shipped, track = Systems(index._handle), fusion.read_weights(), index._handle.reporter.track
    studies = in_parallel(lambda trial: _study(systems, trial, shipped), trials)
    asked, lessons = zip(*track(studies, "Searching", len(trials), "queries"), strict=True)
    if (usable := sum(lesson is not None for lesson in lessons)) < MIN_QUERIES:
        raise SightwordError(
            f"Tuning needs {MIN_QUERIES} queries of a text or a picture that have a relevant document in the index, "
            f"and there are {usable}. Judge more, and check that the judgements use the index's ids."
        )
    folds, generation = _folds(trials), systems.searcher.generation
    fits = in_parallel(
        lambda fold: _fitted(shipped, map(lessons.__getitem__, np.flatnonzero(folds != fold))), range(FOLDS)
    )
    searchers = [Searcher(generation, weights) for weights in track(fits, "Fitting", FOLDS, "folds")]
    untuned = Searcher(generation, shipped)

    def validate(number: int) -> list[Outcome]:
        trial, both = trials[number], (untuned, searchers[folds[number]])
        examined, judged = systems.examine(asked[number], trial.options), systems.collection.numbers(trial.grades)
        return [Outcome.of(systems.fused(examined, trial.options, searcher), judged) for searcher in both]

    before, after = zip(*track(map(validate, range(len(trials))), "Validating", len(trials), "queries"), strict=True)
    report = Analysis(systems.collection, trials, [parsed]).report({DEFAULT: before, "tuned": after}, worst=0)
    tuned, name = report.systems["tuned"], parsed.name
    gain = tuned.differences[name]
    better = gain.mean > 0 and gain.p / 2 < LUCK
    if kept := better and not dry_run:
        weights = _fitted(shipped, lessons)
        with index._handle.writer(), replacing(index.path / fusion.TUNED_FILE) as file:
            file.write(fusion.tuned_file(weights))
    return Tuning(name, len(trials), report.means[name], tuned.means[name], gain, better, kept, report.notes)


def reset_tuning(index: Index) -> bool:
    """Go back to the shipped weights. Says whether the index had tuned ones."""
    index._require()
    with storage_errors(index.path):
        if was_tuned := (path := index.path / fusion.TUNED_FILE).exists():
            path.unlink()
    return was_tuned


def _study(systems: Systems, trial: Trial, shipped: fusion.Weights) -> tuple[Asked, Lesson | None]:
    """A query of several parts teaches nothing, since its judgements are of no one part. It still validates."""
    examined = systems.examine(asked := systems.ask(trial), trial.options)
    answers = systems.collection.numbers(id for id, grade in trial.grades.items() if grade > 0)
    relevant = np.isin(examined.numbers, answers) & examined.allowed
    if len(asked.cues) != 1 or not relevant.any():
        return asked, None
    (evidence,), (cue,), rng = examined.evidence, asked.cues, np.random.default_rng(answers % (1 << 32))
    promise = fusion.log_odds(shipped[cue.kind]["all"], evidence)
    return asked, (
        cue.kind,
        Sample.drawn(evidence, relevant, examined.allowed, promise, rng, examined.candidates.weights),
    )


def _folds(trials: Sequence[Trial]) -> Array:
    """Queries with the same answers, such as two wordings of one need, share a fold."""
    needs = [frozenset(id for id, grade in trial.grades.items() if grade > 0) for trial in trials]
    numbers = {need: number for number, need in enumerate(dict.fromkeys(needs))}
    folds: Array = np.random.default_rng(0).permutation(len(numbers))[[numbers[need] for need in needs]] % FOLDS
    return folds


def _fitted(shipped: fusion.Weights, lessons: Iterable[Lesson | None]) -> fusion.Weights:
    """The experts of all signals together, for each kind of query that has lessons."""
    samples: dict[str, list[Sample]] = {}
    for kind, sample in filter(None, lessons):
        samples.setdefault(kind, []).append(sample)
    weights = dict(shipped)
    for kind, own in samples.items():
        shares = [replace(sample, weight=1 / len(own)) for sample in own]
        experts = fit(STRUCTURE[kind]["all"], shares, PRIOR_STRENGTH / len(own), shipped[kind]["all"])
        weights[kind] = {**shipped[kind], "all": muted_for_names(experts)}
    return weights
