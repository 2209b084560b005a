"""The units that a query scores exactly."""

from collections.abc import Callable, Iterable, Sequence
from functools import cached_property

import numpy as np

from sightword_engine.arrays import Array, chunks, sample
from sightword_engine.store.segments.units import NONE, PAGE, PICTURE, TEXT
from sightword_engine.store.segments.vectors import Vectors
from sightword_engine.store.snapshot import Part
from sightword_query.clauses import Features, QueryVector

SAMPLE = 768  # pictures, passages and pages each, whose scores stand for a large collection's
MIN_SAMPLE = 64
PRIOR_WEIGHT = 4  # in units
CENTRED_PRIOR = (0.0, 0.1)  # the mean and spread of cosines between centred vectors
SHORT_TEXT, LONG_TEXT = 20, 80  # terms: a caption, and an article
GROUPS = ("photos", "pages", "captions", "articles", "texts")  # of units. The pages are those without text, and figures


class Comparable:
    """Some stored vectors, ready to compare with a query. A position may stand several times, or be `NONE`."""

    def __init__(self, stored: Vectors, positions: Array) -> None:
        self.present, self._repeats = positions != NONE, None
        if (np.diff(wanted := positions[self.present]) <= 0).any():
            wanted, self._repeats = np.unique(wanted, return_inverse=True)
        self._codes, self._scales = stored.codes.take(wanted, axis=0).astype("f4"), stored.scales[wanted]
        self._mean, self._lengths = stored.mean, stored.lengths[wanted]

    def cosines(self, query: QueryVector | None) -> Array:
        """For each position, or NaN."""
        found = np.full(len(self.present), np.nan, "f4")
        if query is None or not len(self._codes):
            return found
        # Row by row, BLAS stays on this thread and leaves the other cores to the encoder.
        cosines = np.vecdot(self._codes, query.direction) * self._scales + self._mean @ query.direction
        if query.centre is not None:
            cosines = (cosines - query.centre @ query.direction) / self._lengths
        found[self.present] = cosines if self._repeats is None else cosines[self._repeats]
        return found


class Block:
    """Some units of one segment, ascending. Each stands for `weights` units in the statistics of a query."""

    def __init__(self, number: int, part: Part, units: Array, weights: Array, *, is_sample: bool = False) -> None:
        self.number, self.segment = number, part.segment
        self.units, self.weights, self.is_sample = units, weights, is_sample
        self.rows = part.segment.units.documents[units]  # of each one's document
        self._comparable: dict[str, Comparable] = {}

    @classmethod
    def background(cls, number: int, part: Part, collection_size: int) -> "Block":
        """All of a small segment; of a large one, a fixed sample of each kind of unit."""
        kinds, live = part.segment.units.kinds, part.segment.units.spread(part.live)
        if part.segment.is_small or not len(part):
            return cls(number, part, units := np.flatnonzero(live), np.ones(len(units), "f4"))
        members = {kind: np.flatnonzero(live & (kinds == kind)) for kind in np.flatnonzero(np.bincount(kinds))}
        having = {bit: sum(len(own) for kind, own in members.items() if kind & bit) for bit in (PICTURE, TEXT, PAGE)}
        chosen, weights = [], []
        for kind, own in members.items():
            share = max((len(own) / max(count, 1) for bit, count in having.items() if kind & bit), default=0)
            chosen.append(own[sample(len(own), max(MIN_SAMPLE, int(SAMPLE * share * len(part) / collection_size)))])
            weights.append(np.full(len(chosen[-1]), len(own) / max(len(chosen[-1]), 1), "f4"))
        order = np.argsort(units := np.concatenate(chosen))
        return cls(number, part, units[order], np.concatenate(weights)[order], is_sample=True)

    def vectors(self, kind: str) -> Comparable:
        """Each unit's vector among one of the segment's `VECTORS`."""
        if kind not in self._comparable:
            self._comparable[kind] = Comparable(getattr(self.segment, kind), self.segment.positions(kind, self.units))
        return self._comparable[kind]

    @cached_property
    def documents(self) -> tuple[Array, Array]:
        """The distinct rows, and each unit's position among them."""
        is_first = np.diff(self.rows, prepend=NONE) > 0
        return self.rows[is_first], np.cumsum(is_first) - 1


