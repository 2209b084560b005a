"""Which region a word names, from how regions look by themselves.

The encoder's idea of a region takes in its surroundings, so the grass beside a cow means "cow"
too. Look does not, and it settles correspondence by the same alternation as the translation
model: share each picture's regions among its words, learn each word from its regions, repeat.
"""

from dataclasses import dataclass

import numpy as np

from sightword_engine.arrays import Array
from sightword_engine.models.tagger.pairs import Pairs
from sightword_engine.models.visual.pictures import Pictures, sparse_rows

ROUNDS = 8
RIDGE = 3
SHARPNESS = 8
OWN_WORDS_PRIOR = 0.9  # Barnard, section 3


@dataclass(frozen=True)
class Correspondence:
    """A linear score for each word."""

    weights: Array  # (look features + 1, words)

    @classmethod
    def fit(cls, pictures: Pictures, pairs: Pairs, region_prior: Array) -> "Correspondence":
        """`region_prior` (pairs, regions) says which regions each word may name."""
        features = _features(pictures) * (np.bincount(pairs.pictures, minlength=len(pictures)) > 0)[:, None, None]
        flat = features.reshape(-1, features.shape[-1])
        solver = np.linalg.inv(flat.T @ flat + RIDGE * np.eye(flat.shape[1])).astype("f4")
        by_picture = sparse_rows(pairs.pictures[:, None], np.ones(len(pairs)), len(pictures)).T
        by_word = sparse_rows(pairs.words[:, None], np.ones(len(pairs)), pairs.word_count).T
        own = features[pairs.pictures].astype("f4")
        weights = np.zeros((pairs.word_count, flat.shape[1]), "f4")
        for _ in range(ROUNDS):
            shares = np.exp(SHARPNESS * np.vecdot(own, weights[pairs.words, None])) * region_prior
            for _ in range(3):  # every word gets some region, and every region is shared out whole
                shares /= np.sqrt(shares.sum(axis=1, keepdims=True))
                shares /= (by_picture @ shares)[pairs.pictures]
            weights = by_word @ np.einsum("pr,prf->pf", shares, own) @ solver
        return cls(weights.T.astype("f4"))

    def likelihoods(self, pictures: Pictures) -> Array:
        """How well each word fits each region, up to a factor: (pictures, regions, words)."""
        likelihoods: Array = np.exp(SHARPNESS * _features(pictures) @ self.weights)
        return likelihoods


def own_words_prior(own: Array) -> Array:
    """Most of the prior goes to the words that a picture has, marked in `own`; the rest to all others."""
    return np.where(own, OWN_WORDS_PRIOR / own.sum(), (1 - OWN_WORDS_PRIOR) / max(np.sum(~own), 1))


def _features(pictures: Pictures) -> Array:
    looks = pictures.looks()
    features: Array = (
        np.concatenate([looks, 0.5 * pictures.colours(), np.ones_like(looks[..., :1])], axis=-1)
        * pictures.present[..., None]
    )
    return features
