"""Files of rows that users write: manifests and queries, as JSON Lines, JSON, CSV or TSV."""

import csv
import io
import json
import os
import re
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from importlib.util import find_spec
from itertools import islice
from typing import Any

from sightword_engine.errors import UnreadableError
from sightword_engine.io.cells import split_cells
from sightword_engine.io.files import extension, read_text

MAX_FILE_BYTES = 1 << 30
HEADER_WITHIN = 30  # rows of a table
TABLES = (".csv", ".tsv")
SEPARATORS = ",;\t|"

Row = dict[str, Any]
Rows = Iterator[tuple[str, Row | UnreadableError]]


def read_rows(path: str, expected: Collection[str]) -> Rows:
    """Each row, or what is wrong with it, and where it stands. A table's header has an `expected` name."""
    text = read_text(path, MAX_FILE_BYTES)
    return _table_rows(text, path, expected) if extension(path) in TABLES else _json_rows(text, path)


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
    if match := re.fullmatch(r"package:(\w+)/(.+)", path):
        with suppress(ValueError):
            if (found := find_spec(match[1])) and found.origin:
                folder, path = os.path.dirname(found.origin), match[2]
    written = os.path.normpath(os.path.join(folder, os.path.expanduser(path)))
    tidy = path.strip().replace("\\", "/")
    return written if tidy == path or os.path.exists(written) else resolve_path(tidy, folder)


def _json_rows(text: str, path: str) -> Rows:
    def checked(place: str, row: Any) -> tuple[str, Row | UnreadableError]:
        return place, row if isinstance(row, dict) else UnreadableError(place, 'not a JSON object; write {"id": ...}')

    with suppress(ValueError, RecursionError):  # JSON Lines fails here at its second line
        whole = json.loads(text)
        for number, row in enumerate(whole if isinstance(whole, list) else [whole], 1):
            yield checked(f"{path}, row {number}", row)
        return
    for number, line in enumerate(text.split("\n"), 1):
        if line.strip():
            place = f"{path}, line {number}"
            try:
                yield checked(place, json.loads(line.strip().lstrip("\ufeff")))
            except (ValueError, RecursionError) as error:
                cause = getattr(error, "msg", "too long or too deeply nested")
                yield place, UnreadableError(place, f"not valid JSON ({cause}); write one JSON object on each line")


def _table_rows(text: str, path: str, expected: Collection[str]) -> Rows:
    """Rows are numbered as a spreadsheet shows them. Cells are trimmed, and an empty one is as good as absent."""
    separator, header_row = _find_header(text, path, expected)
    header: list[str] = []
    number = 0
    try:
        for number, raw in enumerate(split_cells(text, separator, header_row), 1):
            cells, place = [cell.strip() for cell in raw], f"{path}, row {number}"
            if number == header_row:
                header = cells
                if twice := [
                    name for name in header if name and [one.lower() for one in header].count(name.lower()) > 1
                ]:
                    raise UnreadableError(place, f"two columns are named '{twice[0]}'; rename one")
            elif not header or not any(cells) or cells == header:
                continue
            elif any(cells[len(header) :]):
                yield (
                    place,
                    UnreadableError(
                        place, f"more cells than the header has; put quotes around text with a '{separator}'"
                    ),
                )
            else:
                filled = zip(header, cells + [""] * len(header), strict=False)
                yield place, {name: cell for name, cell in filled if name and (cell or name.lower() in expected)}
    except csv.Error as error:
        raise UnreadableError(f"{path}, near row {number + 1}", f"{error}; check the quotes") from error


def _find_header(text: str, path: str, expected: Collection[str]) -> tuple[str, int]:
    """The separator, and the first row that has an expected name and is about as full as the table. A title is not."""
    found = []
    for separator in SEPARATORS:
        rows: list[list[str]] = []
        with suppress(csv.Error):
            rows.extend(
                islice(
                    csv.reader(io.StringIO(text[: 1 << 20]), delimiter=separator, skipinitialspace=True), HEADER_WITHIN
                )
            )
        filled = [[cell.strip().lower() for cell in row if cell.strip()] for row in rows]
        widest = max(map(len, filled), default=0)
        for number, names in enumerate(filled, 1):
            if (known := len(set(names).intersection(expected))) and len(names) > widest / 2:
                found.append((known, len(names), -SEPARATORS.index(separator), separator, number))
                break
    if not found:
        advice = "add a header row" + (", or name the columns with --column text=NAME" if "title" in expected else "")
        raise UnreadableError(path, f"no column is named {', '.join(sorted(expected))}; {advice}")
    return max(found)[3:]
