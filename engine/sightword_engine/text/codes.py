"""Ids, part numbers and barcodes, which are found as typed. `AB-1234/X` is a term beside those of its pieces."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from sightword_engine.text.analysis import stem
from sightword_engine.text.fields import NUMBER, TEXT, value_keys

JOINED = re.compile(r"\b[a-z0-9]++(?:[-_/.][a-z0-9]++)++\b")
CODE = re.compile(r"(?=.*\d)(?=.*[a-z])[-_/.a-z0-9]{3,64}|\d{6,64}|(?:\d-?){9,64}", re.ASCII)
JOINT = re.compile(r"(?<!\d)[-_/.]|[-_/.](?!\d)")  # one between digits is kept: 1-23 is not 12-3


def codes(text: str) -> list[str]:
    """Those of several pieces, in lower case. Any other is a word like the rest."""
    return [code for code in JOINED.findall(text.lower()) if CODE.fullmatch(code)]


def code_term(code: str) -> str:
    """The same for `sku-12`, `sku_12` and `sku12`."""
    return stem(JOINT.sub("", code))


def code_terms(text: str) -> list[str]:
    """Those of its `codes`."""
    return list(map(code_term, codes(text)))


def value_terms(value: Any) -> Iterator[str]:
    """Those of the values, at any depth, that are one code. Words, dates and small numbers are none."""
    if isinstance(value, Mapping | list | tuple | set | frozenset):
        for inner in value.values() if isinstance(value, Mapping) else value:
            yield from value_terms(inner)
    elif isinstance(value, str | int) and CODE.fullmatch(code := str(value).strip().lower()):
        yield from [code_term(code)] * value_keys(code)[0].startswith((TEXT, NUMBER))
