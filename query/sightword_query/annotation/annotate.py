"""Words for pictures and for their regions."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from sightword_engine import wordnet
from sightword_engine.arrays import Array, largest
from sightword_engine.encoders.base import PictureEncoding
from sightword_engine.models.tagger.word_models import WordModels
from sightword_engine.models.visual.codebook import Codebook
from sightword_engine.models.visual.pictures import Pictures

# Of two words about as likely, the rarer says more. This only chooses the words; their probabilities are not changed.
RARITY = {None: 0.25, "learned": 0.25, "dictionary": 0.25, "translation": 0.45}


@dataclass(frozen=True)
class Word:
    """A word, and the probability that it fits."""

    word: str
    probability: float


@dataclass(frozen=True)
class Region:
    """A part of a picture. `box` is (left, top, right, bottom), and like `area` it is in fractions of the picture."""

    words: list[Word]
    area: float
    box: tuple[float, float, float, float]
    mask: Array = field(repr=False, compare=False)  # which patches it covers, on a square grid over the picture

    @property
    def place(self) -> str:
        """The box, for people to read."""
        left, top, right, bottom = (f"{edge:.0%}" for edge in self.box)
        return f"across {left}-{right}, down {top}-{bottom}"


def likeliest(spellings: Sequence[str], probabilities: Array, count: int, merits: Array | None = None) -> list[Word]:
    """The `count` words of most merit, likeliest first."""
    chosen = largest(probabilities if merits is None else merits, count)
    chosen = chosen[np.argsort(-probabilities[chosen], kind="stable")]
    return [Word(spellings[word], float(probabilities[word])) for word in chosen if probabilities[word] > 0]


def region_of(encoding: PictureEncoding, number: int, words: list[Word]) -> Region:
    """One of a picture's regions."""
    mask = encoding.patch_map == number
    down, across = (np.flatnonzero(mask.any(axis=axis)) for axis in (1, 0))
    left, top, right, bottom = (float(edge / len(mask)) for edge in (across[0], down[0], across[-1] + 1, down[-1] + 1))
    return Region(words, float(mask.mean()), (left, top, right, bottom), mask)


def regions_of(encoding: PictureEncoding, spellings: Sequence[str], probabilities: Array, count: int) -> list[Region]:
    """Every region with its words, largest first."""
    numbers = largest(encoding.areas, int(np.sum(encoding.areas > 0)))
    return [region_of(encoding, number, likeliest(spellings, probabilities[number], count)) for number in numbers]


class LearnedAnnotator:
    """Annotates in the collection's own words."""

    def __init__(self, models: WordModels, codebook: Codebook) -> None:
        self._models, self._codebook = models, codebook
        self._spellings = models.vocabulary.spellings.texts()

    def words(self, encodings: Sequence[PictureEncoding], count: int, only: str | None) -> list[list[Word]]:
        """For each picture."""
        scores = self._models.scores(Pictures.of(encodings, self._codebook), self._codebook)
        bonus = self._models.vocabulary.counts ** -RARITY[only]
        return [likeliest(self._spellings, row, count, row * bonus) for row in self._models.probabilities(scores, only)]

    def regions(self, encoding: PictureEncoding, count: int, caption: str) -> list[Region]:
        """The words of `caption` get most of the prior, and its adjectives steer their nouns."""
        vocabulary = self._models.vocabulary
        own = [word for piece in caption.replace(",", "\n").split("\n") for word in vocabulary.found_in(piece)]
        bindings = vocabulary.bindings(caption, wordnet.compiled()) if self._models.adjectives else []
        picture = Pictures.of([encoding], self._codebook)
        return regions_of(
            encoding, self._spellings, self._models.region_words(picture, self._codebook, own, bindings), count
        )
