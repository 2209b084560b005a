"""The translation model (Barnard, Yanai, Johnson and Gabbur, section 2.1).

Latent concepts each give regions, through a Gaussian, and words, through a table (equation 1).
"""

from dataclasses import dataclass

import numpy as np

from sightword_engine.arrays import Array, softmax
from sightword_engine.models.barnard.mixture import Mixture
from sightword_engine.models.tagger.pairs import Pairs
from sightword_engine.models.visual.pictures import sparse_rows

ROUNDS = 3
UNSEEN = 0.1  # mass of each concept's table that is left to no word, so that a barely seen concept says little


@dataclass(frozen=True)
class Blobs:
    """The regions of some pictures, as the model sees them."""

    points: Array  # (pictures, regions, features)
    nearby: Array  # (pictures, regions, k): the concepts that each may belong to
    present: Array  # (pictures, regions)


@dataclass(frozen=True)
class Translation:
    """P(b|l) and P(l) in `concepts`; P(w|l) in `table`."""

    concepts: Mixture
    table: Array  # (concepts, words)

    @classmethod
    def fit(cls, blobs: Blobs, pairs: Pairs, concepts: Mixture, region_prior: Array | None = None) -> "Translation":
        """Maximise equation 5 by EM, starting from `concepts`, which have seen no words.

        `region_prior` (pairs, regions) says which regions each word may name: equation 6.
        Every picture's regions, and its words, weigh the same in total, as the exponents of equation 5 ask.
        """
        size = len(concepts.means)
        word_weights = 1 / np.bincount(pairs.pictures)[pairs.pictures]
        region_weights = blobs.present / blobs.present.sum(axis=1, keepdims=True)
        prior = region_weights[pairs.pictures] * (1 if region_prior is None else region_prior)
        cells = blobs.nearby[pairs.pictures] * np.int64(pairs.word_count) + pairs.words[:, None, None]
        by_picture = sparse_rows(pairs.pictures[:, None], np.ones(len(pairs)), len(blobs.points)).T
        table, fitted = np.ones(size * pairs.word_count, "f4"), concepts
        for done in range(ROUNDS):
            of_regions = fitted.posteriors(blobs.points, blobs.nearby)
            of_words = table[cells] * of_regions[pairs.pictures] * prior[..., None].astype("f4") + 1e-20
            of_words *= (word_weights / of_words.sum(axis=(1, 2))).astype("f4")[:, None, None]
            counts = np.bincount(cells.ravel(), of_words.ravel(), len(table)).reshape(size, -1)
            table = (counts / (counts.sum(axis=1, keepdims=True) + UNSEEN)).astype("f4").ravel()
            if done < ROUNDS - 1:
                spoken = (by_picture @ of_words.reshape(len(pairs), -1)).reshape(of_regions.shape)
                weights = (
                    (of_regions * region_weights[..., None] + spoken) * blobs.present.sum(axis=1)[:, None, None] / 2
                )
                fitted = Mixture.fit(blobs.points, blobs.nearby, weights, size)
        return cls(fitted, table.reshape(size, -1).astype("f2"))

    @classmethod
    def over(cls, concepts: Mixture, blobs: Blobs, pairs: Pairs) -> "Translation":
        """A new word table over fixed concepts, for pictures with one word each. Words weigh equally."""
        posteriors = concepts.posteriors(blobs.points, blobs.nearby) * blobs.present[..., None]
        shares = pairs.matrix().toarray() * pairs.counts().min() / pairs.counts()
        counts = sparse_rows(blobs.nearby, posteriors, len(concepts.means)).T @ shares
        return cls(concepts, counts / (counts.sum(axis=1, keepdims=True) + 1))

    def region_words(self, blobs: Blobs) -> Array:
        """P(w|b): (pictures, regions, words)."""
        posteriors = self.concepts.posteriors(blobs.points, blobs.nearby)
        words: Array = np.einsum("prk,prkw->prw", posteriors, self.table[blobs.nearby].astype("f4"))
        return words

    def picture_words(self, blobs: Blobs) -> Array:
        """P(w|B), by equations 2 and 3, which is the mean of P(w|b) (equation 4): (pictures, words)."""
        weights = blobs.present / blobs.present.sum(axis=1, keepdims=True)
        posteriors = self.concepts.posteriors(blobs.points, blobs.nearby) * weights[..., None]
        words: Array = sparse_rows(blobs.nearby, posteriors, len(self.table)) @ self.table.astype("f4")
        return words


def starting_concepts(blobs: Blobs, cosines: Array, size: int) -> Mixture:
    """One concept for each cell of a codebook, given each blob's cosines to its nearby cells."""
    return Mixture.fit(blobs.points, blobs.nearby, softmax(20 * cosines) * blobs.present[..., None], size)
