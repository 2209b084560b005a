"""Documents with their encodings, as arrays for training and for building a segment."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from sightword_engine.arrays import Array, find
from sightword_engine.models.visual.codebook import Codebook
from sightword_engine.models.visual.pictures import Pictures, sparse_rows
from sightword_engine.store.encodings import Encodings
from sightword_engine.store.records import Record
from sightword_engine.store.segments.postings import Postings
from sightword_engine.store.segments.units import NONE, Division, Units
from sightword_engine.text.analysis import GAP, term_keys, terms
from sightword_engine.text.codes import code_terms
from sightword_engine.text.passages import captions

TextVectors = Callable[[list[str]], list[Array]] | None


@dataclass(frozen=True)
class Encoded:
    """Vectors of one kind, in the order of their documents."""

    vectors: Array
    counts: Array  # for each document

    @classmethod
    def of(cls, each: list[list[str]], encode: TextVectors) -> "Encoded":
        """From each document's texts, or digests. Without a way to `encode` them, there are no vectors."""
        counts = np.array([len(own) if encode else 0 for own in each], "i8")
        return cls(_stack(encode([one for own in each for one in own]) if encode else []), counts)

    @cached_property
    def rows(self) -> Array:
        """The document of each vector."""
        return np.repeat(np.arange(len(self.counts)), self.counts)


class Batch:
    """Row n of everything here is `records[n]`. Without a `codebook`, one is fitted if `fit_codebook` is set."""

    def __init__(
        self,
        records: list[Record],
        encodings: Encodings,
        codebook: Codebook | None,
        *,
        caption_vectors: TextVectors,
        passage_vectors: TextVectors,
        fit_codebook: bool = False,
    ) -> None:
        self.records = records
        self.id_keys = term_keys(record.document.id for record in records)
        self.terms = [record.searchable_terms() for record in records]
        texts = [[term for term in own["text"] if term != GAP] for own in self.terms]
        self.words, self.lengths = Postings.counting(texts), np.array(list(map(len, texts)), "i4")
        self.names = Postings.counting(set(own["names"]) - {GAP} for own in self.terms)

        self.digests = [digest for record in records for digest in record.digests]
        pictures = [encodings.picture(digest) for digest in self.digests]
        counts = np.array([len(record.digests) for record in records], "i8")
        if fit_codebook and pictures:
            codebook = Codebook.fit(np.concatenate([picture.regions[picture.areas > 0] for picture in pictures]))
        self.codebook = codebook
        self.placed = Pictures.of(pictures, codebook) if pictures and codebook else None
        vectors = self.placed.vectors if self.placed else _stack([picture.vector for picture in pictures])
        self.pictures = Encoded(vectors, counts)

        pages = [[page.digest for page in record.pages if page.digest] for record in records]
        self.pages = Encoded.of(pages, lambda digests: [encodings.picture(digest).vector for digest in digests])
        self.captions = Encoded.of([captions(record.text) for record in records], caption_vectors)

        divisions = list(map(Division, records))
        self.passages = Encoded.of([division.texts for division in divisions], passage_vectors)
        unit_terms = [own for three in zip(records, divisions, texts, strict=True) for own in _unit_terms(*three)]
        self.unit_words = Postings.counting(unit_terms)
        self.units = Units.of([division.units for division in divisions], np.array(list(map(len, unit_terms)), "i4"))

    def __len__(self) -> int:
        return len(self.records)

    def word_counts(self, vocabulary: Array) -> Any:
        """Sparse (documents, words), for a sorted `vocabulary` of term keys."""
        from scipy import sparse

        columns = find(vocabulary, self.words.entry_keys())
        known = columns >= 0
        entries = self.words.values[known].astype("f4"), (self.words.rows[known], columns[known])
        return sparse.csr_array(entries, shape=(len(self), len(vocabulary)))

    @cached_property
    def visual_counts(self) -> Any:
        """Sparse (documents, visual terms): how many of its regions fall to each term."""
        from scipy import sparse

        size = len(self.codebook or ())
        if self.placed is None:
            return sparse.csr_array((len(self), size), dtype="f4")
        owners = sparse_rows(self.pictures.rows[:, None], np.ones(len(self.placed)), len(self)).T
        return (owners @ sparse_rows(*self.placed.visual_terms(), size)).tocsr()


def _unit_terms(record: Record, division: Division, whole: list[str]) -> list[list[str]]:
    each = (
        [whole]
        if len(division.texts) == 1
        else [terms(text, record.language) + code_terms(text) for text in division.texts]
    )
    return [[] if place.passage == NONE else each[place.passage] for place in division.units]


def _stack(arrays: list[Array]) -> Array:
    return np.stack(arrays) if arrays else np.empty((0, 0), "f2")
