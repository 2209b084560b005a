"""A report as one HTML page that needs no other file and no network."""

import os
from collections.abc import Iterable
from html import escape
from pathlib import Path

from sightword.evaluation.report import plots
from sightword.evaluation.report.findings import Failure, Report
from sightword.evaluation.report.tables import Table, figure_tables, shortened
from sightword.render.thumbnails import data_uri, unchanged
from sightword_engine.documents import Document, ImageInput
from sightword_engine.errors import SightwordError
from sightword_engine.io.pictures import PictureData
from sightword_engine.system.reporting import printable
from sightword_engine.text.passages import full_text

OPENING = (
    '<!doctype html>\n<html lang="en">\n<meta charset="utf-8">\n<meta name="generator" content="sightword eval">\n'
)
HEAD = """<meta http-equiv="Content-Security-Policy"
 content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Search quality</title>"""
THUMBNAIL_SIDE = 240


def as_html(report: Report) -> str:
    """The page: plots, tables, and the pictures of the worst queries."""
    systems, measure = report.systems.items(), report.main_measure
    parts = [
        OPENING + HEAD,
        f"<style>\n{Path(__file__).with_name('page.css').read_text()}</style>",
        "<h1>Search quality</h1>",
        *(_element("p", sentence) for sentence in report.summary),
        *(_element("p", note, "note") for note in report.notes),
        '<div class="plots">',
        plots.intervals({name: system.scores[measure] for name, system in systems}, measure),
        plots.success_curves({name: system.best_ranks for name, system in systems}),
        "</div>",
        *map(_table, figure_tables(report)),
        "<h2>Worst queries</h2>" if report.worst else "",
        *(_failure(failure, measure) for failure in report.worst),
        "</html>\n",
    ]
    return "\n".join(parts)


def write_html(report: Report, path: str | os.PathLike[str]) -> None:
    """Write the page to a new file, or over an earlier report."""
    require_free(path)
    try:
        Path(path).write_bytes(as_html(report).encode())
    except OSError as error:
        raise SightwordError(f"Cannot write {path}: {error.strerror}. Name another file.") from error


def require_free(path: str | os.PathLike[str]) -> None:
    """Refuse a path that holds anything but an earlier report, or that has no folder."""
    if not os.path.isdir(folder := os.path.dirname(os.path.abspath(path))):
        raise SightwordError(f"There is no folder {folder}. Make it, or name another file.")
    if os.path.lexists(path) and not _is_report(path):
        raise SightwordError(f"{path} exists, and is not a report of `sightword eval`. Name another file.")


def _is_report(path: str | os.PathLike[str]) -> bool:
    if not (os.path.isfile(path) and os.access(path, os.R_OK)):
        return False
    with open(path, "rb") as file:
        return file.read(len(OPENING)) == OPENING.encode()


def _element(tag: str, text: str, style: str = "") -> str:
    """Every text on the page goes through here."""
    opening = f'{tag} class="{style}"' if style else tag
    return f"<{opening}>{escape(printable(text))}</{tag}>"


def _table(table: Table) -> str:
    rows = ("".join(_element("td" if number else "th", cell) for cell in row) for number, row in enumerate(table.rows))
    body = "".join(f"<tr>{row}</tr>\n" for row in rows)
    footnote = _element("p", table.footnote, "note") if table.footnote else ""
    return f'{_element("h2", table.title)}<div class="scroll"><table>\n{body}</table></div>{footnote}'


def _failure(failure: Failure, measure: str) -> str:
    place = f"first relevant hit at rank {failure.first_relevant:,}" if failure.first_relevant else "no relevant hit"
    sides = [
        _side("Query", (_card(picture, "", "") for picture in failure.pictures)),
        _side("Wanted", (_document_card(one, failure.digests[one.id]) for one in failure.wanted)),
        _side("Found first", (_document_card(one, failure.digests[one.id]) for one in failure.found)),
    ]
    return (
        f"<article>{_element('h3', shortened(failure.text, 300) or 'A picture')}"
        f"{_element('small', f'{failure.id} · {measure} {failure.score:.3f} · {place}')}"
        f'<div class="sides">{"".join(sides)}</div></article>'
    )


def _side(title: str, cards: Iterable[str]) -> str:
    shown = "".join(cards)
    return shown and f'<section>{_element("h4", title)}<div class="cards">{shown}</div></section>'


def _document_card(document: Document, digests: list[str]) -> str:
    name = os.path.basename(document.id) if os.path.isabs(document.id) else document.id
    picture = unchanged(document.image, digests[0]) if digests else None
    return _card(picture, name, full_text(document.title, document.text, document.tags))


def _card(picture: ImageInput | PictureData | None, name: str, text: str) -> str:
    if source := picture is not None and data_uri(picture, THUMBNAIL_SIDE):
        face, caption = f'<img src="{source}" alt="">', _element("div", shortened(text, 80))
    else:
        face, caption = _element("div", shortened(text, 170) or "Nothing to show", "blank"), ""
    return f"<figure>{face}<figcaption>{caption}{_element('small', shortened(name, 60))}</figcaption></figure>"
