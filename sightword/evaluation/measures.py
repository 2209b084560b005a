"""trec_eval's measures, for all queries at once.

A measure needs only the ranks of the judged documents and the length of each ranking. The usual
ones are computed here from those; any other is handed to ir_measures.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from sightword.defaults import MEASURES
from sightword_engine.arrays import Array, starts_of
from sightword_engine.errors import SightwordError


@dataclass(frozen=True)
class Placings:
    """Where one system put the judged documents. The first three arrays have a row for each judgement."""

    queries: Array  # the number of its query, ascending
    grades: Array
    ranks: Array  # from 1; infinity if it was not found
    lengths: Array  # for each query, how many documents were found

    def total(self, values: Array) -> Array:
        """Each query's sum."""
        return np.bincount(self.queries, values, len(self.lengths))

    def running_count(self, chosen: Array) -> Array:
        """For each judgement, how many of its query's `chosen` ones rank as high or higher, itself included."""
        order, counts = np.lexsort((self.ranks, self.queries)), np.empty(len(self.ranks))
        counts[order] = np.cumsum(chosen[order]) - starts_of(self.total(chosen))[self.queries]
        return counts

    def best_ranks(self) -> Array:
        """For each query, the rank of the first relevant document."""
        best, relevant = np.full(len(self.lengths), np.inf), self.grades > 0
        np.minimum.at(best, self.queries[relevant], self.ranks[relevant])
        return best

    def ideal(self) -> "Placings":
        """Those of a system that finds the relevant documents in order of grade, and nothing else."""
        relevant = self.grades > 0
        ranks = np.where(relevant, replace(self, ranks=-self.grades).running_count(relevant), np.inf)
        return replace(self, ranks=ranks, lengths=self.total(relevant).astype(int))

    def without(self, gone: Array) -> "Placings":
        """As if these judged documents were not in the collection."""
        ranks = self.ranks - self.running_count(gone)
        lengths = self.lengths - self.total(gone & np.isfinite(self.ranks)).astype(int)
        return Placings(self.queries[~gone], self.grades[~gone], ranks[~gone], lengths)


@dataclass(frozen=True)
class Measure:
    """One of ir_measures' measures."""

    parsed: Any

    @property
    def name(self) -> str:
        """As ir_measures spells it."""
        return str(self.parsed)

    @property
    def is_count(self) -> bool:
        """Whether trec_eval sums it over the queries. Any other is a mean of values from 0 to 1."""
        return bool(self.parsed.NAME.startswith("Num"))

    def of(self, placings: Placings) -> Array:
        """Its value for each query."""
        settings = self.parsed.params
        if self.parsed.NAME in FORMULAS and settings.keys() <= {"cutoff", "rel"}:
            within = np.isfinite(placings.ranks) & (placings.ranks <= (cutoff := settings.get("cutoff", math.inf)))
            relevant = placings.grades >= settings.get("rel", 1)
            return FORMULAS[self.parsed.NAME](placings, relevant, relevant & within, cutoff)
        return self._by_ir_measures(placings)

    def _by_ir_measures(self, placings: Placings) -> Array:
        """Each ranking is rebuilt, with a document's rank as its id."""
        values, starts = np.zeros(len(placings.lengths)), starts_of(placings.total(np.ones(len(placings.ranks))))
        ids = [str(int(rank)) if rank < math.inf else f"missed{row}" for row, rank in enumerate(placings.ranks)]
        grades = np.maximum(placings.grades, -1).tolist()  # trec_eval takes every negative grade as "not judged"
        ranking = [(str(rank), -float(rank)) for rank in range(1, placings.lengths.max(initial=0) + 1)]
        for query, length in enumerate(placings.lengths):
            own = slice(*starts[query : query + 2])
            if length and ids[own]:
                qrels, run = {"1": dict(zip(ids[own], grades[own], strict=True))}, {"1": dict(ranking[:length])}
                values[query] = sum(metric.value for metric in self.parsed.iter_calc(qrels, run))
        return values


def parse_measures(names: Sequence[str]) -> list[Measure]:
    """The measures of these names, each once."""
    import ir_measures

    measures = {}
    for name in [names] if isinstance(names, str) else names or MEASURES:
        try:
            parsed = ir_measures.parse_measure(name)
            if min(parsed.params.get("cutoff", 1), parsed.params.get("rel", 1)) < 1:
                raise ValueError("a cut-off or a grade must be 1 or more")
            ir_measures.evaluator([parsed], {"1": {"a": 1}})
        except (ValueError, NameError, SyntaxError, AssertionError, TypeError, KeyError) as error:
            cause = str(error).partition("\n")[0].partition("=<object")[0]  # how it shows a missing value
            raise SightwordError(f"Cannot measure '{name}' ({cause}). Use ir_measures names, such as P@5.") from error
        measures[str(parsed)] = Measure(parsed)
    return list(measures.values())


def _share(part: Array, whole: Array) -> Array:
    return np.divide(part, whole, out=np.zeros(len(part)), where=whole > 0)


def _dcg(placings: Placings, counted: Array) -> Array:
    return placings.total(counted * placings.grades / np.log2(placings.ranks + 1))


def _ndcg(placings: Placings, relevant: Array, found: Array, cutoff: float) -> Array:
    ideal = placings.ideal()
    return _share(_dcg(placings, found), _dcg(ideal, relevant & (ideal.ranks <= cutoff)))


def _average_precision(placings: Placings, relevant: Array, found: Array, _: float) -> Array:
    return _share(placings.total(found * placings.running_count(found) / placings.ranks), placings.total(relevant))


def _r_precision(placings: Placings, relevant: Array, found: Array, _: float) -> Array:
    wanted = placings.total(relevant)
    return _share(placings.total(found & (placings.ranks <= wanted[placings.queries])), wanted)


def _reciprocal_rank(placings: Placings, relevant: Array, found: Array, _: float) -> Array:
    return placings.total((found & (placings.running_count(found) == 1)) / placings.ranks)


# Each takes the placings, which judgements are relevant, which of those are within the cut-off, and the cut-off.
FORMULAS: dict[str, Callable[[Placings, Array, Array, float], Array]] = {
    "nDCG": _ndcg,
    "AP": _average_precision,
    "Rprec": _r_precision,
    "RR": _reciprocal_rank,
    "P": lambda placings, relevant, found, cutoff: placings.total(found) / cutoff,
    "R": lambda placings, relevant, found, cutoff: _share(placings.total(found), placings.total(relevant)),
    "Success": lambda placings, relevant, found, cutoff: np.minimum(placings.total(found), 1),
}
