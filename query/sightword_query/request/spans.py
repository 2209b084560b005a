"""The keys of a field that a value or a range stands for."""

import re
from contextlib import suppress
from dataclasses import astuple
from datetime import date
from typing import Any

from sightword_engine.errors import SightwordError
from sightword_engine.text.fields import (
    COMMA,
    DATE,
    DAY_FIRST,
    NUMBER,
    PAST,
    POINT,
    TEXT,
    number_in,
    spelling,
    spelling_in,
    value_keys,
)
from sightword_query.request.columns import Column
from sightword_query.request.query import Range

Span = tuple[bytes, bytes]  # keys from the first up to, but without, the second

YEAR = re.compile(r"\d{4}", re.ASCII)
DECIMAL = re.compile(rb"-?\d+\.\d+")


class BoundError(SightwordError):
    """Bounds that make no range."""


def just(value: Any) -> Span:
    """The value as it is written."""
    return _only(value_keys(value)[0])


def equal_to(value: Any, column: Column) -> list[Span]:
    """The value. A year, a month or a day stands for every date within."""
    key, text = value_keys(value)[0], spelling(value)
    if key.startswith(DATE):
        return [_starting(mark + key[1:]) for mark in column.marks(DATE)]
    if key.startswith(DAY_FIRST):  # a date that can be read two ways matches its own spelling
        return [_starting(key)]
    if key.startswith(TEXT):
        return [_only(key)]
    # Both readings of a date have the same year.
    in_year = [_starting(mark + text.encode()) for mark in (DATE, DAY_FIRST) if YEAR.fullmatch(text)]
    return _equal_numbers(value, column) + in_year


def within(bounds: Range, column: Column) -> list[Span]:
    """A span for each kind of value that all the bounds can be: 2021 is a number, and a date too."""
    each = [None if bound is None else readings(bound, column) for bound in astuple(bounds)]
    spans = []
    for kind in (NUMBER, DATE, TEXT):
        if all(kind in bound for bound in each if bound):
            low, high, above, below = (bound[kind] if bound else None for bound in each)
            first = max(low[0] if low else b"", above[1] if above else b"")
            beyond = min(high[1] if high else PAST * 9, below[0] if below else PAST * 9)
            spans += [(mark + first, mark + max(first, beyond)) for mark in column.marks(kind)]
    if not spans:
        raise BoundError(f"The bounds for '{column.name}' are of different kinds. Give numbers, dates or text.")
    if any(bound and TEXT not in bound for bound in each):
        _check_comparable(column)
    return spans


def readings(bound: Any, column: Column) -> dict[bytes, Span]:
    """For each kind of value that a bound can be, the keys that are equal to it, less their mark."""
    key, text = _settled_key(bound, column), spelling(bound)
    if key.startswith(DAY_FIRST):
        raise SightwordError(f"In the date {text}, the day or the month may come first. Write it as YYYY-MM-DD.")
    if key.startswith(DATE) and not _is_in_calendar(key[1:11].decode()):
        raise BoundError(f"There is no date {text}. Write it as YYYY-MM-DD.")
    if key.startswith(NUMBER):
        return {NUMBER: _starting(key[1:9])} | ({DATE: _starting(text.encode())} if YEAR.fullmatch(text) else {})
    return {key[:1]: _starting(key[1:]) if key.startswith(DATE) else _only(key[1:])}


def _check_comparable(column: Column) -> None:
    """Refuse a field whose figures were all read as text, since a range over it could only be empty."""
    if not any(map(column.has, (NUMBER, POINT, DATE, DAY_FIRST))):
        figures = (key for digit in range(10) for key in column.keys(TEXT + b"%d" % digit))
        if key := next(figures, None):
            raise BoundError(
                f"The field '{column.name}' has no numbers or dates, only text such as '{spelling_in(key)}'. "
                "Write its values as in 12.5 or 2021-05-03, and index again."
            )


def _equal_numbers(value: Any, column: Column) -> list[Span]:
    """However they are written, but for one case: as texts, 1.10 and 1.1 differ, for they may be versions."""
    own, *others = value_keys(value)
    if _key(value, column).startswith(POINT) and (
        column.has(own) or not any(column.has(NUMBER + number_in(key)) for key in (own, others[0]))
    ):
        return [_only(own)]  # it can be read two ways, and stands for its own spelling
    number = number_in(_settled_key(value, column))
    is_in_doubt = column.has(POINT + number) or column.has(COMMA + number)
    marks = column.marks(NUMBER) if is_in_doubt else [NUMBER]
    equal = {key for mark in marks for key in column.keys(mark + number)}
    # A field that has only 12.50 shows that 12.5 is meant as a number.
    if _is_decimal_text(own) and (own in equal or own.endswith(b"0")):
        equal = {key for key in equal if key == own or not _is_decimal_text(key)}
    return list(map(_only, equal))


def _is_decimal_text(key: bytes) -> bool:
    return bool(DECIMAL.fullmatch(key[1:].removeprefix(number_in(key))))


def _key(value: Any, column: Column) -> bytes:
    """A number that can be read two ways is read as the field's numbers are, where they show how."""
    keys = value_keys(value)
    if keys[0].startswith(POINT):
        mark = column.settled(POINT, COMMA) if "," in spelling(value) else column.decimal_mark()
        return next((NUMBER + key[1:] for key in keys if key[:1] == mark), keys[0])
    return keys[0]


def _settled_key(value: Any, column: Column) -> bytes:
    if (key := _key(value, column)).startswith(POINT):
        raise SightwordError(f"In {value}, the mark may part thousands or decimals. Write it as in 1250 or 1.25.")
    return key


def _only(key: bytes) -> Span:
    return key, key + b"\0"


def _starting(start: bytes) -> Span:
    return start, start + PAST


def _is_in_calendar(day_or_month: str) -> bool:
    with suppress(ValueError):
        return bool(date.fromisoformat(f"{day_or_month}-01"[:10]))
    return False
