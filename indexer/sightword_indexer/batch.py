"""Documents with their encodings, as arrays for training and for building a segment."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse

from sightword_engine.analysis import term_keys
from sightword_engine.arrays import Array, find
from sightword_engine.encoders.base import REGIONS, PictureEncoding
from sightword_engine.models.codebook import Codebook
from sightword_engine.passages import passages
from sightword_engine.store.encodings import Encodings
from sightword_engine.store.postings import Postings
from sightword_engine.store.records import Record


@dataclass(frozen=True)
class Encoded:
    """Vectors of one kind, in the order of their documents."""

    vectors: Array
    counts: Array  # for each document

    @cached_property
    def rows(self) -> Array:
        """The document of each vector."""
        return np.repeat(np.arange(len(self.counts)), self.counts)


class Batch:
    """Row n of everything here is `records[n]`."""

    def __init__(self, records: list[Record], encodings: Encodings, *, reads_text: bool) -> None:
        self.records = records
        self.id_keys = term_keys(record.document.id for record in records)
        self.terms = [record.searchable_terms() for record in records]
        self.words = Postings.counting(terms["text"] for terms in self.terms)

        pictures: list[PictureEncoding] = [encodings.picture(digest) for record in records for digest in record.digests]
        counts = np.array([len(record.digests) for record in records], "i8")
        self.pictures = Encoded(_stack([picture.vector for picture in pictures]), counts)
        self.areas = _stack([picture.areas for picture in pictures]).reshape(-1, REGIONS)
        self.regions = _stack([picture.regions for picture in pictures])  # (pictures, REGIONS, features)

        pieces = [passages(record.text) if reads_text else [] for record in records]
        vectors = encodings.text_vectors(passage for piece in pieces for passage in piece)
        self.passages = Encoded(_stack(vectors), np.array([len(piece) for piece in pieces], "i8"))
        self._assigned: tuple[Codebook, Any] | None = None

    def __len__(self) -> int:
        return len(self.records)

    def word_counts(self, vocabulary: Array) -> Any:
        """Sparse (documents, words), for a sorted `vocabulary` of term keys."""
        columns = find(vocabulary, self.words.entry_keys())
        known = columns >= 0
        entries = self.words.values[known].astype("f4"), (self.words.rows[known], columns[known])
        return sparse.csr_array(entries, shape=(len(self), len(vocabulary)))

    def visual_counts(self, codebook: Codebook | None) -> Any:
        """Sparse (documents, visual terms): how many of its regions fall to each term."""
        if codebook is None or not len(self.regions):
            return sparse.csr_array((len(self), len(codebook or ())), dtype="f4")
        if self._assigned is None or self._assigned[0] is not codebook:
            terms, shares = codebook.assign(self.regions[self.areas > 0])
            rows = self.pictures.rows[np.nonzero(self.areas)[0]].repeat(terms.shape[1])
            counts = sparse.csr_array((shares.ravel(), (rows, terms.ravel())), shape=(len(self), len(codebook)))
            self._assigned = codebook, counts
        return self._assigned[1]


def _stack(arrays: list[Array]) -> Array:
    return np.stack(arrays) if arrays else np.empty((0, 0), "f2")
