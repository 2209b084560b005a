"""Measuring retrieval against judgements."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from sightword.defaults import DEPTH, MEASURES, WORST
from sightword.evaluation.io.trec import Qrels, Run, in_rank_order, run_id, spelled
from sightword.evaluation.report.findings import DEFAULT, Report
from sightword.evaluation.retrieval.analysis import Analysis
from sightword.evaluation.retrieval.measures import Measure, parse_measures
from sightword.evaluation.retrieval.reliability import Verdict, reliability_of
from sightword.evaluation.retrieval.systems import BUILT_IN, HYBRID, UNTUNED, Systems
from sightword.evaluation.retrieval.trials import Outcome, Trial, run_options, trials_of
from sightword.index import Index
from sightword.resources import Resources
from sightword_engine.errors import SightwordError
from sightword_engine.system.parallel import in_parallel
from sightword_query.fusion.weights import read_weights
from sightword_query.request.query import Query


def evaluate(
    index: Index,
    queries: Mapping[str, Query | str],
    qrels: Qrels,
    measures: Sequence[str] = MEASURES,
    *,
    top: int = DEPTH,
    **options: Any,
) -> dict[str, float]:
    """The mean of each ir_measures measure over the judged queries. One that finds nothing scores 0.

    `options` are those of `Index.search_many`.
    """
    return assess(index, queries, qrels, measures, worst=0, top=top, **options).means


def assess(
    index: Index,
    queries: Mapping[str, Query | str],
    qrels: Qrels,
    measures: Sequence[str] = MEASURES,
    *,
    compare: bool = False,
    runs: Mapping[str, Run] | None = None,
    worst: int = WORST,
    top: int = DEPTH,
    **options: Any,
) -> Report:
    """As `evaluate`, with confidence intervals, breakdowns and the `worst` queries.

    With `compare`, each signal alone and rank fusion are tested against the default, as are any outside `runs`.
    """
    parsed, trials = parse_measures(measures), trials_of(queries, qrels, run_options(index, top, **options))
    outside = {name: _outcomes_of_run(name, run, trials) for name, run in (runs or {}).items()}
    report = report_on(index.resources, trials, parsed, compare=compare, worst=worst, outside=outside)
    notes = []
    if len(trials) != max(len(queries), len(qrels)):
        notes.append(
            f"Scored the queries in both files: {len(trials):,} of {len(queries):,} asked and {len(qrels):,} judged."
        )
    for name, outcomes in outside.items():
        if missing := sum(not outcome.length for outcome in outcomes):
            notes.append(f"Queries that the run '{name}' lacks: {missing:,}. They score 0.")
    return replace(report, notes=[*notes, *report.notes])


def report_on(
    resources: Resources,
    trials: Sequence[Trial],
    measures: Sequence[Measure],
    *,
    compare: bool,
    worst: int,
    outside: Mapping[str, Sequence[Outcome]] | None = None,
) -> Report:
    """Run the trials on every core."""
    if compare and any(trial.options["only"] for trial in trials):
        raise SightwordError("A comparison has each signal alone already. Leave out either `only` or `compare`.")
    systems, shipped = Systems(resources), read_weights()
    untuned = systems.context.with_weights(shipped) if systems.context.weights != shipped else None

    def run(trial: Trial) -> tuple[dict[str, Outcome], Verdict | None]:
        examined = systems.examine(query := systems.prepare(trial))
        rankings = {DEFAULT: systems.fused(query, examined, systems.context)}
        if compare:
            rankings |= {UNTUNED: systems.fused(query, examined, untuned)} if untuned else {}
            rankings |= systems.baselines(trial, query, examined)
        judged = systems.collection.numbers(trial.grades)
        verdict = Verdict.of(systems, trial, examined) if examined.clauses else None
        return {name: Outcome.of(ranking, judged) for name, ranking in rankings.items()}, verdict

    results = resources.reporter.track(in_parallel(run, trials), "Searching", len(trials), "queries")
    each, verdicts = zip(*results, strict=True)
    silent = [name for name in each[0] if name != DEFAULT and not any(own[name].length for own in each)]
    unshown = {*silent, HYBRID} if {"lexical", "embedding"}.intersection(silent) else set(silent)
    outcomes = {name: [own[name] for own in each] for name in each[0] if name not in unshown}
    report = Analysis(systems.collection, trials, measures).report({**outcomes, **(outside or {})}, worst)
    if silent:
        report.notes.append(f"Left out, for finding nothing for any query: {', '.join(silent)}.")
    if not any(outcome.length for outcome in outcomes[DEFAULT]):
        report.notes.append("No query found anything. Check the filters and the signal.")
    return replace(report, reliability=reliability_of(list(filter(None, verdicts))))


def _outcomes_of_run(name: str, run: Run, trials: Sequence[Trial]) -> list[Outcome]:
    """It is cut at the same depth as the other systems."""
    if name in BUILT_IN:
        raise SightwordError(f"'{name}' is the name of a built-in system. Give the run another.")
    found = {spelled(str(id)): scores for id, scores in run.items()}
    if not any(trial.id in found for trial in trials):
        raise SightwordError(f"The run '{name}' has none of the judged queries. Check that it uses the same query ids.")

    def outcome(trial: Trial) -> Outcome:
        itself = trial.query.own_id and run_id(trial.query.own_id)
        ranking = [id for id in in_rank_order(found.get(trial.id, {})) if id != itself]
        return Outcome.of_ids(ranking[: trial.options["top"]], trial)

    return list(map(outcome, trials))
