"""Files of rows that users write for measuring: queries, and gold labels."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from sightword_engine.errors import UnreadableError
from sightword_engine.io.files import read_text
from sightword_engine.io.rows import MAX_FILE_BYTES, read_rows, resolve_path, split_row
from sightword_query.request.query import Query


@dataclass(frozen=True)
class InputRow:
    """One row, whose values are checked as they are taken."""

    place: str
    folder: str
    values: dict[str, Any]

    def error(self, cause: str) -> UnreadableError:
        """What is wrong with it."""
        return UnreadableError(self.place, cause)

    def text(self, key: str) -> str | None:
        """A text or a number, trimmed."""
        value = self.values.get(key)
        if isinstance(value, list | dict | bool):
            raise self.error(f'"{key}" must be text')
        return None if value is None else str(value).strip()

    def pictures(self, key: str = "image") -> list[str]:
        """The files that it names."""
        value = self.values.get(key) or []
        written = value if isinstance(value, list) else [value]
        if not all(isinstance(path, str) for path in written):
            raise self.error(f'"{key}" must be a path')
        paths = [resolve_path(path, self.folder) for path in written]
        if missing := [path for path in paths if not os.path.isfile(path)]:
            raise self.error(f"there is no picture {missing[0]}; paths are relative to this file")
        return paths

    def picture(self, key: str = "image") -> str | None:
        """The one file that it names, if any."""
        if len(paths := self.pictures(key)) > 1:
            raise self.error(f'"{key}" must be one path; give each picture its own row')
        return paths[0] if paths else None

    def subject(self) -> tuple[str | None, str | None]:
        """The picture and the id of what a gold label is about. It has one or both."""
        picture, id = self.picture(), self.text("id") or None
        if not (picture or id):
            raise self.error('a row needs an "image", or the "id" of an indexed picture')
        return picture, id


def input_rows(path: str | os.PathLike[str], keys: Sequence[str], example: str) -> Iterator[InputRow]:
    """Every row of JSON Lines or a table. There must be one."""
    folder, place = os.path.dirname(os.path.abspath(path)), None
    for place, row in read_rows(os.fspath(path), keys):
        if isinstance(row, UnreadableError):
            raise row
        yield InputRow(place, folder, split_row(row, keys)[0])
    if place is None:
        raise UnreadableError(path, f"it has no rows; write one on each line: {example}")


def read_queries(path: str | os.PathLike[str]) -> dict[str, Query]:
    """Queries by id, from rows with `id` and `text`, `image` or both.

    In BEIR's layout, with `_id`, a document of the same id is never a hit, as in BEIR.
    """
    queries: dict[str, Query] = {}
    for row in input_rows(path, ("id", "_id", "text", "image"), '{"id": "1", "text": "a dog"}'):
        id, text, pictures = row.text("id") or row.text("_id"), row.text("text"), row.pictures()
        if not id or (text is None and not pictures):
            raise row.error('a query needs an "id", and "text", "image" or both')
        if id in queries:
            raise row.error(f"the id '{id}' is used twice; give each query its own")
        queries[id] = Query(text, pictures or None, own_id=None if row.text("id") else id)
    return queries


def read_words(path: str | os.PathLike[str]) -> list[str]:
    """A word or a phrase from each line that is not blank."""
    words = [line.strip() for line in read_text(os.fspath(path), MAX_FILE_BYTES).split("\n") if line.strip()]
    if not words:
        raise UnreadableError(path, "it has no words; write one on each line")
    return words
