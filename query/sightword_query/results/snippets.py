"""Where in a document a hit lies."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np
import regex

from sightword_engine.store.segments.segment import Segment
from sightword_engine.store.segments.vectors import Vectors
from sightword_engine.text.analysis import WORD, stem, stems, terms, units
from sightword_engine.text.passages import PASSAGE_CHARACTERS, passages
from sightword_query.clauses import Clause

SEARCHED_CHARACTERS = 2_000_000

_terms_of = lru_cache(1 << 14)(terms)


def best_passage(segment: Segment, row: int, text: str, clauses: Sequence[Clause]) -> str:
    """The stretch of text with the most, and the rarest, of the query's words; or else the nearest in meaning."""
    if len(text) <= PASSAGE_CHARACTERS:
        return text
    language = segment.language(row)
    wanted = {stem(word, language) for clause in clauses for word in clause.words}
    addresses: dict[str, list[int]] = {}
    for match in WORD.finditer(text[:SEARCHED_CHARACTERS]) if wanted else ():
        if not wanted.isdisjoint(own := _terms_of(match[0], language)):
            for term in wanted.intersection(own):
                addresses.setdefault(term, []).append(match.start())
    if not addresses:
        return passages(text)[best_vector(segment.passages, row, clauses)]
    starts = np.sort(np.concatenate(list(addresses.values())))
    merits = sum(
        (np.searchsorted(own, starts + PASSAGE_CHARACTERS // 2) > np.searchsorted(own, starts)) * (1 + 1 / len(own))
        for own in addresses.values()
    )
    first = int(starts[np.argmax(merits)])
    opening = regex.search(r"(?r)(?<=^|[.!?] |\n)", text, pos=0, endpos=first)
    lead_in = max(first - PASSAGE_CHARACTERS // 5, 0)
    start = opening.start() if opening and opening.start() >= lead_in else text.find(" ", lead_in, first) + 1 or first
    stop = start + PASSAGE_CHARACTERS
    return text[start : stop if stop >= len(text) or (space := text.rfind(" ", stop - 40, stop + 1)) < 0 else space]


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
