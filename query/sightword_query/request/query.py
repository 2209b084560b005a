"""What a user searches for."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from sightword_engine.documents import ImageInput
from sightword_engine.errors import SightwordError

MAX_WEIGHT = 1000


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


def as_list(value: Any) -> list[Any]:
    """The items of a list, or else the one value."""
    return list(value) if isinstance(value, list | tuple | set | frozenset) else [value]


def as_query(query: Query | str) -> Query:
    """A text stands for a query of that text."""
    return query if isinstance(query, Query) else Query(query)
