"""Which terms each ranker may weigh, as the signals declare them."""

from collections.abc import Iterable, Sequence

from sightword_query.clauses import Rankers
from sightword_query.signals import SIGNALS
from sightword_query.signals.base import Terms

CONTEXT = ["1", "size", "brief"]
# Every other weight is kept from going below zero.
SIGNED = {*CONTEXT, "has_both", "long", *(term for signal in SIGNALS.values() for term in signal.signed)}


def structures(kind: str) -> dict[str, dict[str, list[str]]]:
    """For a "text" or an "image" clause: the terms of each ranker, for "all" signals together and for each alone."""
    alone = {name: _rankers(kind, [signal.alone]) for name, signal in SIGNALS.items() if kind in signal.alone}
    return {"all": _rankers(kind, [signal.together for signal in SIGNALS.values()]), **alone}


def _rankers(kind: str, declared: Iterable[Terms]) -> dict[str, list[str]]:
    """Beside a ranker for pictures and one for text, there is one for both together."""
    terms: dict[str, Sequence[str]] = {}
    for ranker, own in (pair for signal in declared for pair in signal.get(kind, {}).items()):
        terms[ranker] = [*terms.get(ranker, ()), *own]
    if "has_text" not in terms:
        return {ranker: [*CONTEXT, *own] for ranker, own in terms.items()}
    picture, text = terms["has_picture"], terms["has_text"]
    return {
        "has_picture": [*CONTEXT, *["has_both"] * (kind == "text"), *picture],
        "has_text": [*CONTEXT, "has_both", "long", *text],
        "has_both": list(
            dict.fromkeys([*CONTEXT, "long", *(term for term in (*picture, *text) if "bare" not in term)])
        ),
    }


def muted_for_names(rankers: Rankers) -> Rankers:
    """From the handful of pictures that a name has, the visual terms add only noise. This cancels their weights."""
    return {
        applies: {**weights, **{f"only_names*{name}": -weight for name, weight in weights.items() if "bare" in name}}
        for applies, weights in rankers.items()
    }
