"""What a search asks for."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from typing import Any

import numpy as np

from sightword_engine.documents import ImageInput
from sightword_engine.errors import SightwordError
from sightword_query.fusion import SIGNALS

KINDS = {"picture": (1, 3), "text": (2, 3), "bare": (1,), "text-only": (2,), "both": (3,)}  # as `Segment.kinds`
MAX_WEIGHT = 1000
LISTS = ("phrases", "annotated", "tags", "folder", "plus", "avoid", "like", "unlike")
PAGING = ("offset", "sort", "cutoff", "fold", "group")


@dataclass(frozen=True)
class Query:
    """Words, pictures or both. `image` is one picture or a list. `weight` counts beside a search's other parts.

    `own_id` names a document that is the query itself, and so is never a hit.
    """

    text: str | None = None
    image: ImageInput | Sequence[ImageInput] | None = None
    weight: float = 1
    own_id: str | None = None

    def __post_init__(self) -> None:
        if not isinstance(self.text, str | None):
            kind = type(self.text).__name__
            raise SightwordError(f"The text of a query must be a str, not {kind}. A picture goes in image=.")
        if not isinstance(self.weight, int | float) or not 0 < self.weight <= MAX_WEIGHT:
            raise SightwordError(f"A weight must be a number above 0, up to {MAX_WEIGHT}, not {self.weight!r}.")

    @property
    def pictures(self) -> list[ImageInput]:
        """Its pictures, as a list."""
        return [] if self.image is None else as_list(self.image)


@dataclass(frozen=True)
class Range:
    """Numbers, dates or text within bounds, for `where`. A year or a month as a bound stands for all its days."""

    min: Any = None
    max: Any = None
    above: Any = None
    below: Any = None


@dataclass(frozen=True)
class Options:
    """How to search. `Index.search` describes each."""

    top: int = 10
    where: Mapping[str, Any] = field(default_factory=dict)
    only: str | None = None
    phrases: Sequence[str] = ()
    annotated: Sequence[str] = ()
    tags: Sequence[str] = ()
    folder: Sequence[str | os.PathLike[str]] = ()
    resolve_folders: bool = True
    kind: str | None = None
    since: str | int | date | None = None
    until: str | int | date | None = None
    plus: Sequence[Query | str] = ()
    avoid: Sequence[Query | str] = ()
    like: Sequence[str] = ()
    unlike: Sequence[str] = ()
    include_examples: bool = False
    syntax: bool = False
    sense: str | None = None
    senses: bool = True
    group: bool = False
    cutoff: bool = False
    fold: bool = False
    sort: str | None = None
    offset: int = 0

    def __post_init__(self) -> None:
        for name, least in (("top", 1), ("offset", 0)):
            if not isinstance(value := getattr(self, name), int | np.integer) or value < least:
                raise SightwordError(f"{name} must be a whole number of {least} or more, not {value!r}.")
        if self.only not in (None, *SIGNALS):
            raise SightwordError(f"There is no signal '{self.only}'. Choose from: {', '.join(SIGNALS)}.")
        if self.kind not in (None, *KINDS):
            raise SightwordError(f"There is no kind '{self.kind}'. Choose from: {', '.join(KINDS)}.")
        if not isinstance(self.where, Mapping) or not all(isinstance(name, str) for name in self.where):
            raise SightwordError('where must map fields to values, as in {"year": 2021}.')
        if not isinstance(self.sort, str | None):
            raise SightwordError(f"sort must name one field, as in 'date' or '-date', not {self.sort!r}.")
        if not self.senses and (self.sense or self.group):
            raise SightwordError("Senses are turned off, so none can be chosen or grouped by. Leave out one option.")
        for name in LISTS:  # one item may stand for a list of one
            if not isinstance(value := getattr(self, name), list | tuple):
                object.__setattr__(self, name, [] if value is None else as_list(value))

    @classmethod
    def of_run(cls, top: int, where: Mapping[str, Any] | None, given: Mapping[str, Any]) -> "Options":
        """For many queries, each of which is ranked in full."""
        if paging := [name for name in PAGING if given.get(name)]:
            raise SightwordError(f"A run ranks each query in full, so it takes no {paging[0]}. Use search for that.")
        return cls(top, where or {}, **{"include_examples": True, **given})

    @property
    def filters(self) -> bool:
        """Whether any filter is set."""
        wanted = self.where, self.phrases, self.annotated, self.tags, self.folder, self.kind, self.since, self.until
        return any(wanted)


def as_list(value: Any) -> list[Any]:
    """The items of a list, or else the one value."""
    return list(value) if isinstance(value, list | tuple | set | frozenset) else [value]


def as_query(query: Query | str) -> Query:
    """A text stands for a query of that text."""
    return query if isinstance(query, Query) else Query(query)
