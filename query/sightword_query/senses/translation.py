"""The translation model trained on senses (Barnard, section 5.1), where the collection gives evidence."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from sightword_engine.analysis import content_terms
from sightword_engine.arrays import Array
from sightword_engine.encoders.base import PictureEncoding
from sightword_engine.models.codebook import Codebook
from sightword_engine.models.pairs import Pairs
from sightword_engine.models.pictures import Pictures
from sightword_engine.models.translation import Translation
from sightword_engine.models.words import blobs_of
from sightword_engine.store.generation import Generation, Place
from sightword_engine.wordnet import WordNet
from sightword_query.senses import model
from sightword_query.senses.documents import Documents, holding
from sightword_query.senses.inventory import MAX_HYPONYMS, Candidate, Inventory

EXAMPLES_PER_SENSE = 24
MIN_EXAMPLES = 3
CONFIDENT = 0.9
FLOOR = 0.05  # added to each P(s|B), so that a picture unlike all examples favours no sense


@dataclass(frozen=True)
class SenseTranslation:
    """Its vocabulary is those senses of one word that have examples."""

    senses: Array
    sense_count: int
    translation: Translation
    codebook: Codebook

    @classmethod
    def fit(
        cls,
        inventory: Inventory,
        occurrences: Documents | None,
        generation: Generation,
        wordnet: WordNet | None,
        encodings_of: Callable[[list[str]], list[PictureEncoding]],
    ) -> "SenseTranslation | None":
        """From confident occurrences of the word, and from unambiguous synonyms and hyponyms.

        None unless two senses have pictures, since one alone has nothing to be told from.
        """
        parts, words, codebook = generation.parts, generation.models.words, generation.models.codebook
        if not (words and codebook):
            return None
        examples = [_named_otherwise(candidate, generation, wordnet) for candidate in inventory.candidates]
        if occurrences:
            confident = model.probabilities(inventory, occurrences.evidence(inventory)) >= CONFIDENT
            for document, sense in zip(*np.nonzero(confident), strict=True):
                examples[sense].append(occurrences.places[document])
        examples = [
            [(n, row) for n, row in dict.fromkeys(own) if parts[n].segment.kinds[row] == 3][:EXAMPLES_PER_SENSE]
            for own in examples
        ]
        senses = np.flatnonzero([len(own) >= MIN_EXAMPLES for own in examples])
        if len(senses) < 2:
            return None
        digests = [parts[n].segment.record(row).digests[0] for sense in senses for n, row in examples[sense]]
        columns = np.repeat(np.arange(len(senses)), [len(examples[sense]) for sense in senses])
        pairs = Pairs(np.arange(len(digests)), columns, len(digests), len(senses))
        blobs = blobs_of(Pictures.of(encodings_of(digests), codebook), codebook)
        return cls(senses, len(inventory), Translation.over(words.translation.concepts, blobs, pairs), codebook)

    def evidence(self, pictures: Sequence[PictureEncoding]) -> Array:
        """log P(s|w,B), centred; zero for a sense without examples: (pictures, senses)."""
        blobs = blobs_of(Pictures.of(pictures, self.codebook), self.codebook)
        logs = np.log(self.translation.picture_words(blobs) + FLOOR)
        evidence = np.zeros((len(pictures), self.sense_count), "f4")
        evidence[:, self.senses] = logs - logs.mean(axis=1, keepdims=True)
        return evidence


def _named_otherwise(candidate: Candidate, generation: Generation, wordnet: WordNet | None) -> list[Place]:
    if not (wordnet and candidate.synset):
        return []
    relatives = [candidate.synset, *wordnet.children(candidate.name)[:MAX_HYPONYMS]]
    places: list[Place] = []
    for lemma in (lemma.lower() for synset in relatives for lemma in synset.lemmas):
        found = holding(generation.parts, content_terms(lemma), EXAMPLES_PER_SENSE)
        if found and len(wordnet.senses(lemma)) == 1 and wordnet.part_of_speech(lemma) == "n":
            places += [(n, row) for n, row in found if lemma in generation.parts[n].segment.record(row).text.lower()]
    return places
