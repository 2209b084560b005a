"""Text to terms. One analyser feeds BM25, the learned models and Whoosh."""

import hashlib
import re
import unicodedata
from collections.abc import Callable, Collection, Iterable
from functools import cache, lru_cache
from typing import NamedTuple

import numpy as np
import regex
import Stemmer

from sightword_engine.arrays import Array

# Scripts written without spaces between words, or with particles joined on.
UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}ー\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
WORD = regex.compile(rf"(?V1)([{UNSPACED}]+)|([[\p{{L}}\p{{N}}\p{{M}}]--[{UNSPACED}]]+)(?:['\u2019][sS]\b)?|\p{{So}}")
ASCII_WORD = re.compile(r"([a-z0-9]+)(?:'s\b)?")  # the same for lower-case ASCII, and much quicker
ACCENT = regex.compile(  # but Russian's short i is a letter, and its stemmer needs it
    r"(?!(?<=\u0438)\u0306)[\u0300-\u036f\u0591-\u05c7\u0640\u064b-\u065f\u093c\u00ad\ufe0f]"
)
LETTER_VARIANTS = str.maketrans(
    {"ø": "o", "ł": "l", "đ": "d", "ð": "d", "\u0131": "i", "æ": "ae", "œ": "oe", "\u0649": "\u064a"}
)
NAME_JOINT = regex.compile(r"(?<=\p{Ll})(?=\p{Lu})|(?<=\p{L})(?=\p{N})|(?<=\p{N})(?=\p{L})")
GAP = "|"  # stands between terms that no phrase may join. No word is like it
FUNCTION_WORDS = """
    a about after again all also am an and another any are as at be because been before being between both but by
    could did do does doing during each either for from had has have having he her here hers him his how i if in
    into is it its itself me more most much must my no nor not of on once only onto or other our ours own shall she
    should so some such than that the their theirs them then there these they this those through to too until upon
    very was we were what when where whether which while who whom whose why with would you your yours
"""

STOP_WORDS = frozenset(FUNCTION_WORDS.split())
ENGLISH = "en"


@lru_cache(maxsize=1 << 16)
def stem(word: str, language: str = ENGLISH) -> str:
    """The term of a folded word in a text of some language. One without a stemmer is treated as English.

    Other languages mark their stems, or else "corner", whose German stem is "corn", would find English texts on corn.
    """
    if language != ENGLISH and word[0].isalpha() and (stemmer := _stemmer(language)):
        return f"{language}:{stemmer(word)}"
    return _english_stem(word)


def stems(word: str, languages: Iterable[str]) -> tuple[str, ...]:
    """Its distinct terms in these languages."""
    return tuple(dict.fromkeys(stem(word, language) for language in languages))


@cache
def _stemmer(language: str) -> Callable[[str], str] | None:
    try:
        stemmer: Callable[[str], str] = Stemmer.Stemmer(language, 0).stemWord
    except KeyError:
        return None
    return stemmer


_english_stem: Callable[[str], str] = Stemmer.Stemmer(ENGLISH, 0).stemWord


def fold(text: str) -> str:
    """The text without case or accents."""
    if text.isascii():
        return text.lower()
    bare = ACCENT.sub("", unicodedata.normalize("NFKD", text).casefold())
    return unicodedata.normalize("NFC", bare).translate(LETTER_VARIANTS)


def words(text: str) -> list[str]:
    """Folded words in order. An unspaced script gives each character and each pair of neighbours."""
    if text.isascii():
        return ASCII_WORD.findall(text.lower())
    found: list[str] = []
    for match in WORD.finditer(fold(text)):
        if run := match[1]:
            found += [run[start:stop] for start in range(len(run)) for stop in (start + 1, start + 2)][:-1]
        else:
            found.append(match[2] or match[0])
    return found


class Unit(NamedTuple):
    """A folded word, or one character of an unspaced script, and where it stands in the text."""

    word: str
    start: int
    stop: int


def units(text: str) -> list[Unit]:
    """The text in pieces that do not overlap."""
    if text.isascii():
        return [Unit(match[1], *match.span()) for match in ASCII_WORD.finditer(text.lower())]
    found = []
    for match in WORD.finditer(text):
        if match[1]:
            found += [Unit(fold(text[at]), at, at + 1) for at in range(*match.span())]
        else:
            found += [Unit(word, *match.span()) for word in words(match[0])]
    return found


def is_unspaced(word: str) -> bool:
    """Whether it is in a script that is written without spaces."""
    return bool((match := WORD.match(word)) and match[1])


def spelled_words(text: str) -> list[tuple[str, str]]:
    """Each of `words`, with its spelling in the text."""
    found = []
    for match in WORD.finditer(unicodedata.normalize("NFC", text)):
        folded = words(match[0])
        found += [(word, match[2] or word if len(folded) == 1 else word) for word in folded]
    return found


def terms(text: str, language: str = ENGLISH) -> list[str]:
    """The stem of every word, in order."""
    return [stem(word, language) for word in words(text)]


def apart(runs: Iterable[list[str]]) -> list[str]:
    """Runs of terms, with a `GAP` after each."""
    return [term for run in runs if run for term in (*run, GAP)]


def content_words(text: str, skipped: Collection[str] = STOP_WORDS) -> list[str]:
    """The words that carry meaning, or all words where none does ("The Who")."""
    every = words(text)
    return [word for word in every if word not in skipped] or every


def content_terms(text: str) -> list[str]:
    """Their stems."""
    return [stem(word) for word in content_words(text)]


def name_terms(names: str) -> list[str]:
    """Terms of file and folder names, `apart`: `BellaBeach2021` gives itself, `bella`, `beach` and `2021`."""
    forms = (form for name in re.split(r"[/\\\n]", names) for form in (name, NAME_JOINT.sub(" ", name)))
    return apart(map(terms, dict.fromkeys(forms)))


@lru_cache(maxsize=1 << 16)
def term_key(term: str) -> int:
    """A 64-bit stand-in for a term, so that a vocabulary is a sorted array that needs no loading."""
    digest = hashlib.blake2b(term.encode(errors="surrogatepass"), digest_size=8).digest()
    return int.from_bytes(digest, "little", signed=True)


def term_keys(some_terms: Iterable[str]) -> Array:
    """The key of each term."""
    return np.fromiter(map(term_key, some_terms), "i8")
