"""A term matrix, stored by term."""

from bisect import bisect_left
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from sightword_engine.arrays import Array, starts_of
from sightword_engine.text.analysis import term_keys

PostingList = tuple[Array, Array]  # the rows that hold one term, ascending, and a value for each


def row_type(count: int) -> str:
    """The smallest that numbers so many rows."""
    return "u2" if count <= 1 << 16 else "i4"


@dataclass(frozen=True)
class Postings:
    """For each term, the rows that hold it and a value for each."""

    keys: Array  # (terms,) sorted
    starts: Array  # (terms + 1,)
    rows: Array
    values: Array

    @classmethod
    def of(cls, keys: Array, rows: Array, values: Array) -> "Postings":
        """From (key, row, value) triples, with rows ascending."""
        order = np.argsort(keys, kind="stable")
        distinct, sizes = np.unique(keys, return_counts=True)
        numbered = rows[order].astype(row_type(rows.max(initial=0) + 1))
        return cls(distinct, starts_of(sizes), numbered, values[order].astype("f2"))

    @classmethod
    def counting(cls, documents: Iterable[Iterable[str]]) -> "Postings":
        """How often each term stands in each document."""
        keys = [term_keys(terms) for terms in documents]
        rows = np.repeat(np.arange(len(keys)), [len(part) for part in keys])
        distinct, columns = np.unique(np.concatenate([np.empty(0, "i8"), *keys]), return_inverse=True)
        cells, counts = np.unique(rows * len(distinct) + columns, return_counts=True)
        return cls.of(distinct[cells % len(distinct)], cells // len(distinct), np.minimum(counts, 2048))

    @classmethod
    def joined(cls, pieces: Sequence["Postings"], firsts: Array) -> "Postings":
        """The rows of each piece are numbered from its place in `firsts`, which ends with their total."""
        keys = np.unique(np.concatenate([piece.keys for piece in pieces]))
        numbers, sizes = [keys.searchsorted(piece.keys) for piece in pieces], np.zeros(len(keys), "i8")
        for piece, own in zip(pieces, numbers, strict=True):
            sizes[own] += np.diff(piece.starts)
        starts = starts_of(sizes)
        rows, values, free = np.empty(starts[-1], row_type(firsts[-1])), np.empty(starts[-1], "f2"), starts.copy()
        for piece, own, first in zip(pieces, numbers, firsts, strict=False):
            places = np.arange(len(piece.rows)) + np.repeat(free[own] - piece.starts[:-1], np.diff(piece.starts))
            rows[places], values[places] = piece.rows + first, piece.values
            free[own] += np.diff(piece.starts)
        return cls(keys, starts, rows, values)

    def lookup(self, key: int) -> PostingList:
        """The rows and values of one term."""
        position = self.keys.searchsorted(key)
        found = position < len(self.keys) and self.keys[position] == key
        span = slice(self.starts[position], self.starts[position + 1]) if found else slice(0)
        return self.rows[span], self.values[span]

    def lookup_any(self, keys: Iterable[int]) -> PostingList:
        """The rows that hold any of some terms, and the sum of their values."""
        runs = [self.lookup(key) for key in keys]
        if len(held := [run for run in runs if len(run[0])] or runs[:1]) == 1:
            return held[0]
        rows, positions = np.unique(np.concatenate([rows for rows, _ in held]), return_inverse=True)
        return rows, np.bincount(positions, np.concatenate([values for _, values in held])).astype("f2")

    def value(self, key: int, row: int) -> float:
        """Of one term in one row, or zero."""
        rows, values = self.lookup(key)
        at = bisect_left(rows.data, row)
        return float(values[at]) if at < len(rows) and rows[at] == row else 0

    def entry_keys(self) -> Array:
        """The key of each entry of `rows` and `values`."""
        return np.repeat(self.keys, np.diff(self.starts))


def values_at(runs: Sequence[PostingList], rows: Array) -> Array:
    """(runs, rows), zero where a run lacks one of `rows`, which ascend. The shorter list is sought in the longer."""
    found = np.zeros((len(runs), len(rows)), "f4")
    for line, (own, values) in zip(found, runs, strict=True) if len(rows) else ():
        if rows[-1] == len(rows) - 1:  # all of the first rows
            stop = own.searchsorted(len(rows))
            line[own[:stop]] = values[:stop]
        elif len(own) > len(rows):
            at = own.searchsorted(rows.astype(own.dtype))
            np.copyto(line, values.take(at, mode="clip"), where=own.take(at, mode="clip") == rows)
        elif len(own):
            at = rows.searchsorted(own)
            shared = rows.take(at, mode="clip") == own
            line[at[shared]] = values[shared]
    return found
