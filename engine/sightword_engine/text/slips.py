"""How likely one word is to be typed for another."""

import re
from collections.abc import Iterable

TWO_SLIPS = 8  # letters, from which a word may have two
UNHEARD = 0.25  # the cost of spelling a word as it sounds
VOWELS = "aeiouy"
SILENT = re.compile(r"(.)(?=\1)|e+$")


def costs(typed: str, words: Iterable[str]) -> dict[str, float]:
    """The edit distance of each word that may have been meant; less if it sounds alike, or letters are swapped."""
    from whoosh.lang.dmetaphone import double_metaphone
    from whoosh.support.levenshtein import damerau_levenshtein

    letters, most, found = set(typed), 1 + (len(typed) >= TWO_SLIPS), {}
    heard, sound = _as_heard(typed), double_metaphone(typed)[0]
    for word in (
        word for word in words if abs(len(word) - len(typed)) <= 2 and len(letters ^ set(word)) <= 2 * most + 1
    ):
        if _as_heard(word) == heard:
            found[word] = UNHEARD
        elif len(letters ^ set(word)) <= 2 * most and (edits := damerau_levenshtein(typed, word, most)) <= most:
            ends_alike = (word[-1] in VOWELS) == (typed[-1] in VOWELS)  # which Metaphone does not hear
            sounds_alike = ends_alike and double_metaphone(word)[0] == sound != ""
            found[word] = edits - (0.6 if sorted(word) == sorted(typed) else 0.5 * sounds_alike)
    return found


def _as_heard(word: str) -> str:
    """Without doubled letters and a final e, and with f for ph."""
    return SILENT.sub("", word).replace("ph", "f")
