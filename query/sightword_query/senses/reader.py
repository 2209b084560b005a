"""Reading a word's sense from a picture, from its context, and in a collection's documents."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

import numpy as np

from sightword_engine.arrays import Array, largest
from sightword_engine.encoders.base import PictureEncoding
from sightword_engine.encoders.sentence import TextModelChoice
from sightword_engine.store.snapshot import Snapshot
from sightword_engine.text.analysis import content_terms, words
from sightword_engine.wordnet import WordNet
from sightword_query.request.taught import taught_words
from sightword_query.resources import Resources
from sightword_query.results.hits import Sense
from sightword_query.senses import model
from sightword_query.senses.documents import Documents, UnitAddress, holding
from sightword_query.senses.induction import with_induced_senses
from sightword_query.senses.inventory import Encoded, named_by_compound, noun_senses, wordnet_inventory
from sightword_query.senses.translation import SenseTranslation

OCCURRENCES = 100  # documents with a word, from which its senses are induced and learned
REMEMBERED_WORDS = 256


@dataclass(frozen=True)
class Knowledge:
    """What reading senses draws on."""

    snapshot: Snapshot
    wordnet: WordNet | None
    resources: Resources
    has_pictures: bool  # in the collection or the query. Without any, the encoder is not loaded

    @cached_property
    def text_model(self) -> TextModelChoice | None:
        """The one that has read the passages, if there are any to agree with."""
        return self.snapshot.contents.reader or (None if len(self.snapshot) else self.resources.default_text_model())

    def encode(self, texts: list[str]) -> list[Encoded]:
        """Texts that describe senses."""
        vectors = self.resources.description_vectors(self.text_model, texts)
        looks = self.resources.prompt_vectors(texts) if self.has_pictures else None
        return [Encoded(*(None if own is None else own[n] for own in (vectors, looks))) for n in range(len(texts))]

    def encodings_of(self, digests: list[str]) -> list[PictureEncoding]:
        """Of indexed pictures."""
        with self.resources.encodings() as encodings:
            return [encodings.picture(digest) for digest in digests]


class WordReader:
    """Everything about one word in one snapshot. It is built on the word's first use, and then remembered."""

    def __init__(self, word: str, wanted: str | None, knowledge: Knowledge) -> None:
        self._knowledge, snapshot = knowledge, knowledge.snapshot
        units = holding(snapshot.parts, content_terms(word), OCCURRENCES)
        self.occurrences = Documents(snapshot.parts, units) if units else None
        self.inventory = wordnet_inventory(word, knowledge.wordnet, knowledge.encode, wanted)
        if self.occurrences:
            is_own_name = any(taught.is_own_name for taught in taught_words(word, snapshot.models.words))
            self.inventory = with_induced_senses(
                self.inventory, self.occurrences, knowledge.encode, is_own_name=is_own_name
            )
        self._translated: dict[UnitAddress, Array] = {}

    def query_features(self, pictures: Sequence[PictureEncoding], context: str, vector: Array | None) -> model.Features:
        """What some pictures, and a context with its vector by the text model, say together: one case."""
        inventory, features = self.inventory, {}
        if pictures:
            mean = np.mean([picture.vector for picture in pictures], axis=0, dtype="f4")
            features = model.picture_features(inventory, _cosines(mean, [one.look for one in inventory.candidates]))
            if self._translation:
                features["translation"] = self._translation.features(pictures).mean(axis=0, keepdims=True)
        if context:
            own = set(content_terms(context))
            overlaps = np.array([[sum(telling.get(term, 0) for term in own) for telling in inventory.telling_terms]])
            features |= model.text_features(_cosines(vector, inventory.text_directions), overlaps)
            features["compound"] = named_by_compound(inventory, words(context), self._knowledge.wordnet)[None]
        return features

    def in_documents(self, documents: Documents) -> Array:
        """P(sense | word, document): (documents, senses). A document's own pictures decide what its text means."""
        features = documents.features(self.inventory)
        if self._translation:
            features["translation"] = self._translation_features(self._translation, documents)
        return model.probabilities(self.inventory, features)

    def senses(self, probabilities: Array, examples: int = 0) -> list[Sense]:
        """Groups of senses, likeliest first, each under the name of its likeliest member."""
        inventory, found = self.inventory, []
        ids, of_documents = self._read_occurrences if examples else ([], np.zeros((0, len(inventory))))
        for group in np.unique(inventory.groups):
            members = [n for n in largest(probabilities, len(inventory)) if inventory.groups[n] == group]
            top, *others = (inventory.candidates[n] for n in members)
            shares = of_documents[:, members].sum(axis=1)
            shown = [ids[n] for n in largest(shares, max(examples, 1)) if shares[n] > 0.5]
            found.append(
                Sense(top.name, top.gloss, float(probabilities[members].sum()), [one.name for one in others], shown)
            )
        return sorted(found, key=lambda sense: -sense.probability)

    @cached_property
    def _read_occurrences(self) -> tuple[list[str], Array]:
        if not self.occurrences:
            return [], np.zeros((0, len(self.inventory)))
        return [record.document.id for record in self.occurrences.records], self.in_documents(self.occurrences)

    @cached_property
    def _translation(self) -> SenseTranslation | None:
        own = self._knowledge
        return SenseTranslation.fit(self.inventory, self.occurrences, own.snapshot, own.wordnet, own.encodings_of)

    def _translation_features(self, translation: SenseTranslation, documents: Documents) -> Array:
        """For those of the word's occurrences that have a picture. It is worked out once for all of them."""
        if not self._translated and self.occurrences and (digests := self.occurrences.digests):
            features = translation.features(self._knowledge.encodings_of(list(digests.values())))
            self._translated = dict(zip(digests, features, strict=True))
        nothing = np.zeros(len(self.inventory), "f4")
        return np.stack([self._translated.get(unit, nothing) for unit in documents.units])


class SenseReader:
    """The readers of one snapshot's words. No cache refers back to it, which would keep that snapshot alive."""

    def __init__(self, knowledge: Knowledge) -> None:
        self.snapshot, self.wordnet, self._knowledge = knowledge.snapshot, knowledge.wordnet, knowledge
        self._readers = lru_cache(REMEMBERED_WORDS)(lambda word, wanted: WordReader(word, wanted, knowledge))
        self.wordnet_names = lru_cache(REMEMBERED_WORDS)(lambda word: _wordnet_names(word, knowledge.wordnet))

    def of(self, word: str, wanted: str | None = None) -> WordReader:
        """The word's reader, whose models have read the `wanted` sense too."""
        reader = self._readers(word, None)
        unread = {one.name for one in reader.inventory.candidates if one.vector is None and one.look is None}
        return self._readers(word, wanted) if wanted in unread and len(unread) < len(reader.inventory) else reader

    def given(self, pictures: Sequence[PictureEncoding]) -> "SenseReader":
        """Readers that can judge a query's pictures, even if the collection has none."""
        return self._with_pictures if pictures and not self._knowledge.has_pictures else self

    def context_vector(self, context: str) -> Array | None:
        """By the text model."""
        own = self._knowledge
        return own.resources.text_model(own.text_model).query(context) if context and own.text_model else None

    @cached_property
    def _with_pictures(self) -> "SenseReader":
        return SenseReader(replace(self._knowledge, has_pictures=True))


def _wordnet_names(word: str, wordnet: WordNet | None) -> list[str]:
    return [synset.name for synset, _ in noun_senses(word, wordnet)]


def _cosines(vector: Array | None, directions: Sequence[Array | None]) -> Array:
    return np.array([[np.nan if vector is None or one is None else one @ vector for one in directions]], "f4")
