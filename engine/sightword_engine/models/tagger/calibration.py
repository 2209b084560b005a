"""From the word models' scores to the probability that a picture deserves a word."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from sightword_engine.arrays import Array, sigmoid

WORD_SIGNALS = ("learned", "dictionary", "translation")
CHOICES = (*WORD_SIGNALS, None)  # each signal alone, or all together
NOISE = 0.02  # scores below this say little
# For a collection too small to calibrate itself, as Corel-5K's training photos gave them. A row for each of
# CHOICES: a weight for each signal's strength, for the learned score, for the log of the word's rate, and a constant.
USUAL_WEIGHTS = np.array(
    [
        [1.8, 0, 0, 2.7, 0, -7.7],
        [0, 2.3, 0, 0, 0, -5.9],
        [0, 0, 2.4, 0, 0, -5.9],
        [1.6, 0.3, 0.2, 1.8, 0, -7.6],
    ],
    "f4",
)


def strength(scores: Array) -> Array:
    """Like a logarithm for clear scores, and straight through the noise around zero."""
    strengths: Array = np.arcsinh(scores / NOISE)
    return strengths


@dataclass(frozen=True)
class Calibration:
    """Logistic regressions that all words share."""

    weights: Array
    log_rates: Array  # of each word

    @classmethod
    def usual(cls, rates: Array) -> "Calibration":
        """The calibration of a collection that has too few examples for its own."""
        return cls(USUAL_WEIGHTS, np.log(rates).astype("f4"))

    @classmethod
    def fit(cls, rates: Array, scores: Mapping[str, Array], truth: Array, words: Array) -> "Calibration":
        """From scores on held-out pictures and the words that those have. Only the columns `words` count."""
        from sklearn.linear_model import LogisticRegression

        usual = cls.usual(rates)
        features = np.stack([feature[:, words].ravel() for feature in usual._features(scores)], axis=1)
        has_word = truth[:, words].ravel()
        # Of the many clear negatives, a tenth stand for all.
        clear = ~has_word & (features[:, : len(WORD_SIGNALS)].max(axis=1) < 1)
        kept = ~clear | (np.arange(len(clear)) % 11 == 0)
        weights = np.zeros_like(USUAL_WEIGHTS)
        for row, only in enumerate(CHOICES):
            used = np.flatnonzero([only in (None, signal) for signal in (*WORD_SIGNALS, "learned")] + [True])
            model = LogisticRegression(solver="newton-cholesky")
            model.fit(features[kept][:, used].astype("f8"), has_word[kept], np.where(clear, 11, 1)[kept])
            weights[row, used], weights[row, -1] = model.coef_[0], model.intercept_[0]
        return cls(weights, usual.log_rates)

    def probabilities(self, scores: Mapping[str, Array], only: str | None = None) -> Array:
        """(pictures, words), from one signal or all."""
        *weights, constant = self.weights[CHOICES.index(only)]
        return sigmoid(
            sum(weight * feature for weight, feature in zip(weights, self._features(scores), strict=True)) + constant
        )

    def _features(self, scores: Mapping[str, Array]) -> list[Array]:
        plain = [scores[signal] for signal in WORD_SIGNALS]
        return [*map(strength, plain), scores["learned"], np.broadcast_to(self.log_rates, plain[0].shape)]
