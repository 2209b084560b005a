"""The translation model trained on senses (Barnard, section 5.1), where the collection gives features."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from sightword_engine.arrays import Array
from sightword_engine.encoders.base import PictureEncoding
from sightword_engine.models.barnard.translation import Translation
from sightword_engine.models.tagger.pairs import Pairs
from sightword_engine.models.tagger.word_models import blobs_of
from sightword_engine.models.visual.codebook import Codebook
from sightword_engine.models.visual.pictures import Pictures
from sightword_engine.store.segments.units import PICTURE
from sightword_engine.store.snapshot import Snapshot
from sightword_engine.text.analysis import content_terms
from sightword_engine.wordnet import WordNet
from sightword_query.senses import model
from sightword_query.senses.documents import Documents, UnitAddress, holding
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
        snapshot: Snapshot,
        wordnet: WordNet | None,
        encodings_of: Callable[[list[str]], list[PictureEncoding]],
    ) -> "SenseTranslation | None":
        """From confident occurrences of the word, and from unambiguous synonyms and hyponyms.

        None unless two senses have pictures, since one alone has nothing to be told from.
        """
        parts, words, codebook = snapshot.parts, snapshot.models.words, snapshot.models.codebook
        if not (words and codebook):
            return None
        examples = [_named_otherwise(candidate, snapshot, wordnet) for candidate in inventory.candidates]
        if occurrences:
            confident = model.probabilities(inventory, occurrences.features(inventory)) >= CONFIDENT
            for document, sense in zip(*np.nonzero(confident), strict=True):
                examples[sense].append(occurrences.units[document])
        examples = [
            [(n, unit) for n, unit in dict.fromkeys(own) if parts[n].segment.units.kinds[unit] & PICTURE]
            for own in examples
        ]
        examples = [own[:EXAMPLES_PER_SENSE] for own in examples]
        senses = np.flatnonzero([len(own) >= MIN_EXAMPLES for own in examples])
        if len(senses) < 2:
            return None
        chosen = [one for sense in senses for one in examples[sense]]
        digests = list(map(Documents(parts, chosen).digests.__getitem__, chosen))
        columns = np.repeat(np.arange(len(senses)), [len(examples[sense]) for sense in senses])
        pairs = Pairs(np.arange(len(digests)), columns, len(digests), len(senses))
        blobs = blobs_of(Pictures.of(encodings_of(digests), codebook), codebook)
        return cls(senses, len(inventory), Translation.over(words.translation.concepts, blobs, pairs), codebook)

    def features(self, pictures: Sequence[PictureEncoding]) -> Array:
        """log P(s|w,B), centred; zero for a sense without examples: (pictures, senses)."""
        blobs = blobs_of(Pictures.of(pictures, self.codebook), self.codebook)
        logs = np.log(self.translation.picture_words(blobs) + FLOOR)
        features = np.zeros((len(pictures), self.sense_count), "f4")
        features[:, self.senses] = logs - logs.mean(axis=1, keepdims=True)
        return features


def _named_otherwise(candidate: Candidate, snapshot: Snapshot, wordnet: WordNet | None) -> list[UnitAddress]:
    if not (wordnet and candidate.synset):
        return []
    relatives = [candidate.synset, *wordnet.children(candidate.name)[:MAX_HYPONYMS]]
    named: list[UnitAddress] = []
    for lemma in (lemma.lower() for synset in relatives for lemma in synset.lemmas):
        found = holding(snapshot.parts, content_terms(lemma), EXAMPLES_PER_SENSE)
        if found and len(wordnet.senses(lemma)) == 1 and wordnet.part_of_speech(lemma) == "n":
            texts = Documents(snapshot.parts, found).texts
            named += [one for one, text in zip(found, texts, strict=True) if lemma in text.lower()]
    return named
