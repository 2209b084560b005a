"""trec_eval's measures, for all queries at once.

A measure needs only the ranks of the judged documents and the length of each ranking. The usual
ones are computed here from those; any other is handed to ir_measures, which not every platform has.
"""

import ast
import math
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from sightword.defaults import MEASURES
from sightword_engine.arrays import Array, starts_of
from sightword_engine.errors import SightwordError

USUAL = re.compile(r"(?P<family>\w+)(\(rel=(?P<grade>[1-9][0-9]*)\))?(@(?P<cutoff>[1-9][0-9]*))?")
ALIASES = {"NDCG": "nDCG", "MAP": "AP", "RPrec": "Rprec", "MRR": "RR", "Precision": "P", "Recall": "R"}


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
    """A measure, with its name as ir_measures spells it."""

    name: str
    of: Callable[[Placings], Array]  # its value for each query

    @property
    def is_count(self) -> bool:
        """Whether trec_eval sums it over the queries. Any other is a mean of values from 0 to 1."""
        return self.name.startswith("Num")


def parse_measures(names: Sequence[str]) -> list[Measure]:
    """The measures of these names, each once."""
    measures = (_usual(name) or _other(name) for name in ([names] if isinstance(names, str) else names or MEASURES))
    return list({measure.name: measure for measure in measures}.values())


def _usual(name: str) -> Measure | None:
    """One that has a formula here, with the settings that ir_measures allows it."""
    if not (parts := USUAL.fullmatch(str(name))):
        return None
    family, grade, cutoff = ALIASES.get(parts["family"], parts["family"]), int(parts["grade"] or 1), parts["cutoff"]
    misfits = ["Rprec"] if cutoff else ["P", "R", "Success"]
    if family not in FORMULAS or family in misfits or (family == "nDCG" and parts["grade"]):
        return None
    spelled = family + f"(rel={grade})" * (grade > 1) + f"@{cutoff}" * bool(cutoff)
    return Measure(spelled, partial(_by_formula, family, grade, float(cutoff or math.inf)))


def _other(name: str) -> Measure:
    try:
        import ir_measures
    except ImportError as error:
        raise SightwordError(
            f"Cannot measure '{name}' without ir_measures. Use nDCG, AP, RR, Rprec, P@k, R@k or Success@k, "
            'or install the measures extra, which needs a compiler here: pip install ".[measures]"'
        ) from error
    try:
        parsed = _parsed(str(name), ir_measures.parse_measure)
        if min(parsed.params.get("cutoff", 1), parsed.params.get("rel", 1)) < 1:
            raise ValueError("a cut-off or a grade must be 1 or more")
        ir_measures.evaluator([parsed], {"1": {"a": 1}})
    except (ValueError, NameError, SyntaxError, AssertionError, TypeError, KeyError) as error:
        cause = str(error).partition("\n")[0].partition("=<object")[0]  # how it shows a missing value
        raise SightwordError(f"Cannot measure '{name}' ({cause}). Use ir_measures names, such as P@5.") from error
    return _usual(str(parsed)) or Measure(str(parsed), partial(_by_ir_measures, parsed))


def _parsed(name: str, named: Callable[[str], Any]) -> Any:
    """Of `Family(setting=value)@cutoff`, ir_measures reads only the family on Python 3.14."""
    node, at, settings = ast.parse(name, mode="eval").body, None, {}
    if isinstance(node, ast.BinOp) and isinstance(node.op, ast.MatMult):
        at, node = ast.literal_eval(node.right), node.left
    if isinstance(node, ast.Call) and not node.args:
        settings, node = {str(given.arg): ast.literal_eval(given.value) for given in node.keywords}, node.func
    if not isinstance(node, ast.Name):
        raise ValueError("the form is Family(setting=value)@cutoff")
    measure = named(node.id)(**settings)
    return measure if at is None else measure @ at


def _by_formula(family: str, grade: int, cutoff: float, placings: Placings) -> Array:
    relevant, within = placings.grades >= grade, np.isfinite(placings.ranks) & (placings.ranks <= cutoff)
    return FORMULAS[family](placings, relevant, relevant & within, cutoff)


def _by_ir_measures(parsed: Any, placings: Placings) -> Array:
    """Each ranking is rebuilt, with a document's rank as its id."""
    values, starts = np.zeros(len(placings.lengths)), starts_of(placings.total(np.ones(len(placings.ranks))))
    ids = [str(int(rank)) if rank < math.inf else f"missed{row}" for row, rank in enumerate(placings.ranks)]
    grades = np.maximum(placings.grades, -1).tolist()  # trec_eval takes every negative grade as "not judged"
    ranking = [(str(rank), -float(rank)) for rank in range(1, placings.lengths.max(initial=0) + 1)]
    for query, length in enumerate(placings.lengths):
        own = slice(*starts[query : query + 2])
        if length and ids[own]:
            qrels, run = {"1": dict(zip(ids[own], grades[own], strict=True))}, {"1": dict(ranking[:length])}
            values[query] = sum(metric.value for metric in parsed.iter_calc(qrels, run))
    return values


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
