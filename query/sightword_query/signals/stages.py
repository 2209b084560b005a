"""The two stages that ask every signal: candidate generation, and features."""

from collections.abc import Iterator, Sequence

import numpy as np

from sightword_engine.arrays import Array
from sightword_query.clauses import Clause, Features
from sightword_query.retrieval.candidates import Block, Candidates, or_zero
from sightword_query.retrieval.scan import BRIEF, Scan
from sightword_query.retrieval.statistics import Statistics
from sightword_query.signals import SIGNALS
from sightword_query.signals.base import Signal
from sightword_query.signals.subject import SubjectWords


def signals_of(clause: Clause, statistics: Statistics, only: str | None) -> list[Signal]:
    """Those that can read a clause."""
    return [signal(clause, statistics, only) for signal in ([SubjectWords] if clause.subject else SIGNALS.values())]


def retrieve(
    clauses: list[Clause], signals: list[list[Signal]], statistics: Statistics, allowed: list[Array], top: int
) -> Candidates:
    """All of a small segment. Of a large one, what the `signals` of each wanted clause propose."""
    background, is_brief = (
        statistics.background,
        len(clauses) == 1 and clauses[0].kind == "text" and clauses[0].length <= BRIEF,
    )
    if not any(block.is_sample for block in background.blocks):
        return background
    blocks = list(background.blocks)
    for sample in (block for block in background.blocks if block.is_sample):
        part = statistics.parts[sample.number]
        scan = Scan(sample.number, part, allowed[sample.number], top, is_brief=is_brief)
        usual = slice(0, len(sample.units) * (len(clauses) > 1), 4)  # to join clauses, each one's usual score is needed
        units = np.sort(np.concatenate([sample.units[usual], *_proposals(clauses, signals, scan)]))
        units = units[part.live[part.segment.units.documents[units]] & (np.diff(units, prepend=-1) > 0)]
        weights = np.zeros(len(units), "f4")
        weights[units.searchsorted(sample.units[usual])] = usual.step * sample.weights[usual]
        blocks[sample.number] = Block(sample.number, part, units, weights)
    return Candidates(blocks, statistics.size, background)


def features_of(clause: Clause, signals: Sequence[Signal], candidates: Candidates) -> Features:
    """Those of the units, of the clause, and of each signal."""
    static, brief = candidates.static_features, np.array(1 / clause.length, "f4")
    features = static | {
        "brief": brief,
        "wordy": 1 - brief,
        "has_taught": static["has_picture"] & bool(clause.taught),
        # How much of the clause the collection has taught, and how much of it means nothing to the encoder.
        "taught_share": np.array(min(1, sum(word.reliability for word in clause.taught) / clause.length), "f4"),
        "tag_share": np.array(clause.tag_share, "f4"),
        "only_names": np.array(clause.only_names, "f4"),
        "known": np.array(
            not clause.only_names, "f4"
        ),  # from the few pictures of a name, visual terms learn only noise
        "names": np.array(min(2, sum(word.novelty for word in clause.taught if word.is_own_name)), "f4"),
    }
    if clause.liked:
        each = zip(*(candidates.measured("pictures", one) for one in clause.liked), strict=True)
        nearest, background = (np.max(own, axis=0) for own in each)
        features["lift"] = or_zero(nearest - np.nanmean(background))
    for signal in signals:
        features |= signal.compute(candidates)
    return features


def _proposals(clauses: list[Clause], signals: list[list[Signal]], scan: Scan) -> list[Array]:
    every = [signal for own in signals for signal in own]
    found = [rows for signal in every if scan.is_filtered for rows in signal.anchors(scan)]
    if scan.takes_all:
        return [*found, np.flatnonzero(scan.allowed)]
    found += [rows for own in signals for rows in _of_one_clause(own, scan)]
    found += [rows for kind in {type(signal) for signal in every} for rows in kind.propose_jointly(clauses, scan)]
    proposed = np.concatenate([np.empty(0, "i8"), *found])
    if len(scan.one_each(np.sort(proposed))) < scan.top:
        found += [rows for signal in every for rows in signal.fill(scan)]
    return found


def _of_one_clause(signals: list[Signal], scan: Scan) -> Iterator[Array]:
    for signal in signals:
        yield from signal.propose(scan)
        for rows in (rows[scan.allowed[rows]] for rows in signal.ties(scan)):
            if len(rows) <= scan.wanted("pictures"):
                yield rows
            else:
                narrower = scan.among(rows)
                yield from (best for other in signals if other.vectors for best in other.propose(narrower))
