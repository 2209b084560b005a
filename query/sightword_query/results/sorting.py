"""Documents in the order of a field."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

import numpy as np

from sightword_engine.arrays import Array
from sightword_engine.store.segments.values import Values
from sightword_engine.store.snapshot import Address, Part
from sightword_engine.text.fields import DATE, NUMBER, TEXT, TITLES, field_prefix
from sightword_query.request.columns import Column
from sightword_query.request.filters import filtered_columns
from sightword_query.request.options import Options
from sightword_query.results.hits import Hit


def first_allowed(parts: Sequence[Part], allowed: Sequence[Array], sort: str | None, count: int) -> list[Address]:
    """The first `count` documents by a field, or `-field` for descending. Those without it come last."""
    keys = _sort_keys(parts, allowed, sort, count) if sort else {}
    ordered = sorted(keys, key=keys.__getitem__, reverse=bool(sort and sort.startswith("-")))
    every = ((number, int(row)) for number, rows in enumerate(allowed) for row in np.flatnonzero(rows))
    rest = (address for address in every if address not in keys)
    return ordered[:count] + list(islice(rest, max(count - len(ordered), 0)))


def sorted_hits(hits: list[Hit], parts: Sequence[Part], sort: str) -> list[Hit]:
    """Likewise. Hits of one value keep their order."""
    keys = _sort_keys(parts, rows_at(parts, (hit.address for hit in hits)), sort, len(hits))
    keyed = sorted(
        (hit for hit in hits if hit.address in keys), key=lambda hit: keys[hit.address], reverse=sort[0] == "-"
    )
    return keyed + [hit for hit in hits if hit.address not in keys]


def rows_at(parts: Sequence[Part], addresses: Iterable[Address]) -> list[Array]:
    """For each segment, whether each row is one of the addresses."""
    chosen = [np.zeros(len(part.segment), bool) for part in parts]
    for number, row in addresses:
        chosen[number][row] = True
    return chosen


def named_fields(options: Options, parts: Sequence[Part]) -> list[Column]:
    """Those that a search filters or sorts by."""
    sorted_by = [Column(sort.removeprefix("-"), parts)] if (sort := options["sort"]) else []
    return filtered_columns(options, parts) + [column for column in sorted_by if not sorts_titles(column)]


def sorts_titles(column: Column) -> bool:
    """Whether it stands for the documents' titles, as `title` does unless they have such a field."""
    return column.prefix == field_prefix("title") and not column.has()


def _sort_keys(parts: Sequence[Part], allowed: Sequence[Array], sort: str, count: int) -> dict[Address, bytes]:
    """For at least the first `count`. Either way, numbers come before dates, and those before text."""
    column, descending = Column(sort.removeprefix("-"), parts), sort.startswith("-")
    prefix, earlier = TITLES if sorts_titles(column) else column.prefix, max if descending else min
    marks = [(kind, mark) for kind in (NUMBER, DATE, TEXT) for mark in column.marks(kind)]
    keys: dict[Address, bytes] = {}
    for kind, mark in marks:
        rank = bytes([255 - kind[0] if descending else kind[0]])
        for number, (part, rows) in enumerate(zip(parts, allowed, strict=True)):
            for row, value in _first_values(part.segment.values, prefix + mark, rows, descending, count):
                keys[number, row] = earlier(rank + value, keys.get((number, row), rank + value))
    return dict(sorted(keys.items()))


def _first_values(
    values: Values, prefix: bytes, allowed: Array, descending: bool, count: int
) -> Iterator[tuple[int, bytes]]:
    span = values.starting(prefix)
    entries = values.starts[span.start] + np.flatnonzero(allowed[values.rows_at(span)])
    positions = values.starts.searchsorted(entries, "right") - 1
    order = np.argsort(-positions, kind="stable") if descending else np.arange(len(entries))
    rows = values.rows[entries[order]]
    for first in np.sort(np.unique(rows, return_index=True)[1])[:count]:
        yield int(rows[first]), values.keys.blob(positions[order[first]])[len(prefix) :]
