"""What the signals know of a whole collection."""

from functools import cached_property

import numpy as np

from sightword_engine.arrays import Array
from sightword_engine.store.segments.postings import PostingList, values_at
from sightword_engine.store.snapshot import Part
from sightword_query.retrieval.candidates import SHORT_TEXT, Block, Candidates


class Corpus:
    """What BM25 needs to know of the documents, or of the units: each segment's `lengths`, and which are `live`."""

    def __init__(self, lengths: list[Array], live: list[Array | None]) -> None:
        self.lengths = lengths
        self._deleted = [np.flatnonzero([] if own is None else ~own) for own in live]
        counted = [own if kept is None else own[kept] for own, kept in zip(lengths, live, strict=True)]
        self.texts = int(sum(map(np.count_nonzero, counted)))
        self.mean_length = max(1.0, sum(float(own.sum()) for own in counted) / max(self.texts, 1))

    def frequencies(self, postings: list[list[PostingList]]) -> list[int]:
        """How many hold each term, from its posting list in each segment."""
        counts = np.array([[len(rows) for rows, _ in own] for own in postings]).sum(axis=0)
        for own, deleted in zip(postings, self._deleted, strict=True):
            counts -= np.count_nonzero(values_at(own, deleted), axis=1) if len(deleted) else 0
        return list(counts.tolist())


class Statistics:
    """Over all segments, counting only the live documents."""

    def __init__(self, parts: list[Part]) -> None:
        self.parts, self.size = parts, sum(map(len, parts))
        self.documents = Corpus(
            [part.segment.lengths for part in parts], [part.live if part.deleted else None for part in parts]
        )
        self.units = self.documents
        if not all(part.segment.units.are_documents for part in parts):
            live = [part.segment.units.spread(part.live) if part.deleted else None for part in parts]
            self.units = Corpus([part.segment.units.lengths for part in parts], live)

    def has(self, *vectors: str) -> bool:
        """Whether there are any of one of these kinds."""
        return any(len(getattr(part.segment, kind).codes) for part in self.parts for kind in vectors)

    @cached_property
    def background(self) -> Candidates:
        """The sample against which scores are standardised."""
        return Candidates([Block.background(n, part, self.size) for n, part in enumerate(self.parts)], self.size)

    @cached_property
    def has_articles(self) -> bool:
        """Whether any text is longer than a caption."""
        return any(part.segment.lengths.max(initial=0) > 2 * SHORT_TEXT for part in self.parts)
