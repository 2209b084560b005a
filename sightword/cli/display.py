"""Hits, for people and for programs."""

import os
import re
import shlex
import shutil
import sys
import textwrap
from typing import Any, TextIO

from sightword_engine.reporting import printable
from sightword_query.hits import Hit, Hits

UNPIPEABLE = re.compile("[\n\ud800-\udc7f\udd00-\udfff]")  # a line end, or half a character that stands for no byte


def hit_row(hit: Hit) -> dict[str, Any]:
    """The JSON form: `id` and `score`, and whatever else the document has."""
    document = hit.document
    rest = {
        "image": _picture_file(hit),
        "title": document.title,
        "passage": hit.passage,
        "tags": document.tags,
        "fields": document.fields,
        "inferred": hit.inferred,
        "sense": hit.sense,
    }
    return {"id": hit.id, "score": hit.score} | {key: value for key, value in rest.items() if value}


def print_senses(hits: Hits, *, explain: bool, file: TextIO | None = None) -> None:
    """What was made of an ambiguous word. It goes to stderr, so that stdout holds hits alone."""
    lines = [f"The hits have {len(hits.senses)} senses. To choose one, add:"] if hits.senses else []
    lines += [f"  --sense {shlex.quote(sense.name)}  {_brief(sense.gloss)}" for sense in hits.senses]
    for choice in (choice for choice in hits.choices if choice.passed_over or explain):
        lines.append(f"'{choice.word}' is taken as {choice.sense.name}: {_brief(choice.sense.gloss)}")
        if explain:
            lines.append(
                f"  Probability {choice.sense.probability:.2f}: {choice.reason}. Hits left out: {choice.passed_over}."
            )
    if explain and not lines:
        lines.append("No sense was chosen: nothing in the query settles one, and the hits do not split.")
    for line in lines:
        print(printable(line), file=file or sys.stderr)


def _brief(gloss: str) -> str:
    return textwrap.shorten(gloss, 70, placeholder=" …")


def print_hits(hits: list[Hit], *, grouped: bool = False) -> None:
    """A line for each hit, and the start of its text below it."""
    width, heading = max(40, shutil.get_terminal_size().columns - 8), None
    for hit in hits:
        if grouped and hit.sense != heading:
            heading = hit.sense
            print(printable(f"== {heading or 'other hits'}"))
        document = hit.document
        notes = [hit.sense] * bool(hit.sense and not grouped) + [f"inferred: {word}" for word in hit.inferred]
        print(printable(f"{hit.score:.3f}  {hit.id}" + "".join(f"  ({note})" for note in notes)))
        if (picture := _picture_file(hit)) and document.captions and picture != hit.id:
            print(printable(f"       {picture}"))
        passage = hit.passage
        text = (passage if passage.startswith(document.title) else f"{document.title}\n{passage}").replace("\n", " · ")
        if line := textwrap.wrap(" ".join(text.split()), width - 2, max_lines=1, placeholder=" …"):
            print(f"       {printable(line[0])}")


def print_paths(hits: list[Hit]) -> None:
    """Each hit's file; for a manifest's row its picture, or else its id. Only a pipe gets a name exactly as it is."""
    for hit in hits:
        path = hit.id if os.path.isabs(hit.id) else _picture_file(hit) or hit.id
        print(printable(path) if sys.stdout.isatty() or UNPIPEABLE.search(path) else path)


def _picture_file(hit: Hit) -> str | None:
    return picture if isinstance(picture := hit.picture, str) else None
