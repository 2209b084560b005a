"""The `learned`, `dictionary` and `translation` signals: the words of a query that the collection has taught."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from sightword_engine import wordnet
from sightword_engine.analysis import STOP_WORDS, Unit, is_unspaced, stem, terms, units
from sightword_engine.arrays import Array
from sightword_engine.models.vocabulary import Origin
from sightword_engine.models.words import WordModels
from sightword_engine.store.postings import Run, values_at
from sightword_engine.store.records import Record
from sightword_engine.store.segment import Segment

OWN_NAME = 0.3  # a tag or name this novel is kept from the encoder, which would only be misled by it
INFERRED = 2.0  # a learned word's strength, times its reliability, from which a hit is said to rest on it
LEAST_SAY = 0.1  # alone, a signal gives even a poor word this much


@dataclass(frozen=True)
class TaughtWord:
    """A word of the vocabulary that a query names."""

    number: int
    spelling: str
    typed: list[Unit]
    reliability: float  # how well it was predicted on held-out pictures
    novelty: float  # the part of that which the encoder did not know by itself
    is_own_name: bool
    is_tag: bool  # tags are more complete than captions, so what they teach is worth more


def taught_words(text: str, models: WordModels | None) -> list[TaughtWord]:
    """Those that the models can predict."""
    if models is None:
        return []
    vocabulary, familiarity = models.vocabulary, models.learned.guess.familiarity
    found = []
    for word, typed in vocabulary.found_in(text).items():
        if models.facts.kept[word]:
            reliability = float(models.facts.reliability[word])
            novelty = reliability * (1 - float(familiarity[word]))
            is_tag = bool(vocabulary.origins[word] == Origin.TAG)
            spelling = vocabulary.spellings.text(word)
            is_own_name = bool(
                novelty >= OWN_NAME and vocabulary.origins[word] != Origin.CAPTION and _may_be_a_name(spelling)
            )
            found.append(TaughtWord(word, spelling, typed, reliability, novelty, is_own_name, is_tag))
    return found


def _may_be_a_name(spelling: str) -> bool:
    lexicon = wordnet.compiled()
    return not (lexicon and spelling.islower() and all(lexicon.is_ordinary(unit.word) for unit in units(spelling)))


def without(text: str, words: list[TaughtWord]) -> str:
    """The text less these words: "Bella on the beach" becomes "on the beach"."""
    cut = {at for word in words for unit in word.typed for at in range(unit.start, unit.stop)}
    return " ".join("".join(" " if at in cut else char for at, char in enumerate(text)).split()) if cut else text


def word_count(text: str) -> float:
    """Of the words that carry meaning. Two characters of an unspaced script count as one."""
    return sum(0.5 if is_unspaced(unit.word) else 1 for unit in units(text) if unit.word not in STOP_WORDS)


def predicted(
    segment: Segment, words: list[TaughtWord], only: str | None, rows: Array, signals: Iterable[str]
) -> dict[str, Array]:
    """For some rows, each signal's strength summed over the words."""
    weights, novelties = (
        np.array(own, "f4")[:, None] for own in (_says(words, only), [word.novelty for word in words])
    )
    columns = {}
    for signal in signals:
        strengths = values_at(_runs(segment, words, signal), rows)
        columns[signal] = (weights * strengths).sum(axis=0)
        if signal == "learned":
            squares = np.square(np.maximum(strengths, 0)) / 4
            columns["learned_squared"] = (weights * squares).sum(axis=0)
            columns["novel"] = (novelties * strengths).sum(axis=0)
            columns["novel_squared"] = (novelties * squares).sum(axis=0)
    return columns


def scored_predictions(segment: Segment, words: list[TaughtWord], only: str | None, signal: str) -> list[Run]:
    """Each word's part of one of those columns."""
    runs = zip(_says(words, only), words, _runs(segment, words, signal), strict=True)
    return [
        (rows, np.multiply(strengths, say + word.novelty * word.is_own_name, dtype="f4"))
        for say, word, (rows, strengths) in runs
    ]


def _says(words: list[TaughtWord], only: str | None) -> list[float]:
    return [max(word.reliability, LEAST_SAY if only else 0) for word in words]


def _runs(segment: Segment, words: list[TaughtWord], signal: str) -> list[Run]:
    postings = getattr(segment.predictions, signal) if segment.predictions else None
    return [postings.lookup(word.number) if postings else (np.empty(0, "u2"), np.empty(0, "f2")) for word in words]


def inferred_words(segment: Segment, row: int, record: Record, words: list[TaughtWord]) -> list[str]:
    """The words that the models see in a document's pictures, though its text does not have them."""
    if not (segment.predictions and words and record.digests):
        return []
    own, learned = set(terms(record.text)), segment.predictions.learned
    unsaid = (word for word in words if not own.issuperset(stem(unit.word) for unit in word.typed))
    return [word.spelling for word in unsaid if learned.value(word.number, row) * word.reliability >= INFERRED]
