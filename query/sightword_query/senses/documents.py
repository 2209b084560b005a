"""Documents of a snapshot, as the sense models read them: each by one passage, with its picture."""

from collections.abc import Iterable, Sequence
from functools import cached_property

import numpy as np

from sightword_engine.arrays import Array, expand, find, largest_of_runs, sample
from sightword_engine.store.records import Record
from sightword_engine.store.segments.postings import values_at
from sightword_engine.store.segments.segment import Segment
from sightword_engine.store.segments.units import NONE, Place
from sightword_engine.store.snapshot import Part
from sightword_engine.text.analysis import term_key, term_keys
from sightword_engine.text.passages import full_text
from sightword_query.clauses import QueryVector
from sightword_query.results.hits import Hit
from sightword_query.retrieval.candidates import Comparable
from sightword_query.senses import model
from sightword_query.senses.inventory import Inventory

UnitAddress = tuple[int, int]  # the number of a segment, and a unit in it


def holding(parts: Sequence[Part], terms: Sequence[str], limit: int) -> list[UnitAddress]:
    """Of up to `limit` documents whose text has every one of `terms`, the unit that has them most often."""
    found: list[UnitAddress] = []
    for number, part in enumerate(parts):
        rows = None
        for term in terms:
            own = part.segment.words.lookup(term_key(term))[0]
            rows = own if rows is None else np.intersect1d(rows, own, assume_unique=True)
        if rows is not None and len(rows := rows[part.live[rows]] if part.deleted else rows):
            found += [(number, unit) for unit in _best_units(part.segment, rows[sample(len(rows), limit)], terms)]
    return [found[chosen] for chosen in sample(len(found), limit)]


def _best_units(segment: Segment, rows: Array, terms: Sequence[str]) -> list[int]:
    units, starts = expand(segment.units.starts, rows)
    counts = values_at([segment.unit_words.lookup(term_key(term)) for term in terms], units)
    return list(units[largest_of_runs(counts.min(axis=0), starts[:-1])].tolist())


class Documents:
    """One or more documents. Every array has a row for each, in the order of `units`."""

    def __init__(self, parts: Sequence[Part], units: Sequence[UnitAddress]) -> None:
        self._parts, self.units = parts, units
        numbers, own = np.array(units).T
        self._by_segment = [(parts[number].segment, own[numbers == number]) for number in np.unique(numbers).tolist()]
        self._order = np.argsort(np.argsort(numbers, kind="stable"))

    @classmethod
    def of_hits(cls, hits: Sequence[Hit]) -> "Documents":
        """Each by the unit that was found."""
        return cls(hits[0].search.snapshot.parts, [(hit.address[0], hit.unit) for hit in hits])

    def __len__(self) -> int:
        return len(self.units)

    @cached_property
    def records(self) -> list[Record]:
        """The documents themselves."""
        segments = ((self._parts[number].segment, unit) for number, unit in self.units)
        return [segment.record(int(segment.units.documents[unit])) for segment, unit in segments]

    @cached_property
    def texts(self) -> list[str]:
        """Each passage, under its document's title and tags."""
        own = zip((record.document for record in self.records), self._places, strict=True)
        return [full_text(one.title, one.text[place.start : place.end], one.tags) for one, place in own]

    @cached_property
    def digests(self) -> dict[UnitAddress, str]:
        """Of the pictures."""
        own = zip(self.units, self.records, self._places, strict=True)
        return {at: record.digests[place.picture] for at, record, place in own if place.picture != NONE}

    def cosines(self, kind: str, directions: Iterable[Array | None]) -> Array:
        """Of each one's vector among `pictures` or `passages` to each direction, or NaN."""
        queries, blocks = [None if one is None else QueryVector(one) for one in directions], []
        for segment, units in self._by_segment:
            stored = Comparable(getattr(segment, kind), segment.positions(kind, units))
            blocks.append(np.stack(list(map(stored.cosines, queries)), axis=1))
        return np.concatenate(blocks)[self._order]

    def vectors(self, kind: str) -> Array:
        """Each one's among one of a segment's `VECTORS`; zero if it has none."""
        width, blocks = max(len(getattr(part.segment, kind).mean) for part in self._parts), []
        for segment, units in self._by_segment:
            blocks.append(block := np.zeros((len(units), width), "f4"))
            if (present := (positions := segment.positions(kind, units)) != NONE).any():
                block[present] = getattr(segment, kind).take(positions[present])
        return np.concatenate(blocks)[self._order]

    def have(self, weights: dict[str, float]) -> Array:
        """The summed weight of those terms that each passage has."""
        sums = []
        for segment, units in self._by_segment:
            postings = segment.unit_words
            found = find(postings.keys, term_keys(weights))
            entries, starts = expand(postings.starts, found[found >= 0])
            each = np.repeat(np.fromiter(weights.values(), "f4")[found >= 0], np.diff(starts))
            sums.append(np.bincount(postings.rows[entries], each, len(segment.units))[units])
        return np.concatenate(sums)[self._order]

    def features(self, inventory: Inventory) -> model.Features:
        """What each one's own picture and passage say."""
        pictures = self.cosines("pictures", (candidate.look for candidate in inventory.candidates))
        overlaps = np.stack([self.have(terms) for terms in inventory.telling_terms], axis=1)
        texts = model.text_features(self.cosines("passages", inventory.text_directions), overlaps)
        return model.picture_features(inventory, pictures) | texts

    @cached_property
    def _places(self) -> list[Place]:
        return [self._parts[number].segment.units.place(unit) for number, unit in self.units]
