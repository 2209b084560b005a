"""The `learned`, `dictionary` and `translation` signals: the words of a query that the collection has taught."""

from dataclasses import dataclass

import numpy as np

from sightword_engine import wordnet
from sightword_engine.analysis import STOP_WORDS, Unit, is_unspaced, stem, terms, units
from sightword_engine.arrays import Array
from sightword_engine.models.calibration import WORD_SIGNALS
from sightword_engine.models.vocabulary import Origin
from sightword_engine.models.words import WordModels
from sightword_engine.store.segment import Segment

OWN_NAME = 0.3  # a tag or name this novel is kept from the encoder, which would only be misled by it
INFERRED = 2.0  # a learned word's strength, times its reliability, from which a hit is said to rest on it
COLUMNS = (*WORD_SIGNALS, "learned_squared", "novel", "novel_squared")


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
    vocabulary, familiarity = models.vocabulary, models.learned.guess.familiarity()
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


def predicted(segment: Segment, words: list[TaughtWord], only: str | None) -> dict[str, Array]:
    """For each row, each signal's strength summed over the words. Alone, a signal gives even a poor word some say."""
    columns = dict(zip(COLUMNS, np.zeros((len(COLUMNS), len(segment)), "f4"), strict=True))
    for word in words if segment.predictions else ():
        weight = max(word.reliability, 0.1) if only else word.reliability
        for signal in WORD_SIGNALS:
            rows, stored = getattr(segment.predictions, signal).lookup(word.number)
            strengths = stored.astype("f4")
            columns[signal][rows] += weight * strengths
            if signal == "learned":
                squares = np.square(np.maximum(strengths, 0)) / 4
                columns["learned_squared"][rows] += weight * squares
                columns["novel"][rows] += word.novelty * strengths
                columns["novel_squared"][rows] += word.novelty * squares
    return columns


def inferred_words(segment: Segment, row: int, words: list[TaughtWord]) -> list[str]:
    """The words that the models see in a document's pictures, though its text does not have them."""
    if not (segment.predictions and words):
        return []
    own, inferred = set(terms(segment.record(row).text)), []
    for word in words:
        rows, strengths = segment.predictions.learned.lookup(word.number)
        is_seen = np.any(strengths[rows == row] * word.reliability >= INFERRED)
        if is_seen and not own.issuperset(stem(unit.word) for unit in word.typed):
            inferred.append(word.spelling)
    return inferred
