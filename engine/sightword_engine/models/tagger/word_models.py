"""What a collection has taught: its vocabulary, and the models that predict each word from a picture."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from sightword_engine.arrays import Array
from sightword_engine.models.barnard.adjectives import Adjectives
from sightword_engine.models.barnard.translation import Blobs, Translation
from sightword_engine.models.tagger.appearance import Appearance
from sightword_engine.models.tagger.calibration import Calibration
from sightword_engine.models.tagger.correspondence import Correspondence, own_words_prior
from sightword_engine.models.tagger.predictor import Predictor, ZeroShotPrior
from sightword_engine.models.tagger.vocabulary import Vocabulary
from sightword_engine.models.visual.codebook import Codebook
from sightword_engine.models.visual.pictures import Pictures, sparse_rows
from sightword_engine.models.westerveld.dictionary import Dictionary

# Barnard found an adjective often more reliable than its noun's own model, which is raised to this power.
NOUN_WEIGHT = 0.2
PRESENT = 0.3  # the probability from which a picture is taken to show a word


def blobs_of(pictures: Pictures, codebook: Codebook) -> Blobs:
    """Regions for the translation model, whose concepts start from the codebook's cells."""
    return Blobs(codebook.points(pictures.regions), pictures.cells, pictures.present)


@dataclass(frozen=True)
class Learned:
    """The parts of the `learned` signal."""

    appearance: Appearance
    zero_shot: ZeroShotPrior
    predictor: Predictor
    usual_weight: Array

    def picture_words(self, pictures: Pictures) -> Array:
        """(pictures, words), about 0 for no and 1 for yes."""
        points, weights = self.appearance.place(pictures)
        scores = self.zero_shot.predict(pictures.vectors) + self.predictor.predict(points)
        weighted: Array = scores * (weights / self.usual_weight)[:, None]
        return weighted


@dataclass(frozen=True)
class WordFacts:
    """For each word of the vocabulary."""

    visualness: Array  # in bits
    reliability: Array  # from 0 to 1: how well it is predicted on held-out pictures
    kept: Array  # False for a word that was pruned
    is_noun: Array


@dataclass(frozen=True)
class WordModels:
    """Their tables have a column for each word of the vocabulary."""

    vocabulary: Vocabulary
    facts: WordFacts
    learned: Learned
    dictionary: Dictionary
    translation: Translation
    calibration: Calibration
    correspondence: Correspondence
    adjectives: Adjectives | None

    def scores(self, pictures: Pictures, codebook: Codebook) -> dict[str, Array]:
        """What each signal makes of each word: (pictures, words)."""
        return {
            "learned": self.learned.picture_words(pictures),
            "dictionary": self.dictionary.picture_words(sparse_rows(*pictures.visual_terms(), len(codebook))),
            "translation": self.translation.picture_words(blobs_of(pictures, codebook)),
        }

    def probabilities(self, scores: dict[str, Array], only: str | None = None) -> Array:
        """That each picture deserves each word; zero for a pruned word."""
        probabilities: Array = self.calibration.probabilities(scores, only) * self.facts.kept
        return probabilities

    def region_words(
        self, picture: Pictures, codebook: Codebook, own: Iterable[int], bindings: Iterable[tuple[int, int]]
    ) -> Array:
        """P(w|b) for one picture: (regions, words). `own` are its words; `bindings` pair an adjective with a noun."""
        nouns = self.facts.kept & self.facts.is_noun
        fits = self.translation.region_words(blobs_of(picture, codebook))[0] + 1e-4 / len(nouns)
        fits *= self.correspondence.likelihoods(picture)[0]
        for adjective, noun in bindings:
            if self.adjectives and adjective in self.adjectives.words:
                prior = self.adjectives.region_prior(picture, np.array([0]), np.array([adjective]))[0]
                steered = fits[:, noun] ** NOUN_WEIGHT * prior
                fits[:, noun] = steered * (fits[:, noun].sum() / steered.sum())
        has = np.isin(np.arange(len(nouns)), list(own)) & nouns
        if has.any():
            prior, presence = own_words_prior(has[nouns]), np.ones(len(nouns))
        else:  # a region can hardly be what the whole picture does not show
            overall = self.probabilities(self.scores(picture, codebook))[0]
            prior, presence = overall[nouns], np.minimum(overall / PRESENT, 1)
        fits[:, nouns] *= prior
        fits[:, ~nouns] = 0
        probabilities: Array = presence * fits / (fits.sum(axis=1, keepdims=True) + 1e-30)
        return probabilities
