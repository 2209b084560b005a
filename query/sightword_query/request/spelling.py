"""The collection's words as they are spelled: wildcards, and did-you-mean."""

import fnmatch
import math
import re
from collections.abc import Callable, Sequence

from sightword_engine import wordnet
from sightword_engine.encoders.base import Encoder
from sightword_engine.errors import SightwordError
from sightword_engine.store.snapshot import Part
from sightword_engine.text import slips
from sightword_engine.text.analysis import STOP_WORDS, Unit, fold, stems, term_key, units, words
from sightword_engine.text.codes import codes
from sightword_engine.text.languages import function_words

MAX_EXPANSIONS = 2000
MIN_LETTERS = 4
SHORT = 6  # letters. So short a word is one slip from many, so a common word must also sound like it
MAX_CORRECTED = 4  # words of a query. More unknown words than this are another language


def expansions(pattern: str, parts: Sequence[Part]) -> list[str]:
    """The words that fit a pattern with `*` and `?`, commonest first."""
    pattern = re.sub(r"^[^\w*?]+|[^\w*?]+$|[\[\]]", "", fold(pattern))
    found = fnmatch.filter(_spellings(parts), pattern)
    if len(found) > MAX_EXPANSIONS:
        raise SightwordError(f"'{pattern}' fits more than {MAX_EXPANSIONS:,} words. Give more of its letters.")
    return _commonest_first(found, parts)


def corrected(text: str, parts: Sequence[Part], encoder: Callable[[], Encoder]) -> str | None:
    """The text with the likeliest word for each that neither the collection nor the dictionary has."""
    lexicon, every = wordnet.compiled(), units(text)
    skipped = STOP_WORDS.union(*map(words, codes(text)))
    unknown = [
        unit
        for unit in every
        if len(unit.word) >= MIN_LETTERS and unit.word.isalpha() and unit.word not in skipped
        if not {text[unit.start - 1 : unit.start], text[unit.stop : unit.stop + 1]} & set("*?:")
        if not _holders(unit.word, parts) and not (lexicon and lexicon.has(unit.word))
    ]
    if not 0 < len(unknown) <= MAX_CORRECTED:
        return None
    spellings, result, is_english = _spellings(parts), text, not _is_foreign(every, lexicon)
    for unit in reversed(unknown):
        costs = slips.costs(unit.word, spellings)
        found = {word: costs[word] for word in _commonest_first(list(costs), parts)}
        if lexicon and is_english and (typed := text[unit.start : unit.stop]).isascii():
            found |= _common_words(typed, lexicon, getattr(encoder(), "word_rank", lambda _: math.inf))
        if found:  # among equals, the collection's come first
            result = result[: unit.start] + min(found, key=found.__getitem__) + result[unit.stop :]
    return None if result == text else result


def _common_words(typed: str, lexicon: wordnet.WordNet, rank: Callable[[str], float]) -> dict[str, float]:
    """Those that may have been meant, commonest first, with the cost of the slip.

    One that has a capital, or that the tokenizer knows, is a name, new or foreign, unless it lacks a silent letter.
    """
    lemmas = lexicon.words_like(word := fold(typed), 2)
    costs = slips.costs(word, lemmas + [f"{lemma}s" for lemma in lemmas if word[-1] == "s" != lemma[-1]])
    is_in_use, limit = rank(word) < math.inf or not typed.islower(), 1 + (len(word) > SHORT)
    likely = [
        one
        for one, cost in costs.items()
        if (cost == slips.UNHEARD and len(one) > len(word) if is_in_use else cost < limit and len(one) >= MIN_LETTERS)
        if lexicon.is_ordinary(one) and (cost == slips.UNHEARD or lexicon.count(one) or rank(one) < math.inf)
    ]
    return {one: costs[one] for one in sorted(likely, key=lambda one: (rank(one), -lexicon.count(one)))}


def _is_foreign(query: list[Unit], lexicon: wordnet.WordNet | None) -> bool:
    """Whether it has several words, and a function word of another language among them."""
    from whoosh.lang.stopwords import stoplists

    listed = {unit.word for unit in query for language in stoplists if unit.word in function_words(language)}
    return len(query) > 1 and any(
        len(word) < 3 or not (lexicon and lexicon.count(word)) for word in listed - STOP_WORDS
    )


def _commonest_first(spellings: list[str], parts: Sequence[Part]) -> list[str]:
    """Without those that only removed documents had."""
    counts = {word: _holders(word, parts) for word in spellings}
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
