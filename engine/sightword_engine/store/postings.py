"""A term matrix, stored by term."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from sightword_engine.analysis import term_keys
from sightword_engine.arrays import Array, starts_of


@dataclass(frozen=True)
class Postings:
    """For each term, the rows that hold it and a value for each."""

    keys: Array  # (terms,) sorted
    starts: Array  # (terms + 1,)
    rows: Array  # uint16, which is why a segment has at most 65,536 documents
    values: Array

    @classmethod
    def of(cls, keys: Array, rows: Array, values: Array) -> "Postings":
        """From (key, row, value) triples, with rows ascending."""
        order = np.argsort(keys, kind="stable")
        distinct, sizes = np.unique(keys, return_counts=True)
        return cls(distinct, starts_of(sizes), rows[order].astype("u2"), values[order].astype("f2"))

    @classmethod
    def counting(cls, documents: Iterable[Iterable[str]]) -> "Postings":
        """How often each term stands in each document."""
        keys = [term_keys(terms) for terms in documents]
        rows = np.repeat(np.arange(len(keys)), [len(part) for part in keys])
        distinct, columns = np.unique(np.concatenate([np.empty(0, "i8"), *keys]), return_inverse=True)
        cells, counts = np.unique(rows * len(distinct) + columns, return_counts=True)
        return cls.of(distinct[cells % len(distinct)], cells // len(distinct), np.minimum(counts, 2048))

    def lookup(self, key: int) -> tuple[Array, Array]:
        """The rows and values of one term."""
        position = self.keys.searchsorted(key)
        found = position < len(self.keys) and self.keys[position] == key
        span = slice(self.starts[position], self.starts[position + 1]) if found else slice(0)
        return self.rows[span].astype(np.intp), self.values[span]

    def entry_keys(self) -> Array:
        """The key of each entry of `rows` and `values`."""
        return np.repeat(self.keys, np.diff(self.starts))
