"""Hits, for people and for programs."""

import shutil
import sys
import textwrap
from typing import Any

from sightword_engine.passages import full_text
from sightword_engine.reporting import printable
from sightword_query.hits import Hit

EXCERPT_CHARACTERS = 200


def hit_row(hit: Hit) -> dict[str, Any]:
    """The JSON form: `id` and `score`, and whatever else the document has. `text` is cut to its opening."""
    document = hit.document
    rest = {
        "image": document.image if isinstance(document.image, str) else None,
        "title": document.title,
        "text": document.text[:EXCERPT_CHARACTERS],
        "tags": document.tags,
        "fields": document.fields,
        "inferred": hit.inferred,
    }
    return {"id": hit.id, "score": hit.score} | {key: value for key, value in rest.items() if value}


def print_hits(hits: list[Hit]) -> None:
    """A line for each hit, and the start of its text below it."""
    width = max(40, shutil.get_terminal_size().columns - 8)
    for hit in hits:
        document = hit.document
        inferred = f"  (inferred: {', '.join(words)})" if (words := hit.inferred) else ""
        print(printable(f"{hit.score:.3f}  {hit.id}{inferred}"))
        text = full_text(document.title, document.text[: 4 * width], document.tags).replace("\n", " · ", 2)
        if line := textwrap.wrap(" ".join(text.split()), width - 2, max_lines=1, placeholder=" …"):
            print(f"       {printable(line[0])}")


def print_paths(hits: list[Hit]) -> None:
    """The picture's file of each hit, or else its id. Only a pipe gets a name exactly as it is."""
    for hit in hits:
        image = hit.document.image
        path = image if isinstance(image, str) else hit.id
        print(printable(path) if sys.stdout.isatty() or "\n" in path else path)
