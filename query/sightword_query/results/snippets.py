"""Where in a document a hit lies."""

from collections.abc import Sequence

import numpy as np
import regex

from sightword_engine.store.segments.vectors import Vectors
from sightword_engine.text.analysis import stems, units
from sightword_engine.text.passages import Span
from sightword_query.clauses import Clause

SNIPPET_CHARACTERS = 280


def snippet(text: str, clauses: Sequence[Clause]) -> Span:
    """The stretch of a passage with the most, and the rarest, of the query's words; or else its opening."""
    if len(text) <= SNIPPET_CHARACTERS:
        return 0, len(text)
    found: dict[str, list[int]] = {}
    for start, stop in highlights(text, clauses):
        found.setdefault(text[start:stop].casefold(), []).append(start)
    addresses = found or {"": [0]}
    starts = np.sort(np.concatenate(list(addresses.values())))
    merits = sum(
        (np.searchsorted(own, starts + SNIPPET_CHARACTERS // 2) > np.searchsorted(own, starts)) * (1 + 1 / len(own))
        for own in addresses.values()
    )
    first = int(starts[np.argmax(merits)])
    opening = regex.search(r"(?r)(?<=^|[.!?] |\n)", text, pos=0, endpos=first)
    lead_in = max(first - SNIPPET_CHARACTERS // 5, 0)
    start = opening.start() if opening and opening.start() >= lead_in else text.find(" ", lead_in, first) + 1 or first
    stop = start + SNIPPET_CHARACTERS
    return start, min(stop, len(text)) if stop >= len(text) or (
        space := text.rfind(" ", stop - 40, stop + 1)
    ) < 0 else space


def highlights(text: str, clauses: Sequence[Clause]) -> list[tuple[int, int]]:
    """Where the query's words start and stop in a text."""
    wanted = {term for clause in clauses for own in clause.terms for term in own}
    languages = {language for clause in clauses for language in clause.languages}
    found = (unit for unit in units(text) if not wanted.isdisjoint(stems(unit.word, languages)))
    return list(dict.fromkeys((unit.start, unit.stop) for unit in found))


def best_vector(vectors: Vectors, row: int, clauses: Sequence[Clause]) -> int:
    """Which of a document's vectors fits the query best."""
    own = vectors.of_document(row)
    return (
        int(np.argmax(sum(own @ clause.plain.direction for clause in clauses if clause.plain))) if len(own) > 1 else 0
    )
