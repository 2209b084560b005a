"""The `learned` signal: kernel ridge regression from pictures to words.

Only pictures with text are examples, so an untagged picture is unknown and never a negative.
The kernel is zero between unrelated pictures, so a word that has only positive examples scores
zero far from them. The examples are capped, which makes the cost linear in the collection.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from sightword_engine.arrays import Array
from sightword_engine.models.tagger.appearance import SAME_PICTURE
from sightword_engine.models.tagger.pairs import Pairs

SHARPNESS = 1.5
RIDGE = 0.5
GUESS_WEIGHT = 0.6
MAX_GUESS_SLOPE = 1.5
NAME_DOUBT = 1.25  # pictures that look alike can agree this well with any word by chance; a name must do better
MIN_WORDS_TO_CENTRE = 10


def kernel(cosines: Array) -> Array:
    """An exponential kernel, from 0 at right angles to 1 for the same picture."""
    values: Array = np.expm1(SHARPNESS * cosines) / float(np.expm1(SHARPNESS))
    return values


@dataclass(frozen=True)
class ZeroShotPrior:
    """The encoder's own idea of each word, trusted as far as the examples bear it out."""

    directions: Array  # (dimensions, words): give standard scores over the collection
    offsets: Array
    agreement: Array  # the mean standard score of each word's examples
    log_rates: Array

    @classmethod
    def fit(
        cls, word_vectors: Array, examples: Array, pairs: Pairs, background: Array, rates: Array, is_ordinary: Array
    ) -> "ZeroShotPrior":
        """`rates` says how common each word is. Word vectors are zero for an encoder that reads no text."""
        directions = word_vectors - (word_vectors.mean(axis=0) if len(word_vectors) >= MIN_WORDS_TO_CENTRE else 0)
        cosines = background @ directions.T
        spreads = cosines.std(axis=0) + 1e-4
        directions, offsets = directions.T / spreads, cosines.mean(axis=0) / spreads
        agreement = pairs.mean_by_word((examples @ directions - offsets)[pairs.pictures, pairs.words])
        agreement -= NAME_DOUBT * ~is_ordinary
        usual = np.exp(_slopes(agreement) * (background @ directions - offsets)).mean(axis=0)
        return cls(
            directions.astype("f2"), *(part.astype("f4") for part in (offsets, agreement, np.log(rates / usual)))
        )

    def predict(self, vectors: Array) -> Array:
        """(pictures, words), between 0 and `GUESS_WEIGHT`."""
        scores = vectors.astype("f4") @ self.directions.astype("f4") - self.offsets
        guess: Array = GUESS_WEIGHT / (1 + np.exp(-(_slopes(self.agreement) * scores + self.log_rates).clip(-30, 30)))
        return guess

    @cached_property
    def familiarity(self) -> Array:
        """From 0 for a word that means nothing to the encoder, to 1 for one that it knows."""
        known: Array = ((self.agreement - 0.5) / 1.5).clip(0, 1)
        return known


def _slopes(agreement: Array) -> Array:
    slopes: Array = (agreement - 0.5).clip(0, MAX_GUESS_SLOPE)
    return slopes


@dataclass(frozen=True)
class Predictor:
    """Corrects the zero-shot prior by what the examples show."""

    examples: Array  # (examples, dimensions)
    coefficients: Array  # (examples, words)
    self_influence: Array  # times an example's coefficients: what it adds to its own prediction

    @classmethod
    def fit(cls, points: Array, residuals: Array) -> "Predictor":
        """From the examples' places, and their words less the zero-shot prior."""
        from scipy.linalg import inv

        gram = kernel(points @ points.T)
        gram[np.diag_indices(len(gram))] += RIDGE
        inverse = inv(gram, overwrite_a=True, check_finite=False)
        return cls(points.astype("f2"), (inverse @ residuals).astype("f2"), 1 / np.diag(inverse) - RIDGE)

    @classmethod
    def joined(cls, predictors: list["Predictor"]) -> "Predictor":
        """Several that were fitted apart, so that the examples of one are not negatives for another."""
        parts = ([getattr(one, name) for one in predictors] for name in ("examples", "coefficients", "self_influence"))
        return cls(*map(np.concatenate, parts))

    def predict(self, points: Array) -> Array:
        """(pictures, words). For an example this is the leave-one-out prediction, which owes nothing to its words."""
        cosines = points @ self.examples.astype("f4").T
        weights = kernel(cosines)
        rows, same = np.nonzero(cosines > SAME_PICTURE)
        weights[rows, same] -= self.self_influence[same]
        corrections: Array = weights @ self.coefficients.astype("f4")
        return corrections
