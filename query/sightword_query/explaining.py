"""Why a document was found."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from sightword_engine.analysis import stem, term_key
from sightword_engine.arrays import softmax, unit
from sightword_engine.encoders.base import MEANING, Encoder, PictureEncoding
from sightword_engine.encoders.siglip.runtime import Siglip
from sightword_engine.models.pictures import Pictures
from sightword_engine.models.words import blobs_of
from sightword_query import fusion
from sightword_query.annotation import Region, region_of
from sightword_query.hits import Context, Hit
from sightword_query.options import Options

COLUMNS = {
    "embedding": ("picture", "picture_raw", "passage", "passage_raw", "copy"),
    "lexical": ("bm25", "bm25_of_best", "text_share", "all_words", "rarest_word", "name_share", "all_names"),
    "lsi": ("lsi", "lsi_raw"),
    "learned": ("learned", "learned_squared", "novel", "novel_squared"),
    "dictionary": ("dictionary",),
    "translation": ("translation",),
}


@dataclass(frozen=True)
class Explanation:
    """`shares` says how much of the evidence for a hit each signal gave, largest first."""

    shares: dict[str, float]
    words: list[str]  # of the query, that the document's text or names have
    learned: list[str]  # of the query, that were seen in its pictures
    sense: str | None
    region: Region | None  # of its best picture, that fits the query best

    def lines(self) -> list[str]:
        """For people to read."""
        shares = ", ".join(f"{signal} {share:.0%}" for signal, share in self.shares.items() if share >= 0.005)
        said = {"signals": shares, "words": ", ".join(self.words), "learned": ", ".join(self.learned)}
        return [
            f"{name}: {text}"
            for name, text in (said | {"sense": self.sense, "region": self.region and self.region.place}).items()
            if text
        ]


def signal_shares(hit: Hit) -> dict[str, float]:
    """What each signal adds to the log-odds of an average document, an expert counting as much as its odds."""
    searcher, cues, only = hit.context.searcher, hit.context.wanted, hit.context.only
    if not cues:
        return {}
    allowed = [np.zeros(len(part.segment), bool) for part in searcher.generation.parts]
    allowed[hit.place[0]][hit.place[1]] = True
    candidates, evidence = searcher.examine(cues, allowed, Options(only=only))
    position = np.flatnonzero((candidates.parts == hit.place[0]) & (candidates.rows == hit.place[1]))
    gains: Counter[str] = Counter()
    for cue, columns in zip(cues, evidence, strict=True):
        own = {name: column[position] if column.ndim else column for name, column in columns.items()}
        experts = [{applies: weights} for applies, weights in searcher.experts(cue, only).items() if own[applies][0]]
        if cue.subject:
            gains["learned"] += cue.weight * (own["subject"][0] - np.median(columns["subject"]))
        elif experts:
            says = softmax(np.concatenate([fusion.log_odds(expert, own) for expert in experts]))
            for signal, names in COLUMNS.items():
                opinions = [fusion.log_odds(_using(expert, names), own)[0] for expert in experts]
                gains[signal] += cue.weight * says @ opinions
    total = sum((+gains).values())
    return {signal: float(gain / total) for signal, gain in (+gains).most_common()}


def matching_words(hit: Hit) -> list[str]:
    """The query's words that a hit has."""
    asked, segment = dict.fromkeys(word for cue in hit.context.wanted for word in cue.words), hit.segment
    return [
        word
        for word in asked
        if any(postings.value(term_key(stem(word)), hit.place[1]) for postings in (segment.words, segment.names))
    ]


def best_region(picture: PictureEncoding, context: Context, encoder: Encoder) -> Region | None:
    """By the encoder's idea of the query, and by where the collection's models see its taught words."""
    models, fits = context.searcher.generation.models, []
    meanings = unit(picture.regions[:, MEANING].astype("f4"))
    for cue in context.wanted:
        if cue.plain and isinstance(encoder, Siglip):
            fits.append(meanings @ unit(encoder.in_region_space(cue.plain.direction)))
        if cue.taught and models.words and models.codebook:
            blobs = blobs_of(Pictures.of([picture], models.codebook), models.codebook)
            fits += [models.words.translation.region_words(blobs)[0, :, word.number] for word in cue.taught]
    if not fits:
        return None
    fit = sum(unit(own - own.mean()) for own in fits)
    return region_of(picture, int(np.where(picture.areas > 0, fit, -np.inf).argmax()), [])


def _using(experts: fusion.Experts, columns: tuple[str, ...]) -> fusion.Experts:
    return {
        applies: {
            name: weight for name, weight in weights.items() if not set(fusion.factors_of(name)).isdisjoint(columns)
        }
        for applies, weights in experts.items()
    }
