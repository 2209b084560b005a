"""Which documents a query may return."""

import os
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import astuple
from datetime import date
from typing import Any

import numpy as np

from sightword_engine import fields
from sightword_engine.analysis import terms
from sightword_engine.arrays import Array
from sightword_engine.errors import SightwordError
from sightword_engine.fields import DATE, DAY_FIRST, MONTH_FIRST, NUMBER, PAST, SETTLED, TEXT, field_prefix
from sightword_engine.store.generation import Part
from sightword_engine.store.phrases import ANNOTATIONS, OWN_FIELDS
from sightword_engine.store.segment import Segment
from sightword_query.options import KINDS, Options, Range, as_list

Condition = Callable[[Segment], Array]  # whether each row meets it
Span = tuple[bytes, bytes]  # keys from the first up to, but without, the second


def conditions(options: Options, parts: Sequence[Part]) -> list[Condition]:
    """What the filters among `options` ask of a document."""
    found = [has_value(name, value, parts) for name, value in options.where.items()]
    found += [has_value("tags", tag, parts) for tag in options.tags]
    found += [has_words([terms(phrase)], OWN_FIELDS) for phrase in options.phrases]
    found += [has_words([terms(word)], [ANNOTATIONS]) for word in options.annotated]
    if options.folder:
        found.append(in_folders(options.folder, resolve=options.resolve_folders))
    if options.kind:
        found.append(of_kind(options.kind))
    if options.since is not None or options.until is not None:
        found.append(has_value("date", Range(_a_date(options.since), _a_date(options.until)), parts))
    return found


def narrowed(allowed: Sequence[Array], parts: Sequence[Part], wanted: Iterable[Condition]) -> list[Array]:
    """For each segment, those of the `allowed` rows that meet every condition."""
    for condition in wanted:
        allowed = [rows & condition(part.segment) for rows, part in zip(allowed, parts, strict=True)]
    return list(allowed)


def has_value(name: str, wanted: Any, parts: Sequence[Part]) -> Condition:
    """One of the values, or a value within one of the ranges."""
    return _has_keys(_spans(name, wanted, parts))


def has_words(choices: list[list[str]], places: Sequence[str]) -> Condition:
    """The terms of some choice, in a row."""
    if not all(choices):
        return lambda segment: np.ones(len(segment), bool)
    return lambda segment: marked(segment, (rows for place in places for rows in segment.rows_with(choices, place)))


def in_folders(folders: Iterable[str | os.PathLike[str]], *, resolve: bool) -> Condition:
    """In one of these, at any depth. To `resolve` one is to follow its ~, its links and the working folder."""
    forms = os.path.abspath, os.path.realpath
    resolved = (form(os.path.expanduser(folder)) for folder in folders for form in forms)
    spellings = resolved if resolve else map(os.path.normpath, folders)
    return _has_keys([(key, key + PAST) for key in set(map(fields.folder_key, spellings))])


def of_kind(kind: str) -> Condition:
    """One of `KINDS`."""
    return lambda segment: np.logical_or.reduce([segment.kinds == code for code in KINDS[kind]])


def marked(segment: Segment, runs: Iterable[Array]) -> Array:
    """Whether each row is in one of `runs`."""
    marks = np.zeros(len(segment), bool)
    for rows in runs:
        marks[rows] = True
    return marks


def is_known(name: str, parts: Sequence[Part], mark: bytes = b"") -> bool:
    """Whether any document has the field; or, with a `mark`, a value of that kind in it."""
    return any(part.segment.values.starting(field_prefix(name) + mark) for part in parts)


def unknown_fields(parts: Sequence[Part], options: Options) -> list[str]:
    """The fields that `options` name and no document has."""
    names = [name for name, value in options.where.items() if not isinstance(value, Mapping)]
    names += [options.sort.removeprefix("-")] if options.sort else []
    names += ["date"] * (options.since is not None or options.until is not None)
    return [name for name in names if not is_known(name, parts)]