class Candidates:
    """The blocks that a query scores, end to end. Statistics are those of the `background` ones, by default these."""

    def __init__(self, blocks: list[Block], collection_size: int, background: "Candidates | None" = None) -> None:
        self.blocks, self.collection_size, self._standing = blocks, collection_size, background
        self.weights = _join(block.weights for block in blocks)
        self.units, self.rows = _join(block.units for block in blocks), _join(block.rows for block in blocks)
        self.parts = _join(np.full(len(block.rows), block.number) for block in blocks)

    @cached_property
    def firsts(self) -> Array:
        """Where each document's units start."""
        return np.flatnonzero(np.diff(self.rows, prepend=NONE) | np.diff(self.parts, prepend=NONE))

    def column(self, name: str) -> Array:
        """One of a segment's values for the document of each candidate."""
        return _join(getattr(block.segment, name)[block.rows] for block in self.blocks)

    def cosines(self, vectors: str, query: QueryVector | None) -> Array:
        """With each candidate's vector of that kind, or NaN."""
        return _join(block.vectors(vectors).cosines(query) for block in self.blocks)

    def measured(self, vectors: str, query: QueryVector | None) -> tuple[Array, Array]:
        """Those, and the same for the background blocks."""
        blocks = dict.fromkeys([*self.blocks, *self.background.blocks])
        own = {block: block.vectors(vectors).cosines(query) for block in blocks}
        return _join(own[block] for block in self.blocks), _join(own[block] for block in self.background.blocks)

    def vectors_at(self, vectors: str, positions: Array) -> dict[int, Array]:
        """Of those among these candidates that have one."""
        found: dict[int, Array] = {}
        for block in self.blocks:
            own = positions[self.parts[positions] == block.number]
            has_one = (stored := block.segment.positions(vectors, self.units[own])) != NONE
            found.update(zip(own[has_one].tolist(), getattr(block.segment, vectors).take(stored[has_one]), strict=True))
        return found

    def per_block(self, features_of: Callable[[Block], Features]) -> Features:
        """Features that are worked out block by block."""
        each = list(map(features_of, self.blocks))
        return {name: _join(features[name] for features in each) for name in each[0]}

    @property
    def background(self) -> "Candidates":
        """The units that stand for the collection."""
        return self._standing or self

    @cached_property
    def static_features(self) -> Features:
        """What does not depend on the query."""
        return self.per_block(_static_features) | self.background.sizes

    @cached_property
    def sizes(self) -> Features:
        """The logarithm of the thousands of documents; and by how much each group has fewer units than a thousand."""
        static = self.per_block(_static_features)
        few = {f"few_{group}": 1000 / np.clip(self.weights @ static[group], 1, 1000) for group in GROUPS}
        return {
            name: np.log(np.array(own, "f4")) for name, own in (few | {"size": self.collection_size / 1000}).items()
        }


def _static_features(block: Block) -> Features:
    segment, rows, units = block.segment, block.rows, block.segment.units
    lengths, kinds = segment.lengths[rows], units.kinds[block.units]
    long = (np.log(np.maximum(lengths, 1) / SHORT_TEXT) / np.log(LONG_TEXT / SHORT_TEXT)).clip(0, 1).astype("f4")
    on_a_page = units.numbers("page", block.units) > 0
    return {
        "has_picture": kinds & PICTURE > 0,
        "has_text": kinds & TEXT > 0,
        "has_both": (kinds == PICTURE | TEXT) & (lengths < LONG_TEXT),  # a picture with its caption
        "has_page": kinds & PAGE > 0,
        "photos": (kinds & PICTURE > 0) & ~on_a_page,
        "pages": (kinds & TEXT == 0) & on_a_page,
        "captions": (kinds & TEXT > 0) & (long < 0.75),
        "articles": (kinds & TEXT > 0) & (long > 0.25),
        "texts": kinds & TEXT > 0,
        "scan": kinds == PAGE,
        "bare": lengths == 0,
        "uncaptioned": (kinds & TEXT > 0) & (segment.positions("captions", block.units) == NONE),
        "long": long,
        "short": 1 - long,
        # The best of many units scores well by chance.
        "unit_share": -np.log(units.starts[rows + 1] - units.starts[rows], dtype="f4"),
        "picture_hubness": segment.picture_hubness[rows],
        "caption_hubness": segment.caption_hubness[rows],
    }


def moments(cosines: Array, weights: Array, prior_mean: float, prior_spread: float) -> tuple[float, float]:
    """The mean and the spread, over the units that have a value. A prior smooths those of a small collection."""
    known = ~np.isnan(cosines)
    weights, offsets = weights[known], cosines[known] - prior_mean
    total = float(weights.sum()) + PRIOR_WEIGHT
    shift = float(np.vecdot(weights, offsets)) / total
    variance = (float(np.vecdot(weights, np.square(offsets - shift))) + PRIOR_WEIGHT * prior_spread**2) / total
    return prior_mean + shift, max(variance**0.5, prior_spread / 4)


def or_zero(values: Array) -> Array:
    """In the place of NaN."""
    return np.where(np.isnan(values), 0, values)


def first_vectors(parts: Sequence[Part], addresses: Array, kind: str, dtype: str = "f4") -> tuple[Array, Array]:
    """Among `addresses` (count, 2): the positions of those that have such vectors, and the first of each."""
    stored = [getattr(part.segment, kind) for part in parts]
    starts = np.full(len(addresses), -1)
    for number, own in enumerate(stored):
        rows = addresses[mine := addresses[:, 0] == number, 1]
        starts[mine] = np.where(own.starts[rows] < own.starts[rows + 1], own.starts[rows], -1)
    positions = np.flatnonzero(starts >= 0)
    found = np.empty((len(positions), max(len(own.mean) for own in stored)), dtype)
    for number in set(addresses[positions, 0].tolist()):
        mine = np.flatnonzero(addresses[positions, 0] == number)
        for some in chunks(len(mine)):
            found[mine[some]] = stored[number].take(starts[positions[mine[some]]])
    return positions, found


def _join(parts: Iterable[Array]) -> Array:
    first, *rest = parts
    return np.concatenate([first, *rest]) if rest else first
