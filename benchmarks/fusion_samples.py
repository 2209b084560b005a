"""Running the tasks of fusion, to gather the features of each query's documents."""

import pickle
import random
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from common import Workbench
from fusion_tasks import Task
from sightword import Query
from sightword_engine.arrays import Array, largest, largest_of_runs
from sightword_query import pipeline
from sightword_query.clauses import Features
from sightword_query.fusion.model import GATES, Model, log_odds, peaks
from sightword_query.fusion.structure import ALL, structures
from sightword_query.fusion.training import Sample
from sightword_query.request.encoders import QueryEncoders
from sightword_query.request.options import completed_for_run

EVIDENCE = ("picture", "page", "passage_raw", "caption", "best_share", "feedback", "learned", "name_share")


@dataclass(frozen=True)
class Example:
    """One query of one task."""

    task: str
    kind: str
    sample: Sample
    peaks: dict[str, dict[str, float]]  # among all units, as the rankers have them
    judged_peaks: dict[str, dict[str, float]]  # among those that are judged, as the cut-off has them
    answered: dict[str, bool]  # for each gate, whether its units hold an answer, where that is known


def gather(bench: Workbench, tasks: Callable[[Workbench, random.Random], Iterator[Task]]) -> None:
    """Keep the examples of some tasks in the scratch folder."""
    found = [example for task in tasks(bench, random.Random(0)) for example in _examples(task, bench)]
    _file(bench, tasks.__name__).write_bytes(pickle.dumps(found))


def gathered(bench: Workbench, name: str) -> list[Example]:
    """What `gather` kept."""
    return list(pickle.loads(_file(bench, name).read_bytes()))


def _file(bench: Workbench, name: str) -> Path:
    return bench.folder / f"examples-{name}.pickle"


def _examples(task: Task, bench: Workbench) -> Iterator[Example]:
    context, rng, gates = task.index.resources.context(), np.random.default_rng(0), structures(task.kind)[ALL].gates
    (part,), options = context.snapshot.parts, completed_for_run({})
    units, ids = part.segment.units, part.segment.ids.texts()
    names = [
        f"{ids[row]}#{page}" if page else ids[row]
        for row, page in zip(units.documents, units.places[:, 2], strict=True)
    ]
    numbers = {name: number for number, name in enumerate(dict.fromkeys(names))}
    targets = np.array([numbers[name] for name in names])  # what is judged: a page, or else a document
    files = np.array(ids)[units.documents]
    texts = (
        [text for text, _ in task.queries]
        if task.kind == "text" and context.statistics.has("pictures", "pages")
        else []
    )
    encoders = _Remembering(
        context.resources,
        context.statistics,
        context.snapshot.contents.reader,
        None,
        True,
        dict(zip(texts, bench.text_vectors(texts), strict=True)),
    )
    for asked, answers in task.queries:
        query = Query(asked) if task.kind == "text" else Query(None, asked)
        prepared = pipeline.prepare(context, query, options, in_full=True, encoders=encoders)
        if len(prepared.analysed.clauses) > 1:  # its judgements are of no one part
            continue
        (features,) = pipeline.examine(context, prepared.analysed.clauses, prepared.allowed, 10, None).features
        judged = features["bare"] if task.bare_only else np.ones(len(units), bool)
        judged = judged & (files == min(answers).rpartition("#")[0]) if task.within else judged
        relevant = np.isin(targets, [numbers[name] for name in answers & numbers.keys()]) & judged
        answered = {gate: True for gate, applies in GATES.items() if (relevant & features[applies]).any()}
        answered |= dict.fromkeys(task.closed, False)
        promise = _promise(features, context.model(prepared.analysed.clauses[0], None), judged)
        kept = judged & _best_units(promise, targets, relevant, units.kinds)
        sample = replace(Sample.drawn(_compact(features), relevant, kept, promise, rng), weight=task.weight)
        yield Example(task.name, task.kind, sample, peaks(gates, features), peaks(gates, features, judged), answered)


@dataclass(frozen=True)
class _Remembering(QueryEncoders):
    """Most queries are asked of several collections."""

    known: dict[str, Array]

    def text(self, text: str) -> Array | None:
        return self.known[text] if text in self.known else super().text(text)


def _promise(features: Features, model: Model, judged: Array) -> Array:
    """Rank fusion of the present model and of each piece of evidence, which finds the likely mistakes of any model."""
    leads = [(np.exp(log_odds(model.rankers, features), dtype="f8"), 3)] + [
        (features[name], 1) for name in EVIDENCE if name in features
    ]
    promise = np.zeros(len(judged))
    for lead, weight in leads:
        best = largest(lead * judged, 200)
        promise[best] += weight * (lead[best] > 0) / (5 + np.arange(len(best)))
    return promise


def _best_units(promise: Array, targets: Array, relevant: Array, kinds: Array) -> Array:
    """One for each right target; and for each wrong one, one of each kind, since any of them could bring it up."""
    if targets[-1] == len(targets) - 1:
        return np.ones(len(targets), bool)
    groups = 8 * targets + kinds * ~relevant
    order, best = np.argsort(groups, kind="stable"), np.zeros(len(targets), bool)
    best[order[largest_of_runs(promise[order], np.flatnonzero(np.diff(groups[order], prepend=-1)))]] = True
    return best


def _compact(features: Features) -> Features:
    return {name: own if own.dtype == bool else own.astype("f4") for name, own in features.items()}
