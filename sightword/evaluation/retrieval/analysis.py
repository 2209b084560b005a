"""From outcomes to a report: means, tests, breakdowns and the worst queries."""

from collections.abc import Mapping, Sequence

import numpy as np

from sightword.evaluation.report.findings import DEFAULT, Difference, Estimate, Failure, Group, Report, System
from sightword.evaluation.retrieval.collection import ABSENT, KINDS, Collection
from sightword.evaluation.retrieval.measures import Measure, Placings
from sightword.evaluation.retrieval.significance import holm, interval, paired_p
from sightword.evaluation.retrieval.trials import Outcome, Trial, placings_of
from sightword_engine.arrays import Array

WANTED_SHOWN = 2


class Analysis:
    """Of any systems on one set of trials."""

    def __init__(self, collection: Collection, trials: Sequence[Trial], measures: Sequence[Measure]) -> None:
        self._collection, self._trials, self._measures = collection, trials, measures
        self._query_kinds = np.array([trial.kind for trial in trials])
        self._judged_ids = [id for trial in trials for id in trial.grades]
        self._judged = collection.numbers(self._judged_ids)
        self._document_kinds = collection.kinds(self._judged)

    def report(self, outcomes: Mapping[str, Sequence[Outcome]], worst: int) -> Report:
        """Every system is tested against the default."""
        placings = {name: placings_of(self._trials, own) for name, own in outcomes.items()}
        systems = {name: self._system(own) for name, own in placings.items()}
        default, rivals = systems[DEFAULT], [name for name in systems if name != DEFAULT]
        for measure in self._measures:
            changes = [systems[name].per_query[measure.name] - default.per_query[measure.name] for name in rivals]
            for name, change, p in zip(rivals, changes, holm(list(map(paired_p, changes))), strict=True):
                estimate, wins, losses = _estimate(measure, change, -1), np.sum(change > 0), np.sum(change < 0)
                difference = Difference(estimate.mean, estimate.low, estimate.high, p, int(wins), int(losses))
                systems[name].differences[measure.name] = difference
        failures = self._failures(default, placings[DEFAULT], outcomes[DEFAULT], worst)
        return Report([trial.id for trial in self._trials], systems, failures, self._notes(placings[DEFAULT]))

    def _system(self, placings: Placings) -> System:
        values = self._values(placings)
        kinds = self._query_kinds
        by_query = {kind: self._group(values, kinds == kind) for kind in dict.fromkeys(kinds.tolist())}
        by_document, relevant = {}, placings.grades > 0
        for kind in KINDS:
            if (own := relevant & (self._document_kinds == kind)).any():
                # Relevant documents of other kinds are taken out of the ranking: they are not mistakes.
                others = relevant & ~own
                alone = self._values(placings.without(others)) if others.any() else values
                by_document[kind] = self._group(alone, placings.total(own) > 0)
        scores = {measure.name: _estimate(measure, values[measure.name], 0) for measure in self._measures}
        return System(scores, {}, values, placings.best_ranks(), by_query, by_document)

    def _values(self, placings: Placings) -> dict[str, Array]:
        return {measure.name: measure.of(placings) for measure in self._measures}

    def _group(self, values: Mapping[str, Array], chosen: Array) -> Group:
        means = {measure.name: _estimate(measure, values[measure.name][chosen], 0).mean for measure in self._measures}
        return Group(int(chosen.sum()), means)

    def _failures(self, system: System, placings: Placings, outcomes: Sequence[Outcome], count: int) -> list[Failure]:
        """The lowest scores among the queries whose ranking could be better."""
        scores, relevant = system.per_query[self._measures[0].name], placings.grades > 0
        best_possible = self._measures[0].of(placings.ideal())
        order = np.lexsort((-system.best_ranks, scores))
        failures = []
        for number in order[scores[order] < best_possible[order] - 1e-9][:count]:
            trial, rank = self._trials[number], system.best_ranks[number]
            rows = np.flatnonzero((placings.queries == number) & relevant & (self._judged != ABSENT))
            lowest = self._judged[rows[np.argsort(-placings.ranks[rows], kind="stable")[:WANTED_SHOWN]]]
            wanted, found = (list(map(self._collection.record, own)) for own in (lowest, outcomes[number].first_hits))
            failures.append(
                Failure(
                    id=trial.id,
                    text=trial.query.text or "",
                    pictures=trial.query.pictures,
                    score=float(scores[number]),
                    first_relevant=int(rank) if np.isfinite(rank) else None,
                    wanted=[record.document for record in wanted],
                    found=[record.document for record in found],
                    digests={record.document.id: record.digests for record in wanted + found},
                )
            )
        return failures

    def _notes(self, placings: Placings) -> list[str]:
        notes, relevant = [], placings.grades > 0
        if len(absent := np.flatnonzero(relevant & (self._judged == ABSENT))):
            notes.append(
                f"Relevant judgements of documents that are not in the index: {len(absent):,} of {relevant.sum():,}, "
                f"such as '{self._judged_ids[absent[0]]}'. They count as missed. A file's id is its absolute path."
            )
        if hopeless := int(np.sum(placings.total(relevant) == 0)):
            notes.append(f"Queries with no relevant document: {hopeless:,}. As in trec_eval, they score 0.")
        return notes


def _estimate(measure: Measure, values: Array, lowest: float) -> Estimate:
    mean, (low, high) = float(values.mean()), interval(values)
    if measure.is_count:
        return Estimate(float(values.sum()), low * len(values), high * len(values))
    return Estimate(mean, max(low, lowest), min(high, 1.0))
