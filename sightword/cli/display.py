"""Hits, for people and for programs."""

import shlex
import shutil
import sys
import textwrap
from typing import Any, TextIO

from sightword_engine.passages import full_text
from sightword_engine.reporting import printable
from sightword_query.hits import Hit, Hits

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
        "sense": hit.sense,
    }
    return {"id": hit.id, "score": hit.score} | {key: value for key, value in rest.items() if value}


def print_senses(hits: Hits, *, explain: bool, file: TextIO | None = None) -> None:
    """What was made of an ambiguous word. It goes to stderr, so that stdout holds hits alone."""
    lines = [f"The hits have {len(hits.senses)} senses. To choose one, add:"] if hits.senses else []
    lines += [f"  --sense {shlex.quote(sense.name)}  {_brief(sense.gloss)}" for sense in hits.senses]
    for choice in hits.choices:
        lines.append(f"'{choice.word}' is taken as {choice.sense.name}: {_brief(choice.sense.gloss)}")
        if explain:
            lines.append(f"  Probability {choice.sense.probability:.2f}: {choice.reason}.")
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
        text = full_text(document.title, document.text[: 4 * width], document.tags).replace("\n", " · ", 2)
        if line := textwrap.wrap(" ".join(text.split()), width - 2, max_lines=1, placeholder=" …"):
            print(f"       {printable(line[0])}")


def print_paths(hits: list[Hit]) -> None:
    """The picture's file of each hit, or else its id. Only a pipe gets a name exactly as it is."""
    for hit in hits:
        image = hit.document.image
        path = image if isinstance(image, str) else hit.id
        print(printable(path) if sys.stdout.isatty() or "\n" in path else path)
