"""Field values as keys whose order is that of the values, for filters and for sorting.

A key is a field's name, a NUL, a mark for the kind of value, and the value.
"""

import hashlib
import os
import re
import struct
import unicodedata
from collections.abc import Iterator, Mapping
from datetime import date, datetime
from functools import lru_cache
from typing import Any

from sightword_engine.analysis import fold

NUMBER, DATE, TEXT = b"#", b"@", b"T"
# A date such as 01/02/2024 is filed under both of its readings. The field's other dates may settle which holds.
DAY_FIRST, MONTH_FIRST, SETTLED = b"<", b">", b"!"
PAST = b"\xff"  # sorts after whatever starts with the bytes before it
LONGEST = 200  # bytes of a text, after which a hash stands for the rest

NUMERAL = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?", re.ASCII)
ISO_DATE = re.compile(r"\d{4}-\d\d(-\d\d([t ]\d\d:.*)?)?", re.ASCII)
MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
DAY = r"\d\d?(st|nd|rd|th|\.)?"
SPELLED_DATE = re.compile(
    rf"(?P<day>\d{{4}}[-/.:]\d\d?[-/.:]\d\d?|\d\d?\.\d\d?\.\d{{4}}|(?P<either>\d\d?(/\d\d?/(\d\d)?|-\d\d?-\d\d)\d\d)"
    rf"|([a-z]+,? )?({DAY}[ -]{MONTH}|{MONTH} {DAY}),?[ -](\d\d)?\d\d)(?P<time>,? \d\d?:\d\d.{{0,20}})?",
    re.ASCII,
)


def field_keys(name: str, value: Any) -> Iterator[bytes]:
    """The keys of a field's values. Case does not count, and 2021, 2021.0 and "2021" are one value."""
    if isinstance(value, Mapping):
        for key, inner in value.items():
            yield from field_keys(f"{name}.{key}", inner)
    elif isinstance(value, list | tuple | set | frozenset):
        for item in value:
            yield from field_keys(name, item)
    else:
        yield from (field_prefix(name) + key for key in value_keys(spelling(value)))


@lru_cache(1024)
def field_prefix(name: str) -> bytes:
    """What all keys of a field start with."""
    return _bytes(fold(name).strip()) + b"\0"


def folder_key(folder: str) -> bytes:
    """What the keys of a folder, and of those below it, start with. No field's key is like it."""
    return b"FOLDER\0" + _bytes(os.path.join(folder, ""))


def spelling(value: Any) -> str:
    """The one spelling of a value."""
    text = value.isoformat() if isinstance(value, date) else "null" if value is None else str(value)
    text = unicodedata.normalize("NFC", text.strip().casefold())
    return text.rstrip("0").rstrip(".") if re.fullmatch(r"-?\d+\.\d+", text) else text


@lru_cache(1 << 14)
def value_keys(text: str) -> tuple[bytes, ...]:
    """The keys of one spelled value, less the field's name."""
    if NUMERAL.fullmatch(text):  # its spelling follows, so that 007 is not 7 and long numbers stay apart
        return (number_key(float(text)) + _shortened(text),)
    if ISO_DATE.fullmatch(text):
        return (DATE + _shortened(text.replace(" ", "t", 1)),)
    return _date_keys(text) or (TEXT + _shortened(text),)


def number_key(number: float) -> bytes:
    """A float's bits, arranged to sort as numbers do."""
    (bits,) = struct.unpack(">Q", struct.pack(">d", number + 0.0))
    return NUMBER + struct.pack(">Q", bits ^ (2**64 - 1 if number < 0 else 2**63))


def _date_keys(text: str) -> tuple[bytes, ...]:
    if not (match := SPELLED_DATE.fullmatch(text)):
        return ()
    from dateutil.parser import parse

    def read(day_first: bool) -> datetime:
        day = match["day"].replace(":", "-")
        return parse(day + (match["time"] or ""), dayfirst=day_first and not day[:4].isdigit(), ignoretz=True)

    try:
        readings = read(True), read(False)
    except (ValueError, OverflowError):
        return ()
    first, second = (_bytes(spelling(moment if match["time"] else moment.date())) for moment in readings)
    if not match["either"] or readings[0].day == readings[0].month:
        return (DATE + first,)
    if first != second:
        return DAY_FIRST + first, MONTH_FIRST + second
    return DATE + first, SETTLED + (DAY_FIRST if text.startswith(str(readings[0].day)) else MONTH_FIRST)


def _shortened(text: str) -> bytes:
    data = _bytes(text)
    return data if len(data) <= LONGEST else data[:LONGEST] + hashlib.sha256(data).hexdigest()[:16].encode()


def _bytes(text: str) -> bytes:
    return text.encode(errors="surrogatepass")
