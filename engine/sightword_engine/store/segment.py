"""A segment: some documents in the form that search reads. It never changes once written."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from sightword_engine.arrays import Array
from sightword_engine.store.packing import Blobs
from sightword_engine.store.phrases import PhraseIndex
from sightword_engine.store.postings import Postings
from sightword_engine.store.records import Record
from sightword_engine.store.values import Values
from sightword_engine.store.vectors import Vectors


def id_term(id: str) -> str:
    """Finds a document among a segment's `holders`. A picture is found by its digest."""
    return f"id {id}"


@dataclass(frozen=True)
class Predictions:
    """What the word models see in each document's pictures. Postings hold strengths, by the word's number."""

    learned: Postings
    dictionary: Postings
    translation: Postings
    annotations: Blobs  # the likeliest words, a line each


@dataclass(frozen=True)
class Segment:
    """Every part is addressed by row: a document's position in the segment."""

    revisions: Array
    ids: Blobs
    bodies: Blobs
    words: Postings  # the term matrix
    lengths: Array  # in terms
    names: Postings  # of files and folders
    spellings: Array  # the words of the texts and names, unstemmed and sorted, a line each
    values: Values  # of fields, tags and folders
    holders: Postings  # the rows of each id and each picture
    phrases: PhraseIndex
    pictures: Vectors
    passages: Vectors
    latent: Vectors  # places in the LSI space
    picture_hubness: Array
    passage_hubness: Array
    predictions: Predictions | None

    def __len__(self) -> int:
        return len(self.revisions)

    def record(self, row: int) -> Record:
        """The document in a row."""
        return Record.from_json(self.ids.text(row), self.bodies.text(row))

    @cached_property
    def kinds(self) -> Array:
        """For each row: 1 for pictures, 2 for text, 3 for both, 0 for neither."""
        return (np.diff(self.pictures.starts) > 0) + 2 * (self.lengths > 0)

    @cached_property
    def safe_phrases(self) -> PhraseIndex:
        """The phrase index, rebuilt in memory if someone else made it."""
        if self.phrases.trusted:
            return self.phrases
        return PhraseIndex.of(
            (self.record(row).searchable_terms() for row in range(len(self))),
            self.predictions.annotations if self.predictions else None,
        )
