"""Binding adjectives to their nouns: "a small red car" gives (small, car) and (red, car)."""

import re
from functools import cache
from typing import Any

from sightword_engine.text.analysis import STOP_WORDS, fold
from sightword_engine.wordnet import WordNet

GRAMMAR = "PHRASE: {<a>(<and>?<a>)*<n>+}"


def bindings(text: str, wordnet: WordNet) -> list[tuple[str, str]]:
    """Each adjective with the last noun of its phrase. Parts of speech come from WordNet's counts."""
    tagged = [(token, _tag(token, wordnet)) for token in re.findall(r"\w+|[^\w\s-]", fold(text))]
    for position in range(len(tagged) - 1):
        (token, tag), (following, next_tag) = tagged[position : position + 2]
        if tag == "n" and next_tag in ("n", "and") and _is_colour(token, wordnet):  # "an orange ball"
            tagged[position] = token, (tag := "a")
        if tag == "a" and next_tag == "v" and following in wordnet.base_forms(following, "n"):  # "a red dress"
            tagged[position + 1] = following, "n"
    if not any(tag == "a" for _, tag in tagged):
        return []
    phrases = [phrase.leaves() for phrase in _parser().parse(tagged).subtrees(lambda tree: tree.label() == "PHRASE")]
    return [(token, phrase[-1][0]) for phrase in phrases for token, tag in phrase if tag == "a"]


def _tag(token: str, wordnet: WordNet) -> str:
    if token in ("and", ","):
        return "and"
    return "other" if token in STOP_WORDS or not token.isalpha() else wordnet.part_of_speech(token)


def _is_colour(token: str, wordnet: WordNet) -> bool:
    is_adjective = token in wordnet.base_forms(token, "a")
    return is_adjective and any(
        sense.category == "attribute" and "color" in sense.gloss + sense.parent for sense, _ in wordnet.senses(token)
    )


@cache
def _parser() -> Any:
    from nltk import RegexpParser

    return RegexpParser(GRAMMAR)
