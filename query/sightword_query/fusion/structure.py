"""Which terms each ranker and each gate may weigh, as the signals declare them."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from sightword_query.fusion.model import GATES, factors_of
from sightword_query.signals import SIGNALS
from sightword_query.signals.base import Terms

ALL, UNREAD = "all", "unread"  # every signal: with a text model, and without one
OF_TEXT_MODEL = {"passage", "passage_raw", "feedback"}
CONTEXT = ["1", "size", "brief"]
CAPTIONED = ["short*has_both", "brief*short*has_both"]
# What the rankers weigh of the gates. A word that the photos show counts for less in an article, which may merely
# mention it.
GATED: Terms = {
    "text": {
        "has_picture": ["photos*photo_gate", "pages*page_gate"],
        "has_text": ["long*article_gate", "long*only_in_photos", "brief*long*in_photos"],
        "has_page": ["scan*page_gate", "long*article_gate", "brief*in_photos"],
    },
    "image": {"has_text": ["uncaptioned*article_gate", "uncaptioned*in_photos"], "has_page": ["scan*page_gate"]},
}
LENGTH = {"text": ["long", "brief*long"], "image": ["uncaptioned"]}
# Every other weight is kept from going below zero.
SIGNED = {*CONTEXT, *CAPTIONED, *LENGTH["text"], *LENGTH["image"], "scan"}
SIGNED |= {term for ranker in GATED.values() for own in ranker.values() for term in own if "in_photos" in term}
SIGNED |= {term for signal in SIGNALS.values() for term in signal.signed}
NOT_FOR_CAPTIONS, NOT_FOR_PAGES = {"bare", "long", "uncaptioned"}, {"short", "caption", "name_share", "all_names"}


class Structure(NamedTuple):
    """The terms of a `Model`."""

    rankers: Mapping[str, Sequence[str]]
    gates: Mapping[str, Sequence[str]]


def structures(kind: str) -> dict[str, Structure]:
    """For a "text" or an "image" clause: of all signals together, and of each alone."""
    every = SIGNALS.values()
    gates = {
        gate: ["1", "brief", f"few_{GATES[gate]}", *own]
        for gate, own in _gathered(kind, [one.peaks for one in every]).items()
    }
    together = Structure(_rankers(kind, [one.together for one in every], gated=True), gates)
    alone = {one.name: Structure(_rankers(kind, [one.alone], gated=False), {}) for one in every if kind in one.alone}
    unread = Structure(*(_without(OF_TEXT_MODEL, terms) for terms in together))
    found = {ALL: together, UNREAD: unread, **alone}
    if kind == "image":  # every picture is as brief as any other
        return {name: Structure(*(_without({"brief"}, terms) for terms in own)) for name, own in found.items()}
    return found


def _gathered(kind: str, declared: Iterable[Terms]) -> dict[str, list[str]]:
    terms: dict[str, list[str]] = {}
    for name, own in (pair for signal in declared for pair in signal.get(kind, {}).items()):
        terms.setdefault(name, []).extend(own)
    return terms


def _rankers(kind: str, declared: Iterable[Terms], *, gated: bool) -> dict[str, list[str]]:
    """A picture with its caption, and a page with its passage, are also judged as one."""
    terms = _gathered(kind, declared)
    if "has_text" not in terms:
        return {ranker: [*CONTEXT, *own] for ranker, own in terms.items()}
    picture, text, gates = terms["has_picture"], terms["has_text"] + LENGTH[kind], GATED[kind] if gated else {}
    rankers = {
        "has_picture": ["unit_share", *CAPTIONED, *picture],
        "has_text": ["unit_share", *CAPTIONED, *text],
        **_without(NOT_FOR_CAPTIONS, {"has_both": picture + text}),
        **_without(NOT_FOR_PAGES, {"has_page": ["unit_share", "scan", *terms["has_page"], *text * (kind == "text")]}),
    }
    return {name: list(dict.fromkeys([*CONTEXT, *own, *gates.get(name, ())])) for name, own in rankers.items()}


def _without(features: set[str], terms: Mapping[str, Sequence[str]]) -> dict[str, list[str]]:
    return {name: [term for term in own if features.isdisjoint(factors_of(term))] for name, own in terms.items()}
