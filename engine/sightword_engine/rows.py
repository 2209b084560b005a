"""Files of rows that users write: manifests and queries."""

import json
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from importlib.util import find_spec
from typing import Any

from sightword_engine.errors import UnreadableError
from sightword_engine.files import read_text

MAX_FILE_BYTES = 2 << 30

Row = dict[str, Any]


def read_rows(path: str) -> Iterator[tuple[str, Row | UnreadableError]]:
    """Each row of a JSON Lines file or a JSON list, or what is wrong with it, and where it stands."""
    text = read_text(path, MAX_FILE_BYTES)
    with suppress(ValueError, RecursionError):  # JSON Lines fails here at its second line
        whole = json.loads(text)
        for number, row in enumerate(whole if isinstance(whole, list) else [whole], 1):
            yield _checked(f"{path}, row {number}", row)
        return
    for number, line in enumerate(text.split("\n"), 1):
        if line.strip():
            place = f"{path}, line {number}"
            try:
                yield _checked(place, json.loads(line.strip().lstrip("\ufeff")))
            except (ValueError, RecursionError) as error:
                cause = getattr(error, "msg", "too long or too deeply nested")
                yield place, UnreadableError(place, f"not valid JSON ({cause}); write one JSON object on each line")


def split_row(row: Row, keys: Sequence[str]) -> tuple[Row, Row]:
    """The values under `keys`, in whatever letter case they were typed, and the rest."""
    known, rest = {}, {}
    for key, value in row.items():
        name = key.strip().lower()
        if name in keys and (key == name or name not in row):
            known[name] = value
        else:
            rest[key] = value
    return known, rest


def resolve_path(path: str, folder: str) -> str:
    """A path in a file of rows, which is relative to that file and may have been typed on Windows.

    `package:skimage/data/coffee.png` is a file of an installed Python package, which is not imported.
    """
    if (match := re.fullmatch(r"package:(\w+)/(.+)", path)) and (found := find_spec(match[1])) and found.origin:
        folder, path = os.path.dirname(found.origin), match[2]
    written = os.path.normpath(os.path.join(folder, os.path.expanduser(path)))
    tidy = path.strip().replace("\\", "/")
    return written if tidy == path or os.path.exists(written) else resolve_path(tidy, folder)


def _checked(place: str, row: Any) -> tuple[str, Row | UnreadableError]:
    return place, row if isinstance(row, dict) else UnreadableError(place, 'not a JSON object; write {"id": ...}')
