"""Documents of a generation, as the sense models read them."""

from collections.abc import Iterable, Sequence
from functools import cached_property

import numpy as np

from sightword_engine.analysis import term_key, term_keys
from sightword_engine.arrays import Array, expand, find, sample
from sightword_engine.store.generation import Part, Place
from sightword_engine.store.records import Record
from sightword_query.blocks import Block, first_vectors
from sightword_query.cues import Probe
from sightword_query.evidence import Candidates
from sightword_query.senses import model
from sightword_query.senses.inventory import Inventory


def holding(parts: Sequence[Part], terms: Sequence[str], limit: int) -> list[Place]:
    """Up to `limit` documents whose text has every one of `terms`."""
    places: list[Place] = []
    for number, part in enumerate(parts):
        rows = None
        for term in terms:
            own = part.segment.words.lookup(term_key(term))[0]
            rows = own if rows is None else np.intersect1d(rows, own, assume_unique=True)
        if rows is not None and len(rows):
            rows = rows[part.alive[rows]] if part.gone else rows
            places += [(number, row) for row in rows[sample(len(rows), limit)].tolist()]
    return [places[chosen] for chosen in sample(len(places), limit)]


class Documents:
    """One or more documents. Every array has a row for each, in the order of `places`."""

    def __init__(self, parts: Sequence[Part], places: Sequence[Place]) -> None:
        self._parts, self.places = parts, places
        numbers, rows = np.array(places).T
        own = {number: rows[numbers == number] for number in np.unique(numbers).tolist()}
        self._blocks = [Block(number, parts[number], some, np.zeros(len(some))) for number, some in own.items()]
        self._candidates = Candidates(self._blocks, len(places))
        self._order = np.argsort(np.argsort(numbers, kind="stable"))

    def __len__(self) -> int:
        return len(self.places)

    @cached_property
    def records(self) -> list[Record]:
        """The documents themselves."""
        return [self._parts[number].segment.record(row) for number, row in self.places]

    def cosines(self, kind: str, directions: Iterable[Array | None]) -> Array:
        """The best cosine of each document's `pictures` or `passages` to each direction, or NaN."""
        columns = [self._candidates.cosines(kind, None if one is None else Probe(one)) for one in directions]
        return np.stack(columns, axis=1)[self._order]

    def first_vectors(self, kind: str) -> Array:
        """Each document's first picture or passage; zero if it has none."""
        positions, found = first_vectors(self._parts, np.array(self.places), kind)
        vectors = np.zeros((len(self), found.shape[1]), "f4")
        vectors[positions] = found
        return vectors

    def have(self, weights: dict[str, float]) -> Array:
        """The summed weight of those terms that each document has."""
        sums = []
        for block in self._blocks:
            postings = block.segment.words
            found = find(postings.keys, term_keys(weights))
            entries, starts = expand(postings.starts, found[found >= 0])
            each = np.repeat(np.fromiter(weights.values(), "f4")[found >= 0], np.diff(starts))
            sums.append(np.bincount(postings.rows[entries], each, len(block.segment))[block.rows])
        return np.concatenate(sums)[self._order]

    def evidence(self, inventory: Inventory) -> model.Evidence:
        """What each document's own pictures and text say."""
        pictures = self.cosines("pictures", (candidate.look for candidate in inventory.candidates))
        overlaps = np.stack([self.have(terms) for terms in inventory.telling_terms], axis=1)
        texts = model.text_evidence(self.cosines("passages", inventory.text_directions), overlaps)
        return model.picture_evidence(inventory, pictures) | texts
