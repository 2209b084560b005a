"""The field values of a segment, in order."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np

from sightword_engine.arrays import Array, starts_of
from sightword_engine.store.packing import Blobs
from sightword_engine.store.segments.postings import Postings, row_type
from sightword_engine.text.fields import PAST, RESERVED


@dataclass(frozen=True)
class Values:
    """For each key of `fields.py`, the rows that have it. A range of values is thus one run of `rows`."""

    keys: Blobs  # sorted
    starts: Array
    rows: Array

    @classmethod
    def of(cls, documents: Iterable[Iterable[bytes]]) -> "Values":
        """From each document's keys."""
        holders: dict[bytes, list[int]] = defaultdict(list)
        for row, own in enumerate(documents):
            for key in set(own):
                holders[key].append(row)
        keys = sorted(holders)
        runs = [holders[key] for key in keys]
        rows = np.fromiter(chain.from_iterable(runs), "i4")
        return cls(Blobs.of(keys), starts_of(list(map(len, runs))), rows.astype(row_type(rows.max(initial=0) + 1)))

    @classmethod
    def joined(cls, pieces: Sequence["Values"], firsts: Array) -> "Values":
        """As `Postings.joined`."""
        each = [list(map(piece.keys.blob, range(len(piece.keys)))) for piece in pieces]
        numbers = {key: number for number, key in enumerate(sorted(set().union(*each)))}
        numbered = [
            Postings(np.array([numbers[key] for key in keys], "i8"), piece.starts, piece.rows, np.zeros(1, "f2"))
            for piece, keys in zip(pieces, each, strict=True)
        ]
        whole = Postings.joined(numbered, firsts)
        return cls(Blobs.of(numbers), whole.starts, whole.rows)

    def between(self, first: bytes, beyond: bytes) -> range:
        """The positions of the keys from `first` up to, but without, `beyond`."""
        return range(*(bisect_left(range(len(self.keys)), key, key=self.keys.blob) for key in (first, beyond)))

    def starting(self, prefix: bytes) -> range:
        """The positions of the keys that start so."""
        return self.between(prefix, prefix + PAST * 9)  # a number's own bytes may be anything

    def fields(self) -> Iterator[bytes]:
        """The prefix of each field."""
        at = 0
        while at < len(self.keys):
            prefix = self.keys.blob(at).partition(b"\0")[0] + b"\0"
            at = max(self.starting(prefix).stop, at + 1)
            if prefix not in RESERVED:
                yield prefix

    def rows_at(self, positions: range) -> Array:
        """The rows that have these keys, key by key."""
        return self.rows[self.starts[positions.start] : self.starts[positions.stop]]
