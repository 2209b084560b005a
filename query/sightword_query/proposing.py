"""Choosing the rows of a large segment that are worth an exact score."""

from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np

from sightword_engine.arrays import Array
from sightword_engine.models.calibration import WORD_SIGNALS
from sightword_engine.store.generation import Part
from sightword_engine.store.postings import Run
from sightword_query.cues import Cue
from sightword_query.evidence import OWN_KIND, USUAL
from sightword_query.filters import marked
from sightword_query.learned import scored_predictions
from sightword_query.lexical import Match
from sightword_query.options import Options

Among = tuple[Array | None, float]  # a bitmap of rows, and their share of the segment

CANDIDATES = {"pictures": 200, "passages": 80, "latent": 100, "words": 80, "predictions": 200}  # for a first page
# More are needed in a larger segment, and for a brief query, which many documents fit about as well.
USUAL_SIZE, SIZE_POWER, BRIEF_DEPTH = 100_000, 0.75, 3
# Vectors in the cells nearest to a query. A text lies far from all pictures, so its cells say less about them.
SCANNED_OWN_KIND, SCANNED_OTHER_KIND = 12_000, 36_000
SCAN_POWER = 1.3  # by which they grow with the candidates
FEW_ALLOWED = 1000  # documents, which are all scored
READ_POSTINGS = 20_000  # of a query's rarest words
BRIEF = 3  # words. In a longer query, neither a taught word nor having every word brings a hit of its own
UNFILTERED = 8  # of the best by BM25, so that a filter does not change the scores


