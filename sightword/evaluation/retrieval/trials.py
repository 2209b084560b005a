"""Judged queries, and where a ranking puts their documents."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any

import numpy as np

from sightword.evaluation.io.trec import Qrels, run_id, spelled
from sightword.evaluation.retrieval.measures import Placings
from sightword.index import Index
from sightword_engine.arrays import Array, find
from sightword_engine.errors import SightwordError
from sightword_query import pipeline
from sightword_query.request.options import Options, completed_for_run
from sightword_query.request.query import Query, as_query

FIRST_HITS = 3


@dataclass(frozen=True)
class Trial:
    """A query, how to search for it, and its judgements. Ids are spelled as in a run."""

    id: str
    query: Query
    kind: str
    options: Options
    grades: Mapping[str, int]


@dataclass(frozen=True, slots=True)
class Outcome:
    """What is kept of one system's ranking for one trial."""

    ranks: Array  # of each judged document, from 1; infinity if it was not found
    length: int
    first_hits: list[int]

    @classmethod
    def of(cls, ranking: Array, judged: Array) -> "Outcome":
        """From the documents in rank order, and the judged ones, all by number."""
        order = np.argsort(judged)
        which, ranks = find(judged[order], ranking), np.full(len(judged), np.inf)
        met = np.flatnonzero(which >= 0)
        ranks[order[which[met]]] = met + 1
        return cls(ranks, len(ranking), ranking[:FIRST_HITS].tolist())

    @classmethod
    def of_ids(cls, ranking: Sequence[str], trial: Trial) -> "Outcome":
        """From another system's ranking, whose documents need not be in the index."""
        ranks = {id: rank for rank, id in enumerate(ranking, 1)}
        return cls(np.array([ranks.get(id, np.inf) for id in trial.grades], float), len(ranking), [])


def run_options(index: Index, top: int, **given: Any) -> Options:
    """Those of `Index.search_many`, so that what is scored is what `run` prints."""
    pipeline.begin(index.resources.context(), options := completed_for_run({"top": top, **given}))
    return options


def trials_of(queries: Mapping[str, Query | str], qrels: Qrels, options: Options) -> list[Trial]:
    """The queries that have judgements."""
    judged = {spelled(str(id)): grades for id, grades in qrels.items() if grades}
    exact = {run_id(str(id)) for id in queries}
    trials = []
    for id, query in zip(queries, map(as_query, queries.values()), strict=True):
        own, as_written = run_id(str(id)), spelled(str(id))
        if grades := judged.get(name := own if own in judged or as_written in exact else as_written):
            kind = "text" if not query.pictures else "mixed" if query.text else "image"
            trials.append(Trial(name, query, kind, options, {spelled(str(one)): grades[one] for one in grades}))
    if not trials:
        asked, answered = (", ".join(map(str, islice(ids, 3))) or "none" for ids in (queries, judged))
        raise SightwordError(
            f"None of the queries ({asked}) is among the judged ones ({answered}). Give both files the same ids."
        )
    return trials


def placings_of(trials: Sequence[Trial], outcomes: Sequence[Outcome]) -> Placings:
    """One system's outcomes, end to end."""
    return Placings(
        np.repeat(np.arange(len(trials)), [len(trial.grades) for trial in trials]),
        np.array([grade for trial in trials for grade in trial.grades.values()]),
        np.concatenate([outcome.ranks for outcome in outcomes]),
        np.array([outcome.length for outcome in outcomes]),
    )
