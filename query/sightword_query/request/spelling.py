"""The collection's words as they are spelled: wildcards, and did-you-mean."""

import fnmatch
import re
from collections.abc import Sequence

from sightword_engine import wordnet
from sightword_engine.errors import SightwordError
from sightword_engine.store.snapshot import Part
from sightword_engine.text.analysis import STOP_WORDS, fold, stems, term_key, units

MAX_EXPANSIONS = 2000
MIN_LETTERS = 4
TWO_SLIPS = 8  # letters, from which a word may have two
MAX_CORRECTED = 4  # words of a query. More unknown words than this are another language


def expansions(pattern: str, parts: Sequence[Part]) -> list[str]:
    """The words that fit a pattern with `*` and `?`, commonest first."""
    pattern = re.sub(r"^[^\w*?]+|[^\w*?]+$|[\[\]]", "", fold(pattern))
    found = fnmatch.filter(_spellings(parts), pattern)
    if len(found) > MAX_EXPANSIONS:
        raise SightwordError(f"'{pattern}' fits more than {MAX_EXPANSIONS:,} words. Give more of its letters.")
    return _commonest_first(found, parts)


def corrected(text: str, parts: Sequence[Part]) -> str | None:
    """The text with the collection's nearest word for each that neither it nor the dictionary has."""
    lexicon = wordnet.compiled()
    unknown = [
        unit
        for unit in units(text)
        if len(unit.word) >= MIN_LETTERS and unit.word.isalpha() and unit.word not in STOP_WORDS
        if not {text[unit.start - 1 : unit.start], text[unit.stop : unit.stop + 1]} & set("*?:")
        if not _holders(unit.word, parts) and not (lexicon and lexicon.is_ordinary(unit.word))
    ]
    if not 0 < len(unknown) <= MAX_CORRECTED:
        return None
    spellings, result = _spellings(parts), text
    for unit in reversed(unknown):
        if nearest := _nearest(unit.word, spellings, parts):
            result = result[: unit.start] + nearest + result[unit.stop :]
    return None if result == text else result


def _nearest(word: str, spellings: list[str], parts: Sequence[Part]) -> str | None:
    from whoosh.support.levenshtein import damerau_levenshtein

    letters, most = set(word), 1 + (len(word) >= TWO_SLIPS)
    close = [one for one in spellings if abs(len(one) - len(word)) <= most and len(letters ^ set(one)) <= 2 * most]
    for slips in range(1, most + 1):
        if found := _commonest_first([one for one in close if damerau_levenshtein(word, one, slips) <= slips], parts):
            return max(found, key=lambda one: sorted(one) == sorted(word))  # two letters swapped is the likeliest slip
    return None


def _commonest_first(words: list[str], parts: Sequence[Part]) -> list[str]:
    """Without those that only removed documents had."""
    counts = {word: _holders(word, parts) for word in words}
    return sorted(filter(counts.get, counts), key=lambda word: -counts[word])


def _holders(word: str, parts: Sequence[Part]) -> int:
    return sum(
        int(part.live[postings.lookup(term_key(term))[0]].sum())
        for part in parts
        for term in stems(word, part.languages)
        for postings in (part.segment.words, part.segment.names)
    )


def _spellings(parts: Sequence[Part]) -> list[str]:
    return sorted({word for part in parts for word in part.segment.spellings.tobytes().decode().split()})
