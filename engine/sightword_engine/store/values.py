"""The field values of a segment, in order."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import chain

import numpy as np

from sightword_engine.arrays import Array, starts_of
from sightword_engine.fields import PAST
from sightword_engine.store.packing import Blobs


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
        return cls(Blobs.of(keys), starts_of(list(map(len, runs))), np.fromiter(chain.from_iterable(runs), "u2"))

    def between(self, first: bytes, beyond: bytes) -> range:
        """The positions of the keys from `first` up to, but without, `beyond`."""
        return range(*(bisect_left(range(len(self.keys)), key, key=self.keys.blob) for key in (first, beyond)))

    def starting(self, prefix: bytes) -> range:
        """The positions of the keys that start so."""
        return self.between(prefix, prefix + PAST * 9)  # a number's own bytes may be anything

    def rows_at(self, positions: range) -> Array:
        """The rows that have these keys, key by key."""
        return self.rows[self.starts[positions.start] : self.starts[positions.stop]]
