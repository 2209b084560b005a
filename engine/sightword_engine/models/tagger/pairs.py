"""Which words go with which pictures."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from sightword_engine.arrays import Array


@dataclass(frozen=True)
class Pairs:
    """Picture `pictures[n]` has word `words[n]`. No pair stands twice."""

    pictures: Array
    words: Array
    picture_count: int
    word_count: int

    def __len__(self) -> int:
        return len(self.words)

    def where(self, kept: Array) -> "Pairs":
        """Some of the pairs, numbered as before."""
        return Pairs(self.pictures[kept], self.words[kept], self.picture_count, self.word_count)

    def counts(self) -> Array:
        """How many pictures each word has."""
        return np.bincount(self.words, minlength=self.word_count)

    def mean_by_word(self, values: Array, prior: Array | float = 0) -> Array:
        """The mean of each word's `values`, with one more example of value `prior` thrown in."""
        means: Array = (np.bincount(self.words, values, self.word_count) + prior) / (self.counts() + 1)
        return means

    def matrix(self) -> Any:
        """Sparse (pictures, words)."""
        from scipy import sparse

        entries = np.ones(len(self), "f4"), (self.pictures, self.words)
        return sparse.csr_array(entries, (self.picture_count, self.word_count))
