"""Why a document was found."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from sightword_engine.arrays import Array, softmax, unit
from sightword_query.annotation.annotate import Region, region_of
from sightword_query.clauses import Features, Rankers
from sightword_query.fusion.model import factors_of, log_odds
from sightword_query.resources import Resources
from sightword_query.results.hits import Hit
from sightword_query.signals.base import Signal

Gain = tuple[str, float]  # a signal, and what it adds to the log-odds of an average document


@dataclass(frozen=True)
class Explanation:
    """`shares` says how much of the evidence for a hit each signal gave, largest first."""

    shares: dict[str, float]
    words: list[str]  # of the query, that the document's text or names have
    learned: list[str]  # of the query, that were seen in its pictures
    sense: str | None
    region: Region | None  # of its best picture, that fits the query best

    @classmethod
    def of(cls, hit: Hit, signals: list[Signal], gains: list[Gain], resources: Resources) -> "Explanation":
        """From the signals of all the query's clauses."""
        totals = {name: sum(gain for own, gain in gains if own == name) for name, _ in gains}
        useful = sorted((name for name in totals if totals[name] > 0), key=lambda name: -totals[name])
        shares = {name: float(totals[name] / sum(map(totals.__getitem__, useful))) for name in useful}
        words = dict.fromkeys(word for signal in signals for word in signal.matching_words(hit.segment, hit.address[1]))
        region = None
        if (number := hit.picture_number) is not None:
            with resources.encodings() as stored:
                picture = stored.picture(hit.record.digests[number])
            models, encoder = hit.search.snapshot.models, resources.encoder(single_threaded=False)
            if fits := [fit for signal in signals for fit in signal.region_scores(picture, models, encoder)]:
                total = sum(unit(fit - fit.mean()) for fit in fits)
                region = region_of(picture, int(np.where(picture.areas > 0, total, -np.inf).argmax()), [])
        return cls(shares, list(words), hit.inferred, hit.sense, region)

    def lines(self) -> list[str]:
        """For people to read."""
        shares = ", ".join(f"{signal} {share:.0%}" for signal, share in self.shares.items() if share >= 0.005)
        said = {"signals": shares, "words": ", ".join(self.words), "learned": ", ".join(self.learned)}
        return [
            f"{name}: {text}"
            for name, text in (said | {"sense": self.sense, "region": self.region and self.region.place}).items()
            if text
        ]


def gains(signals: list[Signal], rankers: Rankers, features: Features, position: Array) -> list[Gain]:
    """Of one clause's signals, for the candidate at `position`. A ranker counts as much as its odds."""
    clause, own = signals[0].clause, {name: one[position] if one.ndim else one for name, one in features.items()}
    if clause.subject:
        return [(signals[0].name, clause.weight * (own["subject"][0] - np.median(features["subject"])))]
    if not (applying := [{applies: weights} for applies, weights in rankers.items() if own[applies][0]]):
        return []
    says = clause.weight * softmax(np.concatenate([log_odds(ranker, own) for ranker in applying]))
    return [
        (one.name, says @ [log_odds(_using(ranker, one.features), own)[0] for ranker in applying]) for one in signals
    ]


def _using(rankers: Rankers, features: Sequence[str]) -> Rankers:
    return {
        applies: {term: weight for term, weight in weights.items() if not set(factors_of(term)).isdisjoint(features)}
        for applies, weights in rankers.items()
    }
