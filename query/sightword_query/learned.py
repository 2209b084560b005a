"""The `learned`, `dictionary` and `translation` signals: the words of a query that the collection has taught."""

from dataclasses import dataclass

import numpy as np

from sightword_engine.analysis import STOP_WORDS, spelled_words, stem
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
    typed: list[str]
    reliability: float  # how well it was predicted on held-out pictures
    novelty: float  # the part of that which the encoder did not know by itself
    is_own_name: bool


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
            is_own_name = bool(novelty >= OWN_NAME and vocabulary.origins[word] != Origin.CAPTION)
            found.append(TaughtWord(word, vocabulary.spellings.text(word), typed, reliability, novelty, is_own_name))
    return found


def for_the_encoder(text: str, words: list[TaughtWord]) -> str:
    """The text without its taught names, as "Bella on the beach" without "Bella", unless they are all it has."""
    names = {part for word in words if word.is_own_name for part in word.typed}
    if not names:
        return text
    rest = [(word, spelling) for word, spelling in spelled_words(text) if word not in names]
    return " ".join(spelling for _, spelling in rest) if any(word not in STOP_WORDS for word, _ in rest) else text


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
    own = {word for word, _ in spelled_words(segment.record(row).text)}
    inferred = []
    for word in words:
        rows, strengths = segment.predictions.learned.lookup(word.number)
        if np.any(strengths[rows == row] * word.reliability >= INFERRED) and not set(map(stem, word.typed)) <= set(
            map(stem, own)
        ):
            inferred.append(word.spelling)
    return inferred
