"""What the signals know of a whole collection."""

from functools import cached_property

import numpy as np

from sightword_engine.store.segments.postings import PostingList, values_at
from sightword_engine.store.snapshot import Part
from sightword_query.retrieval.candidates import SHORT_TEXT, Block, Candidates


class Statistics:
    """Over all segments, counting only the live documents."""

    def __init__(self, parts: list[Part]) -> None:
        self.parts, self.size = parts, sum(map(len, parts))
        self._deleted = [np.array(sorted(part.deleted), "i8") for part in parts]
        lengths = [part.segment.lengths[part.live] if part.deleted else part.segment.lengths for part in parts]
        self.texts = int(sum(map(np.count_nonzero, lengths)))
        self.mean_length = max(1.0, sum(float(part.sum()) for part in lengths) / max(self.texts, 1))

    @cached_property
    def background(self) -> Candidates:
        """The sample against which scores are standardised."""
        return Candidates([Block.background(n, part, self.size) for n, part in enumerate(self.parts)], self.size)

    @cached_property
    def has_articles(self) -> bool:
        """Whether any text is longer than a caption."""
        return any(part.segment.lengths.max(initial=0) > 2 * SHORT_TEXT for part in self.parts)

    def document_frequencies(self, postings: list[list[PostingList]]) -> list[int]:
        """For each term, from its posting list in each segment."""
        counts = np.array([[len(rows) for rows, _ in own] for own in postings]).sum(axis=0)
        for own, deleted in zip(postings, self._deleted, strict=True):
            counts -= np.count_nonzero(values_at(own, deleted), axis=1) if len(deleted) else 0
        return list(counts.tolist())
