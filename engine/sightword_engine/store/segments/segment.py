"""A segment: some documents in the form that search reads. It never changes once written."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property, partial, reduce
from typing import Any

import numpy as np

from sightword_engine.arrays import Array
from sightword_engine.store.packing import Blobs
from sightword_engine.store.records import Record
from sightword_engine.store.segments import vectors
from sightword_engine.store.segments.phrases import ANNOTATIONS, OWN_FIELDS, PhraseIndex, matching
from sightword_engine.store.segments.postings import Postings
from sightword_engine.store.segments.units import NONE, Units
from sightword_engine.store.segments.values import Values
from sightword_engine.store.segments.vectors import Vectors
from sightword_engine.text.analysis import term_key

# Each kind of vector, and the part of a unit's `Place` that picks one. Of the other kinds, a document has at most one.
VECTORS = {"pictures": "picture", "pages": "page_picture", "passages": "passage", "captions": "", "latent": ""}


def id_term(id: str) -> str:
    """Finds a document among a segment's `identifiers`. A picture is found by its digest."""
    return f"id {id}"


@dataclass(frozen=True)
class Predictions:
    """What the word models see in the pictures. Postings hold each unit's strengths, by the word's number."""

    learned: Postings
    dictionary: Postings
    translation: Postings
    annotations: Blobs  # of each document: the likeliest words, a line each


@dataclass(frozen=True)
class Segment:
    """A row is a document's position in the segment."""

    revisions: Array
    ids: Blobs
    bodies: Blobs
    words: Postings  # the term matrix
    lengths: Array  # in terms
    names: Postings  # of files and folders
    spellings: Array  # the words of the texts and names, unstemmed and sorted, a line each
    values: Values  # of fields, tags, folders and titles
    languages: Values  # the rows of each, by its ISO code
    identifiers: Postings  # the rows of each id and each picture
    phrases: PhraseIndex
    units: Units
    unit_words: Postings  # the term matrix of the units
    pictures: Vectors
    pages: Vectors  # as pictures
    captions: Vectors  # short texts, in the space of the pictures
    passages: Vectors  # by the text model
    latent: Vectors  # places in the LSI space
    picture_hubness: Array
    caption_hubness: Array
    predictions: Predictions | None

    def __len__(self) -> int:
        return len(self.revisions)

    def record(self, row: int) -> Record:
        """The document in a row."""
        return Record.from_json(self.ids.text(row), self.bodies.text(row))

    def language(self, row: int) -> str:
        """That of the document in a row. Unlike `Record.language`, it needs no identifier."""
        codes = enumerate(self.languages.keys.texts())
        return next(code for at, code in codes if row in self.languages.rows_at(range(at, at + 1)))

    @cached_property
    def kinds(self) -> Array:
        """For each row: 1 for pictures, 2 for text, 3 for both, 0 for neither."""
        has_picture = self.pictures.starts[1:] > self.pictures.starts[:-1]
        kinds: Array = has_picture + 2 * (self.lengths > 0).view("u1")
        return kinds

    def positions(self, kind: str, units: Array) -> Array:
        """Of each unit's vector among one of `VECTORS`, or `NONE`."""
        starts, rows = getattr(self, kind).starts, self.units.documents[units]
        numbers = self.units.numbers(VECTORS[kind], units) if VECTORS[kind] else 0
        positions = starts[rows] + numbers
        return np.where((numbers != NONE) & (positions < starts[rows + 1]), positions, NONE)

    def holders(self, kind: str) -> Array:
        """For each of those vectors, the first unit that has it."""
        if kind not in self._holders:
            units = np.arange(len(self.units) if len(getattr(self, kind).codes) else 0)
            positions, firsts = np.unique(self.positions(kind, units), return_index=True)
            self._holders[kind] = firsts[positions != NONE]
        return self._holders[kind]

    @property
    def is_small(self) -> bool:
        """Whether a query scores all its units."""
        return len(self) <= vectors.EXHAUSTIVE_LIMIT and len(self.units) <= 4 * vectors.EXHAUSTIVE_LIMIT

    def rows_with(self, choices: list[list[str]], field: str) -> list[Array]:
        """Those whose field has the terms of some choice in a row. Whoosh is spared what the postings can tell."""
        postings = self.names if field == "names" else self.words
        pieces: Iterable[int] = range(len(self.phrases.archives))
        if field != ANNOTATIONS:
            runs = [[postings.lookup(term_key(term))[0] for term in choice] for choice in choices]
            likely = [reduce(partial(np.intersect1d, assume_unique=True), own) for own in runs]
            if field in OWN_FIELDS and all(len(choice) == 1 for choice in choices):
                return likely
            pieces = {
                piece - 1 for rows in likely for piece in self.phrases.starts.searchsorted(rows, "right").tolist()
            }
        return [self.phrases.starts[piece] + matching(self._whoosh(piece), choices, field) for piece in pieces]

    def _whoosh(self, piece: int) -> Any:
        """Rebuilt in memory if someone else made it."""
        if piece not in self._opened:
            self._opened[piece] = self.phrases.open(piece) or self._phrases_anew(piece).open(0)
        return self._opened[piece]

    def _phrases_anew(self, piece: int) -> PhraseIndex:
        rows = range(*self.phrases.starts[piece : piece + 2])
        annotations = list(map(self.predictions.annotations.text, rows)) if self.predictions else None
        return PhraseIndex.of([self.record(row).searchable_terms() for row in rows], annotations)

    @cached_property
    def _holders(self) -> dict[str, Array]:
        return {}

    @cached_property
    def _opened(self) -> dict[int, Any]:
        return {}
