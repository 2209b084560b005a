"""Fitting fusion to a user's judgements."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from sightword.defaults import DEPTH, MEASURES
from sightword.evaluation.io.trec import Qrels
from sightword.evaluation.report.findings import DEFAULT, Difference
from sightword.evaluation.retrieval.analysis import Analysis
from sightword.evaluation.retrieval.measures import parse_measures
from sightword.evaluation.retrieval.systems import Systems
from sightword.evaluation.retrieval.trials import Outcome, Trial, run_options, trials_of
from sightword.index import Index
from sightword_engine.arrays import Array, largest_of_runs
from sightword_engine.errors import SightwordError, storage_errors
from sightword_engine.io.files import replacing
from sightword_engine.system.parallel import in_parallel
from sightword_query.fusion import model
from sightword_query.fusion.structure import structures
from sightword_query.fusion.training import Sample, fit
from sightword_query.fusion.weights import TUNED_FILE, Weights, read_weights, tuned_file
from sightword_query.pipeline import PreparedQuery
from sightword_query.request.query import Query

FOLDS = 5
MIN_QUERIES = 10
PRIOR_STRENGTH = 1.0  # the penalty on leaving the shipped weights, against the loss summed over the queries
LUCK = 0.05  # the one-sided p-value below which a gain is believed

Example = tuple[str, Sample]  # a query's kind, and some of its documents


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
    systems, shipped, track = Systems(index.resources), read_weights(), index.resources.reporter.track
    fitted_name = systems.context.default_model
    studies = in_parallel(lambda trial: _study(systems, trial, shipped), trials)
    asked, examples = zip(*track(studies, "Searching", len(trials), "queries"), strict=True)
    if (usable := sum(example is not None for example in examples)) < MIN_QUERIES:
        raise SightwordError(
            f"Tuning needs {MIN_QUERIES} queries of a text or a picture that have a relevant document in the index, "
            f"and there are {usable}. Judge more, and check that the judgements use the index's ids."
        )
    folds = _folds(trials)
    fits = in_parallel(
        lambda fold: _fitted(shipped, fitted_name, map(examples.__getitem__, np.flatnonzero(folds != fold))),
        range(FOLDS),
    )
    contexts = list(map(systems.context.with_weights, track(fits, "Fitting", FOLDS, "folds")))
    untuned = systems.context.with_weights(shipped)

    def validate(number: int) -> list[Outcome]:
        trial, both = trials[number], (untuned, contexts[folds[number]])
        examined, judged = systems.examine(asked[number]), systems.collection.numbers(trial.grades)
        return [Outcome.of(systems.fused(asked[number], examined, context), judged) for context in both]

    before, after = zip(*track(map(validate, range(len(trials))), "Validating", len(trials), "queries"), strict=True)
    report = Analysis(systems.collection, trials, [parsed]).report({DEFAULT: before, "tuned": after}, worst=0)
    tuned, name = report.systems["tuned"], parsed.name
    gain = tuned.differences[name]
    better = gain.mean > 0 and gain.p / 2 < LUCK
    if kept := better and not dry_run:
        weights = _fitted(shipped, fitted_name, examples)
        with index.resources.writer(), replacing(index.path / TUNED_FILE) as file:
            file.write(tuned_file(weights, fitted_name))
    return Tuning(name, len(trials), report.means[name], tuned.means[name], gain, better, kept, report.notes)


def reset_tuning(index: Index) -> bool:
    """Go back to the shipped weights. Says whether the index had tuned ones."""
    index.resources.require()
    with storage_errors(index.path):
        if was_tuned := (path := index.path / TUNED_FILE).exists():
            path.unlink()
    return was_tuned


def _study(systems: Systems, trial: Trial, shipped: Weights) -> tuple[PreparedQuery, Example | None]:
    """A query of several parts teaches nothing, since its judgements are of no one part. It still validates."""
    examined = systems.examine(asked := systems.prepare(trial))
    answers = systems.collection.numbers(id for id, grade in trial.grades.items() if grade > 0)
    relevant = np.isin(systems.collection.numbers_of(examined.candidates), answers) & examined.allowed
    if len(examined.clauses) != 1 or not relevant.any():
        return asked, None
    (features,), (clause,), rng = examined.features, examined.clauses, np.random.default_rng(answers % (1 << 32))
    promise = model.log_odds(shipped[clause.kind][systems.context.default_model].rankers, features)
    best = np.zeros(len(promise), bool)
    best[largest_of_runs(promise, examined.candidates.firsts)] = True
    return asked, (
        clause.kind,
        Sample.drawn(features, relevant, examined.allowed & best, promise, rng, examined.candidates.weights),
    )


def _folds(trials: Sequence[Trial]) -> Array:
    """Queries with the same answers, such as two wordings of one need, share a fold."""
    needs = [frozenset(id for id, grade in trial.grades.items() if grade > 0) for trial in trials]
    numbers = {need: number for number, need in enumerate(dict.fromkeys(needs))}
    folds: Array = np.random.default_rng(0).permutation(len(numbers))[[numbers[need] for need in needs]] % FOLDS
    return folds


def _fitted(shipped: Weights, name: str, examples: Iterable[Example | None]) -> Weights:
    """The rankers of all signals together, for each kind of query that has examples."""
    samples: dict[str, list[Sample]] = {}
    for kind, sample in filter(None, examples):
        samples.setdefault(kind, []).append(sample)
    weights = dict(shipped)
    for kind, own in samples.items():
        shares = [replace(sample, weight=1 / len(own)) for sample in own]
        rankers = fit(structures(kind)[name].rankers, shares, PRIOR_STRENGTH / len(own), shipped[kind][name].rankers)
        weights[kind] = {**shipped[kind], name: replace(shipped[kind][name], rankers=rankers)}
    return weights
