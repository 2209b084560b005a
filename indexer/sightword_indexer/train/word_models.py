"""Training the word models on a collection's labels."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from sightword_engine.arrays import Array, chunks, sample
from sightword_engine.models.barnard.adjectives import Adjectives
from sightword_engine.models.barnard.mixture import Mixture
from sightword_engine.models.barnard.translation import Translation, starting_concepts
from sightword_engine.models.barnard.visualness import visualness
from sightword_engine.models.tagger.appearance import Appearance
from sightword_engine.models.tagger.calibration import Calibration
from sightword_engine.models.tagger.correspondence import Correspondence
from sightword_engine.models.tagger.pairs import Pairs
from sightword_engine.models.tagger.predictor import Predictor, ZeroShotPrior
from sightword_engine.models.tagger.vocabulary import Origin, Vocabulary
from sightword_engine.models.tagger.word_models import Learned, WordFacts, WordModels, blobs_of
from sightword_engine.models.visual.codebook import Codebook
from sightword_engine.models.visual.pictures import Pictures, sparse_rows
from sightword_engine.models.westerveld.dictionary import Dictionary
from sightword_engine.text.analysis import words
from sightword_engine.wordnet import WordNet

YARDSTICK_PICTURES = 1000
CHANCE_SKILL = 0.2  # skill runs from 0 for a random order to 1; a few pictures reach this much by luck
DELIBERATE_SKILL = 0.8  # what a tag or a name is expected to show, before its examples say otherwise
LONE_TAG_RELIABILITY = 0.4  # one example cannot be held out
VISUAL = 2  # a caption word is visual if its entropy lies this many spreads below chance
PREDICTABLE = 0.4  # or if its reliability is this high, which a handful of pictures can show
FOLDER_TEST = 0.7  # the reliability that a folder's name needs
MIN_TO_CALIBRATE = 200  # examples
HELD_OUT_SHARE = 5  # one in so many


@dataclass(frozen=True)
class WordModelTrainer:
    """`examples` have words. `background` is a sample of the whole collection, with words or without."""

    vocabulary: Vocabulary
    word_vectors: Array
    codebook: Codebook
    examples: Pictures
    captions: list[str]  # of each example
    pairs: Pairs
    background: Pictures
    background_pairs: Pairs
    collection_size: int  # in pictures
    lexicon: WordNet | None

    def train(self) -> WordModels | None:
        """Fit every word model. None if no word is left after pruning."""
        rates = self.vocabulary.counts / max(self.collection_size, self.vocabulary.counts.max())
        learned = self._learned(rates)
        held_out = np.concatenate([learned.picture_words(self.examples[rows]) for rows in chunks(len(self.examples))])
        facts = self._facts(self._reliability(learned, held_out))
        pairs = self.pairs.where(facts.kept[self.pairs.words])
        if not len(pairs):
            return None
        adjectives, region_prior = self._adjectives(pairs)
        nouns = facts.is_noun[pairs.words]
        return WordModels(
            self.vocabulary,
            facts,
            learned,
            *self._papers_models(pairs, region_prior),
            self._calibration(rates, held_out, pairs, region_prior),
            Correspondence.fit(self.examples, pairs.where(nouns), region_prior[nouns]),
            adjectives,
        )

    def _learned(self, rates: Array) -> Learned:
        """Each folder's name is fitted by itself: its pictures say nothing against any other word."""
        appearance, pairs = Appearance.fit(self.background), self.pairs
        vectors = self.examples.vectors.astype("f4")
        lexicon, spellings = self.lexicon, self.vocabulary.spellings.texts()
        is_ordinary = [not lexicon or any(map(lexicon.is_ordinary, words(spelling))) for spelling in spellings]
        zero_shot = ZeroShotPrior.fit(
            self.word_vectors, vectors, pairs, self._yardstick.vectors.astype("f4"), rates, np.array(is_ordinary)
        )
        placed = [appearance.place(self.examples[rows]) for rows in chunks(len(self.examples))]
        points, weights = (np.concatenate(part) for part in zip(*placed, strict=True))
        residuals = pairs.matrix().toarray() - zero_shot.predict(vectors)
        is_folder = self.vocabulary.origins == Origin.FOLDER
        groups = [~is_folder, *(np.arange(len(is_folder)) == word for word in np.flatnonzero(is_folder))]
        rows = [np.unique(pairs.pictures[group[pairs.words]]) for group in groups]
        predictors = [
            Predictor.fit(points[own], residuals[own] * group)
            for own, group in zip(rows, groups, strict=True)
            if len(own)
        ]
        return Learned(appearance, zero_shot, Predictor.joined(predictors), np.array(weights.mean()))

    @cached_property
    def _yardstick(self) -> Pictures:
        return self.background[sample(len(self.background), YARDSTICK_PICTURES)]

    def _reliability(self, learned: Learned, held_out: Array) -> Array:
        """From the share of the other pictures that each word's held-out examples outrank."""
        others = learned.picture_words(self._yardstick)
        has_word = self.background_pairs.matrix()[sample(len(self.background), YARDSTICK_PICTURES)].toarray() > 0
        others = np.where(has_word, np.nan, others).T
        scores = held_out[self.pairs.pictures, self.pairs.words]
        beaten = np.concatenate(
            [(others[self.pairs.words[rows]] < scores[rows, None]).sum(axis=1) for rows in chunks(len(scores))]
        )
        shares = (beaten + 0.5) / (np.sum(~has_word, axis=0) + 1)[self.pairs.words]
        trust = np.where(self.vocabulary.origins <= Origin.NAME, DELIBERATE_SKILL, CHANCE_SKILL)
        reliability = ((self.pairs.mean_by_word(2 * shares - 1, trust) - CHANCE_SKILL) / (0.9 - CHANCE_SKILL)).clip(
            0, 1
        )
        return np.where(self.pairs.counts() == 1, np.maximum(reliability, LONE_TAG_RELIABILITY), reliability).astype(
            "f4"
        )

    def _facts(self, reliability: Array) -> WordFacts:
        bits, spreads = visualness(self.examples, self.pairs, self.background, self.codebook)
        origins = self.vocabulary.origins
        visual = (bits > VISUAL * spreads) | (reliability >= PREDICTABLE)
        kept = np.select([origins == Origin.TAG, origins == Origin.FOLDER], [True, reliability >= FOLDER_TEST], visual)
        is_noun = [
            origin != Origin.CAPTION or not self.lexicon or _can_name_a_thing(spelling.lower(), self.lexicon)
            for spelling, origin in zip(self.vocabulary.spellings.texts(), origins, strict=True)
        ]
        return WordFacts(bits, reliability * kept, kept, np.array(is_noun))

    def _adjectives(self, pairs: Pairs) -> tuple[Adjectives | None, Array]:
        """The adjective model, and the prior that it gives each pair over its picture's regions."""
        prior = np.ones((len(pairs), self.examples.areas.shape[1]), "f4")
        position = {
            pair: number for number, pair in enumerate(zip(pairs.pictures.tolist(), pairs.words.tolist(), strict=True))
        }
        bound = [
            (position[picture, adjective], position.get((picture, noun), -1))
            for picture, caption in enumerate(self.captions)
            for adjective, noun in self.vocabulary.bindings(caption, self.lexicon)
            if (picture, adjective) in position
        ]
        if not bound:
            return None, prior
        adjectives, nouns = np.array(bound).T
        model = Adjectives.fit(self.examples, pairs.where(np.unique(adjectives)))
        adjectives, nouns = adjectives[nouns >= 0], nouns[nouns >= 0]
        np.multiply.at(prior, nouns, model.region_prior(self.examples, pairs.pictures[nouns], pairs.words[adjectives]))
        return model, prior

    def _papers_models(self, pairs: Pairs, region_prior: Array) -> tuple[Dictionary, Translation]:
        dictionary = Dictionary.fit(pairs.matrix(), sparse_rows(*self.examples.visual_terms(), len(self.codebook)))
        return dictionary, Translation.fit(blobs_of(self.examples, self.codebook), pairs, self._concepts, region_prior)

    @cached_property
    def _concepts(self) -> Mixture:
        return starting_concepts(blobs_of(self.background, self.codebook), self.background.cosines, len(self.codebook))

    def _calibration(self, rates: Array, held_out: Array, pairs: Pairs, region_prior: Array) -> Calibration:
        """On examples that a second dictionary and translation model have not seen."""
        from_text = self.vocabulary.origins != Origin.FOLDER
        worded, counts = np.unique(pairs.pictures[from_text[pairs.words]]), pairs.counts()
        # A word that nearly every example has tells nothing of the pictures that lack it.
        telling = np.flatnonzero(from_text & (counts > 0) & (counts < len(worded) / 2))
        rows = worded[::HELD_OUT_SHARE]
        truth = pairs.matrix()[rows].toarray() > 0
        if len(worded) < MIN_TO_CALIBRATE or truth[:, telling].sum() < MIN_TO_CALIBRATE / HELD_OUT_SHARE:
            return Calibration.usual(rates)
        seen, tried = ~np.isin(pairs.pictures, rows), self.examples[rows]
        dictionary, translation = self._papers_models(pairs.where(seen), region_prior[seen])
        scores = {
            "learned": held_out[rows],
            "dictionary": dictionary.picture_words(sparse_rows(*tried.visual_terms(), len(self.codebook))),
            "translation": translation.picture_words(blobs_of(tried, self.codebook)),
        }
        return Calibration.fit(rates, scores, truth, telling)


def _can_name_a_thing(word: str, lexicon: WordNet) -> bool:
    """The words "dress" and "swing" can, though they are more often verbs; "running" and "red" cannot."""
    part = lexicon.part_of_speech(word)
    return part == "n" or (
        part == "v" and not word.endswith("ing") and any(sense.physical for sense, _ in lexicon.senses(word)[:1])
    )
