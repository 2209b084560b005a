"""Near-duplicates: copies, resized or lightly edited versions, and bursts of one shot."""

from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache

import numpy as np

from sightword_engine.arrays import Array, chunks, largest, sample, unit
from sightword_engine.encoders.base import PictureEncoding
from sightword_engine.likeness import SAME_PICTURE, layout, look_the_same, shingles
from sightword_engine.models.visual.codebook import cluster, nearest
from sightword_engine.store.records import Record
from sightword_engine.store.snapshot import Address, Part
from sightword_query.retrieval.candidates import first_vectors

NEAR = {"pictures": SAME_PICTURE, "passages": 0.95, "latent": 0.95}  # the cosine from which two are compared closely
SAME_WORDING = 0.8  # the share of word pairs in common
PATIENCE = 8  # neighbours in a row that are no copies, after which the further ones are not tried
CELL = 2048  # vectors; among many more, only those of neighbouring cells are compared


class Duplicates:
    """Finds them among the documents of one snapshot."""

    def __init__(self, parts: Sequence[Part], encoding_of: Callable[[str], PictureEncoding]) -> None:
        self._parts = parts
        self._record = lru_cache(4096)(self._read)
        self._layout = lru_cache(1024)(lambda digest: layout(encoding_of(digest)))

    def groups(self, addresses: Array) -> dict[int, list[int]]:
        """Among `addresses` (count, 2): for each that has copies further on, their positions."""
        leaders: dict[int, list[int]] = {}
        taken = np.zeros(len(addresses), bool)
        reads_text = any(len(part.segment.passages.codes) for part in self._parts)
        for kind in ("pictures", "passages" if reads_text else "latent"):
            positions, vectors = first_vectors(self._parts, addresses, kind, "f2")
            for first, near in _neighbours(vectors, NEAR[kind]):
                leader, misses = int(positions[first]), 0
                for other in () if taken[leader] else positions[near][~taken[positions[near]]].tolist():
                    if other not in leaders and self._are_copies(tuple(addresses[leader]), tuple(addresses[other])):
                        leaders.setdefault(leader, []).append(other)
                        taken[other], misses = True, 0
                    elif (misses := misses + 1) >= PATIENCE:
                        break
        return {leader: sorted(leaders[leader]) for leader in sorted(leaders)}

    def _are_copies(self, first: Address, second: Address) -> bool:
        """A picture is judged by itself, whatever its caption; anything else by its text, and its pictures."""
        one, other = self._record(first), self._record(second)
        if one.is_a_picture and other.is_a_picture:
            return self._look_the_same(one.digests[0], other.digests[0])
        return (
            len(one.digests) == len(other.digests)
            and _read_the_same(one.text, other.text)
            and all(map(self._look_the_same, one.digests, other.digests))
        )

    def _look_the_same(self, first: str, second: str) -> bool:
        return look_the_same(self._layout(first), self._layout(second))

    def _read(self, address: Address) -> Record:
        return self._parts[address[0]].segment.record(address[1])


def _read_the_same(first: str, second: str) -> bool:
    one, other = shingles(first), shingles(second)
    return len(one & other) >= SAME_WORDING * len(one | other)


def _neighbours(vectors: Array, least: float) -> Iterator[tuple[int, Array]]:
    """Each vector that has near ones after it, with those, nearest first."""
    for members in _cells(vectors):
        own = vectors[members].astype("f4")
        for rows in chunks(len(own), 256):
            cosines = np.triu(own[rows] @ own[rows.start :].T, 1)
            for row in np.flatnonzero((cosines >= least).any(axis=1)):
                near = np.flatnonzero(cosines[row] >= least)
                yield members[rows.start + row], members[rows.start + near[largest(cosines[row, near], len(near))]]


def _cells(vectors: Array) -> list[Array]:
    """Each vector lies in its two nearest cells."""
    if len(vectors) <= 8 * CELL:
        return [np.arange(len(vectors))]
    training = vectors[sample(len(vectors), 32 * CELL)].astype("f4")
    mean = training.mean(axis=0)
    centroids = cluster(unit(training - mean), 2 * len(vectors) // CELL)
    cells = np.concatenate([nearest(vectors[rows] - mean, centroids, 2)[0] for rows in chunks(len(vectors), 8192)])
    order = np.argsort(cells.ravel(), kind="stable")
    return np.split(order // 2, np.cumsum(np.bincount(cells.ravel()))[:-1])


def duplicate_ids(parts: Sequence[Part], encoding_of: Callable[[str], PictureEncoding]) -> list[list[str]]:
    """Each group in a whole collection, largest first."""
    rows = [np.flatnonzero(part.live) for part in parts]
    if not any(map(len, rows)):
        return []
    addresses = np.concatenate([np.stack([np.full(len(own), n), own], axis=1) for n, own in enumerate(rows)])
    groups = Duplicates(parts, encoding_of).groups(addresses)
    ids = ([parts[n].segment.ids.text(row) for n, row in addresses[[first, *rest]]] for first, rest in groups.items())
    return sorted(map(sorted, ids), key=lambda group: (-len(group), group))
