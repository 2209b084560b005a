"""Documents of a snapshot, as the sense models read them."""

from collections.abc import Iterable, Sequence
from functools import cached_property

import numpy as np

from sightword_engine.arrays import Array, expand, find, sample
from sightword_engine.store.records import Record
from sightword_engine.store.snapshot import Address, Part
from sightword_engine.text.analysis import term_key, term_keys
from sightword_query.clauses import QueryVector
from sightword_query.retrieval.candidates import Comparable, first_vectors
from sightword_query.senses import model
from sightword_query.senses.inventory import Inventory


def holding(parts: Sequence[Part], terms: Sequence[str], limit: int) -> list[Address]:
    """Up to `limit` documents whose text has every one of `terms`."""
    addresses: list[Address] = []
    for number, part in enumerate(parts):
        rows = None
        for term in terms:
            own = part.segment.words.lookup(term_key(term))[0]
            rows = own if rows is None else np.intersect1d(rows, own, assume_unique=True)
        if rows is not None and len(rows):
            rows = rows[part.live[rows]] if part.deleted else rows
            addresses += [(number, row) for row in rows[sample(len(rows), limit)].tolist()]
    return [addresses[chosen] for chosen in sample(len(addresses), limit)]


class Documents:
    """One or more documents. Every array has a row for each, in the order of `addresses`."""

    def __init__(self, parts: Sequence[Part], addresses: Sequence[Address]) -> None:
        self._parts, self.addresses = parts, addresses
        numbers, rows = np.array(addresses).T
        self._rows = [(parts[number].segment, rows[numbers == number]) for number in np.unique(numbers).tolist()]
        self._order = np.argsort(np.argsort(numbers, kind="stable"))

    def __len__(self) -> int:
        return len(self.addresses)

    @cached_property
    def records(self) -> list[Record]:
        """The documents themselves."""
        return [self._parts[number].segment.record(row) for number, row in self.addresses]

    def cosines(self, kind: str, directions: Iterable[Array | None]) -> Array:
        """The best cosine of each document's `pictures` or `captions` to each direction, or NaN."""
        queries, blocks = [None if one is None else QueryVector(one) for one in directions], []
        for segment, rows in self._rows:
            positions, starts = expand(getattr(segment, kind).starts, rows)
            stored, present = Comparable(getattr(segment, kind), positions), np.diff(starts) > 0
            blocks.append(best := np.full((len(rows), len(queries)), np.nan, "f4"))
            best[present] = np.maximum.reduceat(
                np.stack(list(map(stored.cosines, queries)), axis=1), starts[:-1][present]
            )
        return np.concatenate(blocks)[self._order]

    def first_vectors(self, kind: str) -> Array:
        """Each document's first picture or passage; zero if it has none."""
        positions, found = first_vectors(self._parts, np.array(self.addresses), kind)
        vectors = np.zeros((len(self), found.shape[1]), "f4")
        vectors[positions] = found
        return vectors

    def have(self, weights: dict[str, float]) -> Array:
        """The summed weight of those terms that each document has."""
        sums = []
        for segment, rows in self._rows:
            postings = segment.words
            found = find(postings.keys, term_keys(weights))
            entries, starts = expand(postings.starts, found[found >= 0])
            each = np.repeat(np.fromiter(weights.values(), "f4")[found >= 0], np.diff(starts))
            sums.append(np.bincount(postings.rows[entries], each, len(segment))[rows])
        return np.concatenate(sums)[self._order]

    def features(self, inventory: Inventory) -> model.Features:
        """What each document's own pictures and text say."""
        pictures = self.cosines("pictures", (candidate.look for candidate in inventory.candidates))
        overlaps = np.stack([self.have(terms) for terms in inventory.telling_terms], axis=1)
        texts = model.text_features(self.cosines("captions", inventory.text_directions), overlaps)
        return model.picture_features(inventory, pictures) | texts
