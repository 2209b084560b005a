"""Negation in plain English, which a picture encoder does not read: "a man without a hat" finds it hats."""

import re

from sightword_engine.text.analysis import STOP_WORDS, words

CUE = r"\b(?:(?:but\s+)?without|with\s+no|but\s+no)\s"
SCOPE_END = r"[,.;:!?()]|\s(?:in|on|at|by|near|under|behind|beside|with|without|but|while|that|who)\s|$"
NEGATION = re.compile(rf"{CUE}(.+?)(?={SCOPE_END})", re.IGNORECASE)


def split_negation(text: str) -> tuple[str, list[str]]:
    """What a text asks for, and the things that it asks to be absent. One that only negates is left whole."""
    rest = " ".join(NEGATION.sub(" ", text).split())
    things = (thing.strip() for scope in NEGATION.findall(text) for thing in re.split(r"\s(?:and|n?or)\s", scope))
    absent = [thing for thing in things if set(words(thing)) - STOP_WORDS]
    return (rest, absent) if absent and set(words(rest)) - STOP_WORDS else (text, [])
