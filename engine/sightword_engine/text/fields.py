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
from numbers import Number
from typing import Any

from sightword_engine.text.analysis import fold

NUMBER, DATE, TEXT = b"#", b"@", b"T"
# A date such as 01/02/2024 is filed under both of its readings. The field's other dates may settle which holds.
DAY_FIRST, MONTH_FIRST, SETTLED = b"<", b">", b"!"
# Likewise a number such as 1,250, by its decimal mark. 1.250 is in no doubt unless the field has decimal commas.
POINT, COMMA, DOUBTFUL = b".", b",", b"?"
# No field's prefix is like these.
RESERVED = FOLDERS, TITLES, KINDS, TYPES = b"FOLDER\0", b"TITLE\0", b"KIND\0", b"TYPE\0"
SAME_TYPES = {"jpeg": "jpg", "tiff": "tif", "heif": "heic", "htm": "html", "markdown": "md"}
PAST = b"\xff"  # sorts after whatever starts with the bytes before it
LONGEST = 200  # bytes of a text, after which a hash stands for the rest

NUMERAL = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?", re.ASCII)
UNIT = r"(?:[a-z]{0,2}\$|[¢-¥\u20a0-\u20bf%])"
# A number as a spreadsheet shows it, with its sign and its currency, or in the brackets that stand for a minus.
SHOWN_NUMBER = re.compile(
    rf"(?P<bracket>\((?!\d+\)))?(?P<sign>[-+\u2212]?)(?:{UNIT}\s?(?P<late_sign>-?))?"
    rf"(?P<digits>[0-9](?:[0-9.,'\u2019\s]*[0-9])?)(?:\s?{UNIT})?(?(bracket)\))"
)
GROUPED = {  # thousands, or India's lakhs
    mark: re.compile(rf"(\d+|[1-9]\d{{0,2}}(?:([{other}'\u2019\s])\d{{3}})(?:\2\d{{3}})*{lakhs})(?:[{own}](\d+))?")
    for mark, own, other, lakhs in ((POINT, ".", ",", r"|[1-9]\d?(?:,\d\d)+,\d{3}"), (COMMA, ",", ".", ""))
}
ISO_DATE = re.compile(r"\d{4}-\d\d(-\d\d([t ]\d\d:.*)?)?", re.ASCII)
MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
DAY = r"\d\d?(st|nd|rd|th|\.)?"
SPELLED_DATE = re.compile(
    rf"(?P<day>\d{{4}}[-/.:]\d\d?[-/.:]\d\d?|\d\d?\.\d\d?\.\d{{4}}|(?P<either>\d\d?(/\d\d?/(\d\d)?|-\d\d?-\d\d)\d\d)"
    rf"|([a-z]+,? )?({DAY}[ -]{MONTH}|{MONTH} {DAY}),?[ -](\d\d)?\d\d)(?P<time>,? \d\d?:\d\d.{{0,20}})?",
    re.ASCII,
)


def field_keys(name: str, value: Any) -> Iterator[bytes]:
    """The keys of a field's values. Case does not count."""
    if isinstance(value, Mapping):
        for key, inner in value.items():
            yield from field_keys(f"{name}.{key}", inner)
    elif isinstance(value, list | tuple | set | frozenset):
        for item in value:
            yield from field_keys(name, item)
    else:
        yield from (field_prefix(name) + key for key in value_keys(value))


@lru_cache(1024)
def field_prefix(name: str) -> bytes:
    """What all keys of a field start with."""
    return _bytes(fold(name).strip()) + b"\0"


def folder_key(folder: str) -> bytes:
    """What the keys of a folder, and of those below it, start with."""
    return FOLDERS + _bytes(os.path.join(folder, ""))


def kind_key(kind: str) -> bytes:
    """Of "photo" or "document"."""
    return KINDS + _bytes(kind)


def type_key(extension: str) -> bytes:
    """Of a type of file, with or without its dot."""
    name = extension.strip().removeprefix(".").lower()
    return TYPES + _bytes(SAME_TYPES.get(name, name)) + b"\0"


def title_key(title: str) -> bytes:
    """Puts a document in the order of titles."""
    return TITLES + TEXT + _shortened(fold(title).strip())


def spelling(value: Any) -> str:
    """The one spelling of a value."""
    text = value.isoformat() if isinstance(value, date) else "null" if value is None else str(value)
    return unicodedata.normalize("NFC", text.strip().casefold())


def value_keys(value: Any) -> tuple[bytes, ...]:
    """The keys of one value, less the field's name. The first is its own, or that of its first reading."""
    text = spelling(value)
    return (NUMBER + _number(text),) if isinstance(value, Number) and NUMERAL.fullmatch(text) else _text_keys(text)


def number_in(key: bytes) -> bytes:
    """Of a number's key: what follows the mark in the keys of all its spellings."""
    return key[1 : key.index(b" ", 9) + 1]


def spelling_in(key: bytes) -> str:
    """Of a value's key: the `spelling` of a text or a number, or a date as YYYY-MM-DD."""
    if key.startswith((NUMBER, POINT, COMMA)):
        digits, _, written = key[9:].partition(b" ")
        return (written or digits).decode(errors="replace")
    return key[1:].decode(errors="replace")


@lru_cache(1 << 14)
def _text_keys(text: str) -> tuple[bytes, ...]:
    if ISO_DATE.fullmatch(text):
        return (DATE + _shortened(text.replace(" ", "t", 1)),)
    return _number_keys(text) or _date_keys(text) or (TEXT + _shortened(text),)


def _number_keys(text: str) -> tuple[bytes, ...]:
    """Its spelling follows the number, so that 1.10 can be told from 1.1."""
    readings = {mark: _number(numeral) + _shortened(text) for mark, numeral in _numerals(text).items()}
    if len(set(readings.values())) == 2:
        return *(mark + key for mark, key in readings.items()), *[DOUBTFUL] * ("," in text)
    if len(readings) == 1:
        ((mark, key),) = readings.items()
        return NUMBER + key, *[SETTLED + mark] * ("." in text or "," in text)
    return (NUMBER + readings[POINT],) if readings else ()


def _numerals(text: str) -> dict[bytes, str]:
    """For each decimal mark with which a text is a number, that number as a program writes it."""
    found = {POINT: text} if NUMERAL.fullmatch(text) else {}
    if shown := SHOWN_NUMBER.fullmatch(text):
        sign = "-" * bool(shown["bracket"] or shown["sign"].strip("+") or shown["late_sign"])
        for mark, pattern in GROUPED.items():
            if match := pattern.fullmatch(shown["digits"]):
                found[mark] = sign + "".join(filter(str.isdigit, match[1])) + f".{match[3] or 0}"
    return found


def _number(numeral: str) -> bytes:
    """A float's bits, arranged to sort as numbers do. Its digits follow, so that 007 is not 7 and long ones differ."""
    number = float(numeral) + 0.0
    (bits,) = struct.unpack(">Q", struct.pack(">d", number))
    digits = numeral.rstrip("0").rstrip(".") if "." in numeral and "e" not in numeral else numeral
    return struct.pack(">Q", bits ^ (2**64 - 1 if number < 0 else 2**63)) + _shortened(digits.lstrip("+")) + b" "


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