class Proposer:
    """For one search of one segment. Only the `signals` propose."""

    def __init__(
        self, number: int, part: Part, allowed: Array, options: Options, signals: Sequence[str], cues: Sequence[Cue]
    ) -> None:
        self._number, self._segment, self._allowed = number, part.segment, allowed
        self._top, self._signals, self._only = options.top, signals, options.only
        self._count = len(part) if allowed is part.alive else np.count_nonzero(allowed)
        self._is_open, self._cues = self._count == len(allowed), cues
        is_brief = len(cues) == 1 and cues[0].kind == "text" and cues[0].length <= BRIEF
        self._depth = max(1, self._count / USUAL_SIZE) ** SIZE_POWER * (BRIEF_DEPTH if is_brief else 1)

    def rows(self, matches: Sequence[Match]) -> list[Array]:
        """Those that some signal ranks high for some cue, or for all cues together."""
        pairs = zip(self._cues, matches, strict=True)
        wanted = [(cue, match) for cue, match in pairs if cue.weight > 0 and not cue.subject]
        texts = [self._summed(match.scored_texts(self._number, READ_POSTINGS)) for _, match in wanted]
        found = [] if self._is_open else [_best(*run, UNFILTERED) for run in texts]
        if self._count <= max(FEW_ALLOWED, 2 * self._top):
            return [*found, np.flatnonzero(self._allowed)]
        for (cue, match), text in zip(wanted, texts, strict=True):
            found += [*self._by_vectors(cue, self._among_allowed), *self._by_predictions(cue)]
            found += self._by_words(cue, match, text) if "lexical" in self._signals else []
        found += self._by_blend(self._cues)
        proposed = np.concatenate([np.empty(0, "i8"), *found])
        if len(np.unique(proposed[self._allowed[proposed]])) < self._top:
            found += self._further([match for _, match in wanted])
        return found

    def _further(self, matches: Sequence[Match]) -> list[Array]:
        """More rows that can be scored, so that a ranking is short only where there are no more hits."""
        segment, every = self._segment, len(self._segment.words.rows)
        found = [self._allowed_best(self._summed(one.scored_texts(self._number, every)), "words") for one in matches]
        if self._only == "lexical":
            return found
        kinds = {"lsi": [segment.latent], "embedding": [segment.pictures, segment.passages]}
        masks = [np.diff(vectors.starts) > 0 for vectors in kinds.get(self._only or "", [segment.pictures])]
        masks += [] if self._only else [segment.lengths > 0]
        return found + [np.flatnonzero(mask & self._allowed)[: self._top] for mask in masks]

    def _by_vectors(self, cue: Cue, among: Among) -> Iterator[Array]:
        for name in ("pictures", "passages") if "embedding" in self._signals else ():
            is_own_kind = name == OWN_KIND[cue.kind]
            if probe := (is_own_kind and cue.whitened) or cue.plain:
                yield self._nearest(
                    name, probe.direction, SCANNED_OWN_KIND if is_own_kind else SCANNED_OTHER_KIND, among
                )
        if cue.latent and ("lsi" in self._signals or not (cue.plain or self._only)):
            yield self._nearest("latent", cue.latent.direction, SCANNED_OTHER_KIND, among)

    def _by_words(self, cue: Cue, match: Match, text: Run) -> Iterator[Array]:
        """Where many documents have all the words of a brief query, the vectors choose among those."""
        yield from (self._allowed_best(run, "words") for run in (text, self._summed(match.scored_names(self._number))))
        for rows in match.with_every_word(self._number) if cue.length <= BRIEF else ():
            if len(rows := rows[self._allowed[rows]]) <= self._wanted("pictures"):
                yield rows
            else:  # such documents lie near the query, so no more cells are needed
                yield from self._by_vectors(cue, (_bitmap(marked(self._segment, [rows])), 1))

    def _by_blend(self, cues: Sequence[Cue]) -> Iterator[Array]:
        """What fits every part of a query may be far down the list of each."""
        probed = [(cue, cue.plain) for cue in cues if cue.plain]
        for name in ("pictures", "passages") if len(probed) > 1 and "embedding" in self._signals else ():
            for avoidance in (0.3, 0.8)[: 1 + any(cue.weight < 0 for cue in cues)]:
                parts = [
                    max(cue.weight, avoidance * cue.weight) / USUAL[cue.kind, name][1] * plain.direction
                    for cue, plain in probed
                ]
                yield self._nearest(name, np.sum(parts, axis=0), SCANNED_OTHER_KIND, self._among_allowed, len(probed))

    def _by_predictions(self, cue: Cue) -> Iterator[Array]:
        matter = cue.length <= BRIEF or self._only or not cue.plain or any(word.is_own_name for word in cue.taught)
        for signal in WORD_SIGNALS if cue.taught and matter else ():
            if signal in self._signals:
                runs = scored_predictions(self._segment, cue.taught, self._only, signal)
                yield self._allowed_best(self._summed(runs), "predictions")

    def _nearest(self, name: str, direction: Array, scanned: float, among: Among, times: int = 1) -> Array:
        count, (bitmap, share) = self._wanted(name) * times, among
        scanned *= (count / CANDIDATES[name]) ** SCAN_POWER / share
        found: Array = getattr(self._segment, name).nearest(direction, count, scanned, bitmap)
        return found

    def _allowed_best(self, run: Run, source: str) -> Array:
        rows, scores = run
        kept = slice(None) if self._is_open else self._allowed[rows]
        return _best(rows[kept], scores[kept], self._wanted(source))

    def _summed(self, runs: list[Run]) -> Run:
        """Each row stands once, or again with a score of zero."""
        if len(runs) < 2:
            return runs[0] if runs else (np.empty(0, "i8"), np.empty(0, "f4"))
        totals, sums = np.zeros(len(self._allowed), "f4"), []
        each = [rows.astype(np.intp, copy=False) for rows, _ in runs]
        for rows, (_, scores) in zip(each, runs, strict=True):
            np.add.at(totals, rows, scores)
        for rows in each:
            sums.append(totals.take(rows))
            totals[rows] = 0
        return np.concatenate(each), np.concatenate(sums)

    def _wanted(self, source: str) -> int:
        return int(CANDIDATES[source] * self._depth) + 2 * self._top

    @cached_property
    def _among_allowed(self) -> Among:
        return None if self._is_open else _bitmap(self._allowed), self._count / len(self._allowed)


def _bitmap(marks: Array) -> Array:
    """As FAISS reads one."""
    return np.packbits(marks, bitorder="little")


def _best(rows: Array, scores: Array, count: int) -> Array:
    return rows if len(rows) <= count else rows[np.argpartition(scores, -count)[-count:]]
