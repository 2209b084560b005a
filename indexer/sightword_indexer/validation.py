"""Checking documents that come from a manifest or a program."""

import json
import os
import re
from typing import Any

from sightword_engine.documents import MAX_PICTURES, MAX_TEXT_BYTES, Document
from sightword_engine.errors import UnreadableError
from sightword_engine.store.records import plain

MAX_NESTING = 32


def checked(document: Document, place: str) -> Document:
    """The document in its regular form: text as strings, tags as a list, fields as JSON, paths absolute."""
    if not isinstance(document, Document):
        raise UnreadableError(place, f"not a Document but a {type(document).__name__}")
    id = _text(document.id, "id", place)
    if not id.strip():
        raise UnreadableError(place, "the id is empty; give it one")
    if isinstance(document.images, str | bytes):
        raise UnreadableError(place, "images must be a list; use image for a single picture")
    listed = document.image if isinstance(document.image, list | tuple) else [document.image]
    pictures = [
        os.path.abspath(os.path.expanduser(picture)) if isinstance(picture, str | os.PathLike) else picture
        for picture in [*listed, *document.images]
        if picture is not None
    ]
    if len(pictures) > MAX_PICTURES:
        raise UnreadableError(place, f"more pictures than the limit of {MAX_PICTURES}; split it")
    if document.captions and (isinstance(document.captions, str) or len(document.captions) != len(pictures)):
        raise UnreadableError(place, "captions must be a list with one for each picture")
    return Document(
        id,
        image=pictures[0] if pictures else None,
        images=pictures[1:],
        captions=[_text(caption, "a caption", place) for caption in document.captions],
        title=_text(document.title, "title", place),
        text=_text(document.text, "text", place),
        tags=read_tags(document.tags, place),
        fields=_fields(document.fields, place),
    )


def _text(value: Any, name: str, place: str) -> str:
    if value is None or value != value:  # data frames write NaN for an empty cell
        return ""
    if isinstance(value, list) and name in ("title", "text") and all(isinstance(line, str) for line in value):
        value = "\n".join(value)
    if isinstance(value, bool) or not isinstance(value, str | int | float | os.PathLike):
        raise UnreadableError(place, f"{name} must be text, not a {type(value).__name__}")
    text = str(value).removesuffix(".0") if isinstance(value, float) else str(value)
    if len(text) > MAX_TEXT_BYTES:
        raise UnreadableError(place, f"{name} is longer than the limit of {MAX_TEXT_BYTES:,} characters; split it")
    return text


def split_list(cell: str) -> list[str]:
    """Several values in one cell, with separators between them or as data frames save a list."""
    if cell.startswith("[") and cell.endswith("]"):
        return [item.strip(" '\"") for item in cell[1:-1].split(",")]
    return [item.strip() for item in re.split(r"[,;|]", cell)]


def read_tags(value: Any, place: str) -> list[str]:
    """From a list, or from one cell."""
    listed = value if isinstance(value, list | tuple | set) else split_list(_text(value, "tags", place))
    return [tag for item in listed if (tag := _text(item, "a tag", place).strip())]


def _fields(value: Any, place: str) -> dict[str, Any]:
    try:
        fields: dict[str, Any] = json.loads(json.dumps(dict(value or {}), default=plain), parse_constant=lambda _: None)
    except (TypeError, ValueError, RecursionError) as error:
        raise UnreadableError(place, f"its fields must hold text, numbers, dates or lists ({error})") from error
    level: list[Any] = [fields]
    for _ in range(MAX_NESTING + 1):
        values = (inner for item in level for inner in (item.values() if isinstance(item, dict) else item))
        if not (level := [value for value in values if isinstance(value, dict | list)]):
            return fields
    raise UnreadableError(place, f"its fields are nested deeper than the limit of {MAX_NESTING}; flatten them")
