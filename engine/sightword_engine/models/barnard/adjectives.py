"""The adjective model (Barnard, section 3): in "red car", the red regions are the car."""

from dataclasses import dataclass

import numpy as np

from sightword_engine.arrays import Array, unit
from sightword_engine.models.barnard.translation import Blobs, Translation, starting_concepts
from sightword_engine.models.tagger.pairs import Pairs
from sightword_engine.models.visual.codebook import NEARBY_CELLS, cluster, nearest
from sightword_engine.models.visual.pictures import Pictures

MAX_CONCEPTS = 250
REGIONS_PER_CONCEPT = 60
LOOK_WEIGHT = 0.25  # beside colour; it serves adjectives such as "furry" and "wooden"
DOUBT = 0.05  # of the prior is spread over all regions, since the adjective model errs too


@dataclass(frozen=True)
class Adjectives:
    """Equation 5 restricted to adjectives, over the colours and the look of regions."""

    words: Array  # the adjectives' numbers in the vocabulary, ascending
    centroids: Array
    translation: Translation

    @classmethod
    def fit(cls, pictures: Pictures, pairs: Pairs) -> "Adjectives":
        """From the pairs of a picture and an adjective."""
        looks = _features(pictures)[pictures.present]
        centroids = cluster(looks, min(MAX_CONCEPTS, len(looks) // REGIONS_PER_CONCEPT + 1))
        blobs, cosines = _blobs(pictures, centroids)
        words, columns = np.unique(pairs.words, return_inverse=True)
        own = Pairs(pairs.pictures, columns, pairs.picture_count, len(words))
        return cls(words, centroids, Translation.fit(blobs, own, starting_concepts(blobs, cosines, len(centroids))))

    def region_prior(self, pictures: Pictures, rows: Array, adjectives: Array) -> Array:
        """Equation 6, P(n|b) ~ P(a|b), for `adjectives[n]` in picture `rows[n]`: (bindings, regions), with mean 1."""
        blobs = _blobs(pictures, self.centroids)[0]
        posteriors = self.translation.concepts.posteriors(blobs.points, blobs.nearby)[rows]
        columns = np.searchsorted(self.words, adjectives)[:, None, None]
        fits = np.vecdot(posteriors, self.translation.table[blobs.nearby[rows], columns].astype("f4")) + 1e-6
        prior: Array = DOUBT + (1 - DOUBT) * fits / fits.mean(axis=1, keepdims=True)
        return prior


def _blobs(pictures: Pictures, centroids: Array) -> tuple[Blobs, Array]:
    looks = _features(pictures)
    nearby, cosines = nearest(looks, centroids, NEARBY_CELLS)
    return Blobs(looks, nearby, pictures.present), cosines


def _features(pictures: Pictures) -> Array:
    return unit(np.concatenate([pictures.colours(), LOOK_WEIGHT * pictures.looks()], axis=-1))
