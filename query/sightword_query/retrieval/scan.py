"""Finding the best units of a large segment without scoring them all."""

from copy import copy
from functools import cached_property

import numpy as np

from sightword_engine.arrays import Array
from sightword_engine.store.segments import nearest
from sightword_engine.store.segments.postings import PostingList
from sightword_engine.store.snapshot import Part

# For a first page.
CANDIDATES = {
    "pictures": 200,
    "pages": 80,
    "passages": 80,
    "captions": 80,
    "latent": 100,
    "words": 80,
    "predictions": 200,
}
# More are needed in a larger segment, and for a brief query, which many documents fit about as well.
USUAL_SIZE, SIZE_POWER, BRIEF_DEPTH = 100_000, 0.75, 3
BRIEF = 3  # words
# Vectors in the cells nearest to a query. A text lies far from all pictures, so its cells say less about them.
SCANNED_OWN_KIND, SCANNED_OTHER_KIND = 12_000, 36_000
SCAN_POWER = 1.3  # by which they grow with the candidates
FEW_ALLOWED = 4000  # units, which are all scored
MANY_UNITS = 4  # to a document. A hit takes up to so many candidates
ANCHORS = 24  # of the best, whatever the filter


class Scan:
    """One search for the `top` allowed units of one segment."""

    def __init__(self, number: int, part: Part, allowed: Array, top: int, *, is_brief: bool) -> None:
        units, is_whole = part.segment.units, allowed is part.live and not part.deleted
        self.number, self.segment, self.allowed = number, part.segment, (allowed := units.spread(allowed))
        self.top, self._room = top, round(2 * top * min(len(units) / len(part.segment), MANY_UNITS))
        count = len(units) if is_whole else np.count_nonzero(allowed)
        self.is_filtered, self.takes_all = count < len(allowed), count <= max(FEW_ALLOWED, self._room)
        self._share = count / len(allowed)
        self._depth = max(1, count / USUAL_SIZE) ** SIZE_POWER * (BRIEF_DEPTH if is_brief else 1)

    def among(self, units: Array) -> "Scan":
        """Of these units alone. They lie near the query, so no more cells are needed."""
        narrower, allowed = copy(self), np.zeros(len(self.allowed), bool)
        allowed[units] = True
        narrower.allowed, narrower._bitmap, narrower._share = allowed, np.packbits(allowed, bitorder="little"), 1
        return narrower

    def wanted(self, source: str) -> int:
        """How many candidates one of `CANDIDATES` should give."""
        return int(CANDIDATES[source] * self._depth) + self._room

    def nearest(self, vectors: str, direction: Array, *, is_own_kind: bool = False, times: int = 1) -> Array:
        """The allowed units whose vectors of one kind are likely to be nearest."""
        count, scanned = self.wanted(vectors) * times, SCANNED_OWN_KIND if is_own_kind else SCANNED_OTHER_KIND
        breadth = (count / CANDIDATES[vectors]) ** SCAN_POWER / self._share
        return self._search(vectors, direction, count, scanned * breadth, self._bitmap)

    def anchors(self, vectors: str, direction: Array) -> Array:
        """The very nearest, allowed or not."""
        return self._search(vectors, direction, ANCHORS, SCANNED_OWN_KIND, None)

    def _search(self, vectors: str, direction: Array, count: int, scanned: float, bitmap: Array | None) -> Array:
        if (index := getattr(self.segment, vectors).searchable) is None:  # there are few
            return self.segment.holders(vectors)
        return nearest.search(index, direction, count, scanned, bitmap)

    def best(self, scored: PostingList, source: str) -> Array:
        """The allowed units of the highest scores."""
        kept = self.allowed[scored[0]] if self.is_filtered else slice(None)
        return highest(scored[0][kept], scored[1][kept], self.wanted(source))

    def one_each(self, units: Array) -> Array:
        """Among these, the first allowed unit of each of the first `top` documents."""
        units = units[self.allowed[units]]
        return units[np.flatnonzero(np.diff(self.segment.units.documents[units], prepend=-1))[: self.top]]

    def summed(self, scored: list[PostingList]) -> PostingList:
        """Each row stands once, or again with a score of zero."""
        if len(scored) < 2:
            return scored[0] if scored else (np.empty(0, "i8"), np.empty(0, "f4"))
        totals, sums = np.zeros(len(self.allowed), "f4"), []
        each = [rows.astype(np.intp, copy=False) for rows, _ in scored]
        for rows, (_, scores) in zip(each, scored, strict=True):
            np.add.at(totals, rows, scores)
        for rows in each:
            sums.append(totals.take(rows))
            totals[rows] = 0
        return np.concatenate(each), np.concatenate(sums)

    @cached_property
    def _bitmap(self) -> Array | None:
        """Of the allowed units, as FAISS reads one."""
        return np.packbits(self.allowed, bitorder="little") if self.is_filtered else None


def highest(rows: Array, scores: Array, count: int) -> Array:
    """The `count` rows of the highest scores, in any order."""
    return rows if len(rows) <= count else rows[np.argpartition(scores, -count)[-count:]]
