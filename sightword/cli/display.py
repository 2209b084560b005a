"""Hits in a terminal."""

import os
import re
import shlex
import shutil
import sys
import textwrap
from bisect import bisect
from collections.abc import Sequence
from pathlib import Path
from typing import TextIO

from sightword.cli import inline
from sightword.render.rows import picture_file, place_of
from sightword.render.thumbnails import picture_of
from sightword_engine.system.reporting import printable
from sightword_query.results.explain import Explanation
from sightword_query.results.hits import Hit, Hits
from sightword_query.results.snippets import highlights

NO_BYTES = re.compile("[\0\ud800-\udc7f\udd00-\udfff]")  # NUL, or half a character that stands for no byte
INDENT = " " * 7
LEAD_IN = 20  # characters of a snippet before its first matching word


def print_hits(
    hits: list[Hit],
    explanations: Sequence[Explanation | None] = (),
    *,
    grouped: bool = False,
    thumbnails: bool | None = None,
    field: str | None = None,
) -> None:
    """A line for each hit, with its value of `field`, and a snippet of its text below it."""
    width, heading = max(40, shutil.get_terminal_size().columns - len(INDENT) - 3), None
    draw = inline.drawer(thumbnails)
    for hit, why in zip(hits, explanations or [None] * len(hits), strict=True):
        if grouped and hit.sense != heading:
            heading = hit.sense
            print(printable(f"== {heading or 'other hits'}"))
        document, name = hit.document, (field or "").removeprefix("-").casefold()
        notes: list[str | None] = [*filter(None, [place_of(hit)])]
        notes += [hit.sense] * bool(hit.sense and not grouped) + [f"looks like {word}" for word in hit.inferred]
        notes += [f"{key} {value}" for key, value in document.fields.items() if key.casefold() == name]
        notes += [f"near-duplicates: {len(hit.duplicates)}"] * bool(hit.duplicates)
        print(printable(f"{hit.score:.3f}  {hit.id}" + "".join(f"  ({note})" for note in notes)))
        if (picture := picture_file(hit)) and document.captions and picture != hit.id:
            print(INDENT + printable(picture))
        if snippet := _snippet(hit, width):
            print(INDENT + snippet)
        for line in why.lines() if why else ():
            print(INDENT + printable(line))
        if draw and (content := picture_of(hit)):
            sys.stdout.write(draw(content, INDENT))


def print_paths(hits: list[Hit], *, null: bool) -> None:
    """Each hit's own file, or else its picture's, once. Only a pipe gets a name exactly as it is."""
    for path in dict.fromkeys(filter(None, (hit.record.file or picture_file(hit) for hit in hits))):
        is_unsafe = sys.stdout.isatty() or NO_BYTES.search(path) or ("\n" in path and not null)
        print(printable(path) if is_unsafe else path, end="\0" if null else "\n")


def write_sheet(hits: Hits, explanations: Sequence[Explanation | None], query: str, path: Path) -> None:
    """A contact sheet, in a file or on stdout."""
    from sightword.render import sheet

    page = sheet.contact_sheet(hits, explanations, query)
    if str(path) == "-":
        print(page)
    else:
        sheet.save_page(page, path)
        print(printable(f"Wrote {path}"), file=sys.stderr)


def print_notes(hits: Hits) -> None:
    """What was left out, and how to get it. Like every note, it goes to stderr."""
    notes = [f"Your query's own picture is left out: {id}. To see it, add --self." for id in hits.examples[:3]]
    if hits.hidden and not hits.matches_well:
        notes.append("Nothing matches well. To see the nearest, add --all.")
    elif hits.hidden:
        notes.append("No more hits match well. To see the weak ones, add --all.")
    elif not hits:
        notes.append("There are no more hits." if hits.matches_well else "Nothing matches.")
    elif not hits.matches_well:
        notes.append("Nothing matches well. These are only the nearest.")
    if suggestion := hits.suggestion:
        notes.append(f"Did you mean: {suggestion}")
    sys.stdout.flush()
    for note in notes:
        print(printable(note), file=sys.stderr)


def print_senses(hits: Hits, *, explain: bool, file: TextIO | None = None) -> None:
    """What was made of an ambiguous word. It goes to stderr, so that stdout holds hits alone."""
    lines = [f"The word has {len(hits.senses)} senses in these hits. To choose one, add:"] if hits.senses else []
    lines += [f"  --sense {shlex.quote(sense.name)}  {_brief(sense.gloss)}" for sense in hits.senses]
    for choice in (choice for choice in hits.choices if choice.passed_over or explain):
        lines.append(f"'{choice.word}' is taken as {choice.sense.name}: {_brief(choice.sense.gloss)}")
        if explain:
            lines.append(
                f"  That is {choice.sense.probability:.0%} likely: {choice.reason}. "
                f"Hits left out for having another sense: {choice.passed_over}."
            )
    if explain and not lines:
        lines.append("No word of the query was narrowed to one sense.")
    for line in lines:
        print(printable(line), file=file or sys.stderr)


def _brief(gloss: str) -> str:
    return textwrap.shorten(gloss, 70, placeholder=" …")


def _snippet(hit: Hit, width: int) -> str:
    """One line. In a terminal, the query's words are bold."""
    title, clauses = hit.document.title, hit.search.wanted
    line_break = " " if hit.record.pages else " · "  # a PDF breaks its lines anywhere
    text = printable(" ".join(hit.passage.removeprefix(title).strip().replace("\n", line_break).split()))
    title, spans = printable(" ".join(title.split())), highlights(text, clauses)
    if spans and len(title) > width // 2:  # it would leave no room for the words that were found
        title = f"{title[: width // 2].rstrip()} …"
    room = width - len(f"{title} · …  …")
    first, last = _densest(text, spans, room - LEAD_IN)
    if last > room and (cut := text.find(" ", max(first - LEAD_IN, 0), first)) > 0:
        text = f"… {text[cut:].lstrip(' ·')}"
    text = " · ".join(filter(None, [title, text]))
    line = "".join(textwrap.wrap(text, width, max_lines=1, placeholder=" …"))
    for start, stop in reversed(highlights(line, clauses)) if sys.stdout.isatty() and not os.getenv("NO_COLOR") else ():
        line = f"{line[:start]}\x1b[1m{line[start:stop]}\x1b[22m{line[stop:]}"
    return line


def _densest(text: str, spans: list[tuple[int, int]], length: int) -> tuple[int, int]:
    """The first stretch of this length with the most different words among `spans`."""

    def within(first: int) -> list[tuple[int, int]]:
        return spans[first : max(first + 1, bisect(spans, spans[first][0] + length, key=lambda span: span[1]))]

    stretches = map(within, range(len(spans)))
    best = max(stretches, key=lambda own: len({text[start:stop].casefold() for start, stop in own}), default=[(0, 0)])
    return best[0][0], best[-1][1]
