"""Splitting a table's text into rows of cells."""

import csv
import re
from collections.abc import Iterator

from sightword_engine.io.limits import RaisedLimit

LINE = re.compile(r".*\n|.+")
QUOTED = r' *"(?:[^"]++|"")*+" *(?![^\t\n])'
CELL_START = r"(?<![^\t\n])"
TAB_CELL = re.compile(rf"{CELL_START}(?:({QUOTED})|([^\t\n]*))")
TAB_ROW = re.compile(rf"(?!\Z)(?:(?:{QUOTED}|[^\t\n]*)(?:\t(?:{QUOTED}|[^\t\n]*))*)\n?")
OPENING_QUOTE = re.compile(rf'{CELL_START}(?:{QUOTED}|(?P<stray> *"))')

_any_cell_length = RaisedLimit(csv.field_size_limit, csv.field_size_limit, 2**31 - 1)


def split_cells(text: str, separator: str, header_row: int) -> Iterator[list[str]]:
    """Raises `csv.Error` at a quote that leaves the rest in doubt."""
    return _tab_rows(text, header_row) if separator == "\t" else _csv_rows(text, separator)


def _csv_rows(text: str, separator: str) -> Iterator[list[str]]:
    lines = (line[0] for line in LINE.finditer(text))
    rows = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    while True:
        with _any_cell_length:
            row = next(rows, None)
        if row is None:
            return
        yield row


def _tab_rows(text: str, header_row: int) -> Iterator[list[str]]:
    """Spreadsheets quote cells, and many programs do not, as `"Jaws" is a film` betrays.

    In a file with such a cell, quotes are text, except in a row that only fits the header if they are quotes.
    """
    has_stray_quotes = '"' in text and any(quote["stray"] for quote in OPENING_QUOTE.finditer(text))
    width = 0
    for number, match in enumerate(TAB_ROW.finditer(text), 1):
        row = match[0].removesuffix("\n")
        cells = [bare or quoted.strip()[1:-1].replace('""', '"') for quoted, bare in TAB_CELL.findall(row)]
        width = len(cells) if number == header_row else width
        lines = [line.split("\t") for line in row.split("\n")]
        needs_quotes = len(cells) == width and any(len(line) != width for line in lines if any(line))
        yield from lines if has_stray_quotes and number > header_row and not needs_quotes else [cells]
