"""The documents that a query scores exactly."""

from collections.abc import Callable, Iterable, Sequence
from functools import cached_property

import numpy as np

from sightword_engine.arrays import Array, chunks, expand, sample
from sightword_engine.store.segments import vectors
from sightword_engine.store.segments.vectors import Vectors
from sightword_engine.store.snapshot import Part
from sightword_query.clauses import Features, QueryVector

SAMPLE = 768  # documents with pictures, and with text, whose scores stand for a large collection's
MIN_SAMPLE = 64
PRIOR_WEIGHT = 4  # in documents
CENTRED_PRIOR = (0.0, 0.1)  # the mean and spread of cosines between centred vectors
SHORT_TEXT, LONG_TEXT = 20, 80  # terms: a caption, and an article


class Comparable:
    """One kind of vector of some documents, ready to compare with a query."""

    def __init__(self, stored: Vectors, rows: Array) -> None:
        firsts = stored.starts[rows]
        counts = stored.starts[rows + 1] - firsts
        self.present = counts > 0
        positions, self._starts = firsts[self.present], None
        if counts.max(initial=0) > 1:
            positions, self._starts = expand(stored.starts, rows[self.present])
        self._codes, self._scales = stored.codes.take(positions, axis=0).astype("f4"), stored.scales[positions]
        self._mean, self._lengths = stored.mean, stored.lengths[positions]

    def best(self, query: QueryVector | None) -> Array:
        """Each document's highest cosine, or NaN."""
        best = np.full(len(self.present), np.nan, "f4")
        if query is None or not len(self._codes):
            return best
        # Row by row, BLAS stays on this thread and leaves the other cores to the encoder.
        cosines = np.vecdot(self._codes, query.direction) * self._scales + self._mean @ query.direction
        if query.centre is not None:
            cosines = (cosines - query.centre @ query.direction) / self._lengths
        best[self.present] = cosines if self._starts is None else np.maximum.reduceat(cosines, self._starts[:-1])
        return best


class Block:
    """Some rows, each of which stands for `weights` documents in the statistics of a query."""

    def __init__(self, number: int, part: Part, rows: Array, weights: Array, *, is_sample: bool = False) -> None:
        self.number, self.segment = number, part.segment
        self.rows, self.weights, self.is_sample = rows, weights, is_sample

    @classmethod
    def background(cls, number: int, part: Part, collection_size: int) -> "Block":
        """All of a small segment; of a large one, a fixed sample of each kind of document."""
        if len(part.segment) <= vectors.EXHAUSTIVE_LIMIT or not len(part):
            return cls(number, part, np.flatnonzero(part.live), np.ones(len(part), "f4"))
        members = [np.flatnonzero(part.live & (part.segment.kinds == kind)) for kind in range(4)]
        _, bare, text, both = map(len, members)
        shares = 0, bare / max(bare + both, 1), text / max(text + both, 1), both / max(min(bare, text) + both, 1)
        chosen = [
            own[sample(len(own), max(MIN_SAMPLE, int(SAMPLE * share * len(part) / collection_size)))]
            for own, share in zip(members, shares, strict=True)
        ]
        weights = [
            np.full(len(some), len(own) / max(len(some), 1), "f4") for own, some in zip(members, chosen, strict=True)
        ]
        order = np.argsort(rows := np.concatenate(chosen))
        return cls(number, part, rows[order], np.concatenate(weights)[order], is_sample=True)

    @cached_property
    def pictures(self) -> Comparable:
        """The encoder's picture vectors."""
        return Comparable(self.segment.pictures, self.rows)

    @cached_property
    def passages(self) -> Comparable:
        """The encoder's text vectors."""
        return Comparable(self.segment.passages, self.rows)

    @cached_property
    def latent(self) -> Comparable:
        """Places in the LSI space."""
        return Comparable(self.segment.latent, self.rows)


class Candidates:
    """The blocks that a query scores, end to end. Statistics are those of the `background` ones, by default these."""

    def __init__(self, blocks: list[Block], collection_size: int, background: "Candidates | None" = None) -> None:
        self.blocks, self.collection_size, self._standing = blocks, collection_size, background
        self.weights = _join(block.weights for block in blocks)
        self.rows = _join(block.rows for block in blocks)
        self.parts = _join(np.full(len(block.rows), block.number) for block in blocks)

    def column(self, name: str) -> Array:
        """One of a segment's values for each candidate."""
        return _join(getattr(block.segment, name)[block.rows] for block in self.blocks)

    def cosines(self, vectors: str, query: QueryVector | None) -> Array:
        """Each candidate's best cosine among its `pictures`, `passages` or `latent` vectors, or NaN."""
        return _join(getattr(block, vectors).best(query) for block in self.blocks)

    def measured(self, vectors: str, query: QueryVector | None) -> tuple[Array, Array]:
        """Those, and the same for the background blocks."""
        blocks = dict.fromkeys([*self.blocks, *self.background.blocks])
        best = {block: getattr(block, vectors).best(query) for block in blocks}
        return _join(best[block] for block in self.blocks), _join(best[block] for block in self.background.blocks)

    def per_block(self, features_of: Callable[[Block], Features]) -> Features:
        """Features that are worked out block by block."""
        each = list(map(features_of, self.blocks))
        return {name: _join(features[name] for features in each) for name in each[0]}

    @property
    def background(self) -> "Candidates":
        """The documents that stand for the collection."""
        return self._standing or self

    @cached_property
    def static_features(self) -> Features:
        """What does not depend on the query."""
        lengths = self.column("lengths")
        long = (np.log(np.maximum(lengths, 1) / SHORT_TEXT) / np.log(LONG_TEXT / SHORT_TEXT)).clip(0, 1).astype("f4")
        has_picture, has_text = (self.column("kinds") & 1).astype(bool), lengths > 0
        return {
            "has_picture": has_picture,
            "has_text": has_text,
            "has_both": has_picture & has_text,
            "bare": ~has_text,
            "long": long,
            "short": 1 - long,
            "size": np.log(np.array(self.collection_size / 1000, "f4")),
            "picture_hubness": self.column("picture_hubness"),
            "passage_hubness": self.column("passage_hubness"),
        }


def moments(cosines: Array, weights: Array, prior_mean: float, prior_spread: float) -> tuple[float, float]:
    """The mean and the spread, over the documents that have a value. A prior smooths those of a small collection."""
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
