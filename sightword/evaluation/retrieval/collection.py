"""An index's documents as numbers, so that a ranking is an array."""

from collections.abc import Iterable
from unicodedata import normalize

import numpy as np

from sightword.evaluation.io.trec import id_bytes, run_id, spelled
from sightword_engine.arrays import Array, largest, starts_of
from sightword_engine.store.records import Record
from sightword_engine.store.snapshot import Snapshot
from sightword_query.retrieval.candidates import Candidates

ABSENT = -1
KINDS = ("empty", "picture", "text", "picture and text", "not in the index")  # by `Segment.kinds`, and for ABSENT


class Collection:
    """Documents are numbered in the order of their ids, by which trec_eval breaks ties."""

    def __init__(self, snapshot: Snapshot) -> None:
        self._segments = [part.segment for part in snapshot.parts]
        self._starts = starts_of([len(segment) for segment in self._segments])
        plain = [id for segment in self._segments for id in segment.ids.texts()]
        ids = list(map(run_id, plain))
        alive = np.flatnonzero(np.concatenate([part.live for part in snapshot.parts]))
        self._places = np.array(sorted(alive.tolist(), key=lambda place: id_bytes(ids[place])))
        exact = {ids[place]: number for number, place in enumerate(self._places.tolist())}
        self._by_id = {normalize("NFC", id): number for id, number in exact.items() if not id.isascii()}
        # Judgements may leave the % of an id such as a URL as it is.
        self._by_id |= {spelled(plain[at]): exact[ids[at]] for at in alive.tolist() if "%" in plain[at]} | exact
        self._by_place = np.full(len(ids), ABSENT)
        self._by_place[self._places] = np.arange(len(self._places))
        kinds = np.concatenate([segment.kinds for segment in self._segments], dtype=int)
        self._kinds = np.append(kinds[self._places], ABSENT)

    def __len__(self) -> int:
        return len(self._places)

    def numbers(self, spelled_ids: Iterable[str]) -> Array:
        """Of ids as a run spells them. An accent may be composed or not, as file systems and editors differ."""
        known = self._by_id
        return np.fromiter((known.get(id if id in known else normalize("NFC", id), ABSENT) for id in spelled_ids), int)

    def numbers_of(self, candidates: Candidates) -> Array:
        """Of each candidate."""
        numbers: Array = self._by_place[self._starts[candidates.parts] + candidates.rows]
        return numbers

    def kinds(self, numbers: Array) -> Array:
        """One of `KINDS` for each."""
        kinds: Array = np.array(KINDS)[self._kinds[numbers]]
        return kinds

    def record(self, number: int) -> Record:
        """One that is not absent."""
        place = self._places[number]
        part = int(self._starts.searchsorted(place, "right")) - 1
        return self._segments[part].record(place - self._starts[part])


def ranking(numbers: Array, scores: Array, top: int) -> Array:
    """The `top` documents that score above zero, in the order that trec_eval would give their run."""
    found = scores > 0
    kept = largest(scores, top) if np.count_nonzero(found) > top else found
    # Positive floats sort as their bits do, so one sort orders by score in single precision, and then by id.
    keys = scores[kept].astype("f4").view("i4").astype("i8") << 32 | numbers[kept]
    ranked: Array = np.sort(keys)[::-1] & 0xFFFFFFFF
    return ranked