def date_marks(name: str, parts: Sequence[Part]) -> list[bytes]:
    """The marks under which a field's dates are rightly filed."""
    if not is_known(name, parts, DAY_FIRST):
        return [DATE]
    settled = [mark for mark in (DAY_FIRST, MONTH_FIRST) if is_known(name, parts, SETTLED + mark)]
    if len(settled) != 1:
        values = next(part.segment.values for part in parts if is_known(name, [part], DAY_FIRST))
        key = values.keys.blob(values.starting(field_prefix(name) + DAY_FIRST).start)
        year, month, day = key.rpartition(DAY_FIRST)[2][:10].decode().split("-")
        raise SightwordError(
            f"The field '{name}' has dates such as {day}/{month}/{year}, where the day or the month may come first. "
            "Write them as YYYY-MM-DD, and index again."
        )
    return [DATE, *settled]


def _has_keys(spans: list[Span]) -> Condition:
    return lambda segment: marked(segment, (segment.values.rows_at(segment.values.between(*span)) for span in spans))


def _spans(name: str, wanted: Any, parts: Sequence[Part]) -> list[Span]:
    if isinstance(wanted, Mapping):
        return [span for key, inner in wanted.items() for span in _spans(f"{name}.{key}", inner, parts)]
    if ((items := as_list(wanted)) and items[0] is not wanted) or not items:
        return [span for item in items for span in _spans(name, item, parts)]
    prefix = field_prefix(name)
    if isinstance(wanted, Range):
        return [(prefix + first, prefix + beyond) for first, beyond in _range_spans(name, wanted, parts)]
    key = fields.value_keys(fields.spelling(wanted))[0]  # an unsettled date matches its own spelling
    keys = [mark + key[1:] for mark in _settled_marks(name, parts)] if key.startswith(DATE) else [key]
    return [(prefix + key, prefix + key + b"\0") for key in keys]


def _settled_marks(name: str, parts: Sequence[Part]) -> list[bytes]:
    try:
        return date_marks(name, parts)
    except SightwordError:
        return [DATE]


def _range_spans(name: str, wanted: Range, parts: Sequence[Part]) -> list[Span]:
    """A span for each kind of value that all the bounds can be: 2021 is a number, and a date too."""
    bounds = [None if bound is None else _readings(fields.spelling(bound)) for bound in astuple(wanted)]
    spans = []
    for kind in (NUMBER, DATE, TEXT):
        if all(kind in bound for bound in bounds if bound):
            low, high, above, below = (bound[kind] if bound else None for bound in bounds)
            first = max(low[0] if low else b"", above[1] if above else b"")
            beyond = min(high[1] if high else PAST * 9, below[0] if below else PAST * 9)
            marks = date_marks(name, parts) if kind == DATE else [kind]
            spans += [(mark + first, mark + max(first, beyond)) for mark in marks]
    if not spans:
        raise SightwordError(f"The bounds for '{name}' are of different kinds. Give numbers, dates or text.")
    return spans


def _readings(text: str) -> dict[bytes, Span]:
    """For each kind of value that a bound can be, the keys that are equal to it."""
    key = fields.value_keys(text)[0]
    if key.startswith(DAY_FIRST):
        raise SightwordError(f"In the date {text}, the day or the month may come first. Write it as YYYY-MM-DD.")
    if key.startswith(DATE) and not _is_in_calendar(key[1:11].decode()):
        raise SightwordError(f"There is no date {text}. Write it as YYYY-MM-DD.")
    if key.startswith(NUMBER):
        as_year = {DATE: (text.encode(), text.encode() + PAST)} if re.fullmatch(r"\d{4}", text) else {}
        return {NUMBER: (key[1:9], key[1:9] + PAST), **as_year}
    return {key[:1]: (key[1:], key[1:] + (PAST if key.startswith(DATE) else b"\0"))}


def _is_in_calendar(day_or_month: str) -> bool:
    try:
        return bool(date.fromisoformat(f"{day_or_month}-01"[:10]))
    except ValueError:
        return False


def _a_date(bound: Any) -> Any:
    if bound is not None and DATE not in _readings(fields.spelling(bound)):
        raise SightwordError(f"'{bound}' is not a date. Write it as 2021, 2021-05 or 2021-05-03.")
    return bound
