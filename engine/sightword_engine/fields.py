"""Field values as exact terms, for filters."""

import re
from collections.abc import Iterator, Mapping
from datetime import date
from typing import Any

from sightword_engine.analysis import fold


def field_terms(name: str, value: Any) -> Iterator[str]:
    """A term for each value of a field. Case does not count, and 2021, 2021.0 and "2021" are one value."""
    if isinstance(value, Mapping):
        for key, inner in value.items():
            yield from field_terms(f"{name}.{key}", inner)
    elif isinstance(value, list | tuple | set | frozenset):
        for item in value:
            yield from field_terms(name, item)
    else:
        yield f"{field_marker(name)}={_spelling(value)}"


def field_marker(name: str) -> str:
    """The one spelling of a field's name."""
    return fold(name).strip()


def picture_term(digest: str) -> str:
    """Finds the documents that hold a picture. No field's term is spelled like it."""
    return f"PICTURE {digest}"


def _spelling(value: Any) -> str:
    text = value.isoformat() if isinstance(value, date) else "null" if value is None else str(value)
    text = text.strip().casefold()
    return text.rstrip("0").rstrip(".") if re.fullmatch(r"-?\d+\.\d+", text) else text
