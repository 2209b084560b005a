"""The units of retrieval: passages, pictures and pages. A document scores as its best one."""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from typing import NamedTuple

import numpy as np

from sightword_engine.arrays import Array, joined_starts, starts_of
from sightword_engine.store.records import Record
from sightword_engine.text.passages import full_text, passage_spans

NONE = -1
PICTURE, TEXT, PAGE = 1, 2, 4  # the bits of a unit's kind
QUOTED = 60  # characters of a caption, by which its place in the text is found


class Place(NamedTuple):
    """One unit. A passage is one with the picture that it describes, and with the picture of its page."""

    start: int  # in the document's text
    end: int
    page: int  # from 1, or 0
    passage: int = NONE  # these three count within the document
    picture: int = NONE
    page_picture: int = NONE


class Division:
    """A document's passages, as they are read, and its units, of which there is at least one."""

    def __init__(self, record: Record) -> None:
        document = record.document
        self._record, self._passages = record, _passages(record)
        self.texts = [
            full_text(document.title, document.text[one.start : one.end], () if one.passage else document.tags)
            for one in self._passages
        ]
        pictures = list(map(self._picture, range(len(record.digests))))
        described, written = {one.passage for one in pictures}, {one.page for one in self._passages}
        pages = [Place(page.start, page.start, number) for number, page in enumerate(record.pages, 1) if page.digest]
        seen = {page.page: number for number, page in enumerate(pages)}
        others = [one for one in self._passages if one.passage not in described]
        others += [page for page in pages if page.page not in written]
        units = pictures + [one._replace(page_picture=seen.get(one.page, NONE)) for one in others]
        self.units = sorted(units, key=lambda one: (one.page, one.start)) or [Place(0, 0, 0)]

    def _picture(self, number: int) -> Place:
        """With the passage that has its caption, or else the opening. A figure on a page stands by itself."""
        record, document = self._record, self._record.document
        if record.pages:
            page = record.figure_pages[number]
            return Place(record.pages[page - 1].start, record.pages[page - 1].start, page, picture=number)
        if not self._passages:
            return Place(0, 0, 0, picture=number)
        at = document.text.find("".join(document.captions[number : number + 1]).strip()[:QUOTED])
        holder = max(bisect_right(self._passages, at, key=lambda one: one.start) - 1, 0)
        return self._passages[holder]._replace(picture=number)


def _passages(record: Record) -> list[Place]:
    """None runs from one page to the next. Without a text, the title and the tags are the one passage."""
    text, starts = record.document.text, [page.start for page in record.pages]
    stretches = enumerate(zip([0, *starts], [*starts, len(text)], strict=True))
    spans = [(*span, page) for page, stretch in stretches for span in passage_spans(text, *stretch)]
    return [Place(*span, number) for number, span in enumerate(spans or [(0, 0, 0)] * bool(record.text.strip()))]


@dataclass(frozen=True)
class Units:
    """Those of a segment, in the order of their documents."""

    starts: Array  # (documents + 1,): where each document's units start
    places: Array  # (units, 6): each one's `Place`
    lengths: Array  # in terms
    kinds: Array

    @classmethod
    def of(cls, each: Sequence[Sequence[Place]], lengths: Array) -> "Units":
        """From the units of each document."""
        places = np.array([one for own in each for one in own], "i4").reshape(-1, len(Place._fields))
        _, _, _, _, pictures, pages = places.T
        kinds = PICTURE * (pictures != NONE) + TEXT * (lengths > 0) + PAGE * (pages != NONE)
        return cls(starts_of(list(map(len, each))), places, lengths, kinds.astype("u1"))

    @classmethod
    def joined(cls, pieces: Sequence["Units"]) -> "Units":
        """One after the other."""
        arrays = (np.concatenate([getattr(piece, field.name) for piece in pieces]) for field in fields(cls)[1:])
        return cls(joined_starts(piece.starts for piece in pieces), *arrays)

    def __len__(self) -> int:
        return len(self.kinds)

    @cached_property
    def documents(self) -> Array:
        """The row of each unit's document."""
        return np.repeat(np.arange(len(self.starts) - 1), np.diff(self.starts))

    @property
    def are_documents(self) -> bool:
        """Whether each document is one unit."""
        return len(self) == len(self.starts) - 1

    def spread(self, values: Array) -> Array:
        """A value for each unit, from one for each document."""
        return values if self.are_documents else values[self.documents]

    def place(self, unit: int) -> Place:
        """Where one lies in its document."""
        return Place(*self.places[unit].tolist())

    def numbers(self, part: str, units: Array) -> Array:
        """One part of the `Place` of each."""
        numbers: Array = self.places[units, Place._fields.index(part)]
        return numbers
