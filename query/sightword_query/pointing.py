"""Where in a document a hit lies."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np
import regex

from sightword_engine.analysis import WORD, stem, terms, units
from sightword_engine.passages import PASSAGE_CHARACTERS, passages
from sightword_engine.store.segment import Segment
from sightword_engine.store.vectors import Vectors
from sightword_query.cues import Cue

SEARCHED_CHARACTERS = 2_000_000

_terms_of = lru_cache(1 << 14)(terms)


def best_passage(segment: Segment, row: int, text: str, cues: Sequence[Cue]) -> str:
    """The stretch of text with the most, and the rarest, of the query's words; or else the nearest in meaning."""
    if len(text) <= PASSAGE_CHARACTERS:
        return text
    wanted = {term for cue in cues for term in cue.terms}
    places: dict[str, list[int]] = {}
    for match in WORD.finditer(text[:SEARCHED_CHARACTERS]) if wanted else ():
        if not wanted.isdisjoint(own := _terms_of(match[0])):
            for term in wanted.intersection(own):
                places.setdefault(term, []).append(match.start())
    if not places:
        return passages(text)[best_vector(segment.passages, row, cues)]
    starts = np.sort(np.concatenate(list(places.values())))
    merits = sum(
        (np.searchsorted(own, starts + PASSAGE_CHARACTERS // 2) > np.searchsorted(own, starts)) * (1 + 1 / len(own))
        for own in places.values()
    )
    first = int(starts[np.argmax(merits)])
    opening = regex.search(r"(?r)(?<=^|[.!?] |\n)", text, pos=0, endpos=first)
    lead_in = max(first - PASSAGE_CHARACTERS // 5, 0)
    start = opening.start() if opening and opening.start() >= lead_in else text.find(" ", lead_in, first) + 1 or first
    stop = start + PASSAGE_CHARACTERS
    return text[start : stop if stop >= len(text) or (space := text.rfind(" ", stop - 40, stop + 1)) < 0 else space]


def highlights(text: str, cues: Sequence[Cue]) -> list[tuple[int, int]]:
    """Where the query's words start and stop in a text."""
    wanted = {term for cue in cues for term in cue.terms}
    return list(dict.fromkeys((unit.start, unit.stop) for unit in units(text) if stem(unit.word) in wanted))


def best_vector(vectors: Vectors, row: int, cues: Sequence[Cue]) -> int:
    """Which of a document's vectors fits the query best."""
    own = vectors.of_document(row)
    return int(np.argmax(sum(own @ cue.plain.direction for cue in cues if cue.plain))) if len(own) > 1 else 0
