"""Which terms each ranker and each gate may weigh, as the signals declare them."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from sightword_query.fusion.model import GATES, factors_of
from sightword_query.signals import SIGNALS
from sightword_query.signals.base import Terms

ALL, UNREAD = "all", "unread"  # every signal: with a text model, and without one
OF_TEXT_MODEL = {"passage", "passage_raw", "feedback"}
CONTEXT = ["1", "size", "brief"]
# A word that the photos show counts for less in an article, which may merely mention it.
TEXT_GATES = ["articles*article_gate", "brief*articles*in_photos"]
CAPTIONED = ["short*has_both", "brief*short*has_both"]
# Every other weight is kept from going below zero.
SIGNED = {*CONTEXT, "long", "scan", "uncaptioned", "articles*in_photos", "brief*articles*in_photos", *CAPTIONED}
SIGNED |= {term for signal in SIGNALS.values() for term in signal.signed}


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
    picture, text = (
        terms["has_picture"] + ["pages*page_gate"] * gated,
        terms["has_text"] + TEXT_GATES * gated,
    )
    text += ["long"] if kind == "text" else ["uncaptioned", *["articles*in_photos"] * gated]
    page = [
        *terms.get("has_page", ()),
        "scan",
        *(
            term
            for term in text
            if kind == "text"
            and {"short", "caption", "in_photos", "name_share", "all_names"}.isdisjoint(factors_of(term))
        ),
    ]
    rankers = {
        "has_picture": ["unit_share", *CAPTIONED, *picture],
        "has_text": ["unit_share", *CAPTIONED, *text],
        "has_both": [
            term
            for term in (*picture, *text)
            if {"bare", "long", "uncaptioned", "articles", "pages"}.isdisjoint(factors_of(term))
        ],
        "has_page": ["unit_share", *page, *["page_gate"] * gated],
    }
    return {name: list(dict.fromkeys([*CONTEXT, *own])) for name, own in rankers.items()}


def _without(features: set[str], terms: Mapping[str, Sequence[str]]) -> dict[str, list[str]]:
    return {name: [term for term in own if features.isdisjoint(factors_of(term))] for name, own in terms.items()}
