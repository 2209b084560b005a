"""A contact sheet: hits as one page that needs no other file."""

import re
from collections.abc import Sequence
from html import escape
from pathlib import Path

from sightword.render.rows import place_of
from sightword.render.thumbnails import data_uri, picture_of
from sightword_engine.errors import SightwordError, storage_errors
from sightword_engine.system.parallel import in_parallel
from sightword_engine.system.reporting import printable
from sightword_query.results.explain import Explanation
from sightword_query.results.hits import Hit, Hits
from sightword_query.results.snippets import highlights

SIDE = 400
CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
OPENING = '<!doctype html>\n<meta name="generator" content="Sightword">\n'
HEAD = """<meta charset="utf-8"><meta name="viewport" content="width=device-width">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
<style>
:root { color-scheme: light dark; font: 14px/1.4 system-ui, sans-serif }
body { margin: 1.5rem }
main { display: grid; grid-template-columns: repeat(auto-fill, minmax(220px, 1fr)); gap: 1rem }
figure { margin: 0; border: 1px solid #8884; border-radius: 8px; overflow: hidden; overflow-wrap: anywhere }
img { display: block; width: 100%; height: 190px; object-fit: contain; background: #8882 }
figcaption { padding: .6rem } p { margin: .3rem 0 } small { display: block; opacity: .7 }
</style>"""


def contact_sheet(hits: Hits, explanations: Sequence[Explanation | None], query: str) -> str:
    """The page. It may go to a terminal, so control characters are spelled out."""
    title = escape(query or "Sightword")
    note = "" if hits.matches_well else "<p>Nothing matches well.</p>"
    cards = "\n".join(in_parallel(lambda pair: _card(*pair), zip(hits, explanations, strict=True)))
    page = f"{OPENING}{HEAD}<title>{title}</title><h1>{title}</h1>{note}<main>\n{cards}\n</main>"
    page = CONTROLS.sub(lambda control: printable(control[0]), page.replace("\r\n", "\n"))
    return page.encode(errors="replace").decode()


def save_page(page: str, path: Path) -> None:
    """Over an earlier page of Sightword's, but never over another file."""
    with storage_errors(path):
        if path.is_file() and path.stat().st_size:  # to read a pipe or a terminal would be to wait for ever
            with open(path, "rb") as file:
                if file.read(len(OPENING)) != OPENING.encode():
                    raise SightwordError(f"{path} exists already, and Sightword did not write it. Name a new file.")
        path.write_bytes(page.encode(errors="replace"))


def _card(hit: Hit, why: Explanation | None) -> str:
    title = hit.document.title
    heading, passage = (_marked(text, hit) for text in (title, hit.passage.removeprefix(title).strip()))
    notes = [f"{hit.score:.3f}  {hit.id}", *filter(None, [place_of(hit)])]
    notes += [f"near-duplicates: {len(hit.duplicates)}"] * bool(hit.duplicates)
    small = "".join(f"<small>{escape(note)}</small>" for note in [*notes, *(why.lines() if why else [])])
    picture = f'<img src="{uri}" alt="">' if (uri := data_uri(picture_of(hit), SIDE)) else ""
    return f"<figure>{picture}<figcaption><b>{heading}</b><p>{passage}</p>{small}</figcaption></figure>"


def _marked(text: str, hit: Hit) -> str:
    marked, done = "", 0
    for start, stop in highlights(text, hit.search.wanted):
        marked, done = f"{marked}{escape(text[done:start])}<mark>{escape(text[start:stop])}</mark>", stop
    return marked + escape(text[done:])
