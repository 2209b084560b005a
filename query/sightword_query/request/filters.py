"""Which documents a query may return."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict
from functools import reduce
from typing import Any

import numpy as np

from sightword_engine.arrays import Array
from sightword_engine.errors import SightwordError
from sightword_engine.store.segments.phrases import ANNOTATIONS, OWN_FIELDS
from sightword_engine.store.segments.segment import Segment
from sightword_engine.store.snapshot import Address, Part
from sightword_engine.text.analysis import ENGLISH, stem, words
from sightword_engine.text.fields import DATE, PAST, field_prefix, folder_key
from sightword_query.request import spans
from sightword_query.request.columns import Column
from sightword_query.request.options import KINDS, Options
from sightword_query.request.query import Range, as_list

Condition = Callable[[Segment], Array]  # whether each row meets it

TAGS = field_prefix("tags")
BOUNDS = asdict(Range()).keys()


def conditions(options: Options, parts: Sequence[Part]) -> list[Condition]:
    """What the filters among `options` ask of a document."""
    found = [has_value(name, value, parts) for name, value in options["where"].items()]
    found += [has_value("tags", tag, parts) for tag in options["tags"]]
    found += [has_words([_words(phrase)], OWN_FIELDS) for phrase in options["phrases"]]
    found += [has_words([_words(word)], [ANNOTATIONS]) for word in options["annotated"]]
    if options["folder"]:
        found.append(in_folders(as_list(options["folder"]), resolve=options["resolve_folders"]))
    if options["kind"]:
        found.append(of_kind(options["kind"]))
    if options["since"] is not None or options["until"] is not None:
        found.append(has_value("date", Range(_a_date(options["since"]), _a_date(options["until"])), parts))
    return found


def filtered_columns(options: Options, parts: Sequence[Part]) -> list[Column]:
    """The fields that those filters name."""
    dated = [Column("date", parts)] * (options["since"] is not None or options["until"] is not None)
    return [
        column for name, value in options["where"].items() for column in _columns(Column(name, parts), value)
    ] + dated


def allowed_rows(parts: Sequence[Part], wanted: Sequence[Condition], besides: Iterable[Address]) -> list[Array]:
    """For each segment, the live rows that meet every condition, less those at some addresses."""
    allowed = [reduce(np.logical_and, (condition(part.segment) for condition in wanted), part.live) for part in parts]
    for number, row in besides:
        allowed[number] = allowed[number].copy()
        allowed[number][row] = False
    return allowed


def has_value(name: str, wanted: Any, parts: Sequence[Part]) -> Condition:
    """One of the values, or a value within one of the ranges. A mapping holds bounds, or nested fields to meet."""
    column, inner, keys = Column(name, parts), list[Condition](), list[spans.Span]()
    for item in as_list(wanted):
        if isinstance(item, Range) or _is_range(column, item):
            keys += spans.within(item if isinstance(item, Range) else Range(**item), column)
        elif isinstance(item, Mapping):
            inner.append(all_of([has_value(f"{name}.{key}", value, parts) for key, value in item.items()]))
        elif isinstance(item, list | tuple | set | frozenset):
            inner.append(has_value(name, item, parts))
        else:
            keys += [spans.just(str(item))] if column.prefix == TAGS else spans.equal_to(item, column)
    return any_of([_has_keys([(column.prefix + first, column.prefix + beyond) for first, beyond in keys]), *inner])


def has_words(choices: list[list[str]], places: Sequence[str]) -> Condition:
    """The words of some choice in a row, in any of their forms."""

    def condition(segment: Segment) -> Array:
        languages = {ENGLISH, *segment.languages.keys.texts()}
        stemmed = {tuple(stem(word, language) for word in choice) for choice in choices for language in languages}
        phrases = list(map(list, stemmed))
        return marked(segment, (rows for place in places for rows in segment.rows_with(phrases, place)))

    return condition


def in_folders(folders: Iterable[str | os.PathLike[str]], *, resolve: bool) -> Condition:
    """In one of these, at any depth. To `resolve` one is to follow its ~, its links and the working folder."""
    spellings = (form for folder in folders for form in (_resolved(folder) if resolve else [os.path.normpath(folder)]))
    return _has_keys([(key, key + PAST) for key in set(map(folder_key, spellings))])


def of_kind(kind: str) -> Condition:
    """One of `KINDS`."""
    return lambda segment: np.logical_or.reduce([segment.kinds == code for code in KINDS[kind]])


def marked(segment: Segment, runs: Iterable[Array]) -> Array:
    """Whether each row is in one of `runs`."""
    marks = np.zeros(len(segment), bool)
    for rows in runs:
        marks[rows] = True
    return marks


def all_of(inner: Sequence[Condition]) -> Condition:
    """Each of them."""
    return lambda segment: np.logical_and.reduce([condition(segment) for condition in inner])


def any_of(inner: Sequence[Condition]) -> Condition:
    """At least one of them."""
    return inner[0] if len(inner) == 1 else lambda segment: np.logical_or.reduce([one(segment) for one in inner])


def _has_keys(keys: list[spans.Span]) -> Condition:
    return lambda segment: marked(segment, (segment.values.rows_at(segment.values.between(*span)) for span in keys))


def _is_range(column: Column, wanted: Any) -> bool:
    """As in {"max": 3}, unless documents have a nested field of that name."""
    if not isinstance(wanted, Mapping) or not wanted.keys() <= BOUNDS:
        return False
    return not any(Column(f"{column.name}.{key}", column.parts).has() for key in wanted)


def _columns(column: Column, wanted: Any) -> Iterator[Column]:
    if isinstance(wanted, Mapping) and not _is_range(column, wanted):
        for key, inner in wanted.items():
            yield from _columns(Column(f"{column.name}.{key}", column.parts), inner)
    elif not any(isinstance(item, Mapping) and not _is_range(column, item) for item in as_list(wanted)):
        yield column


def _resolved(folder: str | os.PathLike[str]) -> list[str]:
    with suppress(ValueError):  # no path has such characters
        return [form(os.path.expanduser(folder)) for form in (os.path.abspath, os.path.realpath)]
    return []


def _words(text: str) -> list[str]:
    if not (found := words(text)):
        raise SightwordError(f"'{text}' has no word to look for. Give some letters or digits.")
    return found


def _a_date(bound: Any) -> Any:
    if bound is not None and DATE not in spans.readings(bound, Column("date", [])):
        raise SightwordError(f"'{bound}' is not a date. Write it as 2021, 2021-05 or 2021-05-03.")
    return bound
