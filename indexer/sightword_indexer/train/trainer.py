"""Fitting the models of a collection."""

from dataclasses import dataclass

import numpy as np

from sightword_engine import wordnet
from sightword_engine.arrays import Array, largest, sample
from sightword_engine.models.bundle import Models
from sightword_engine.models.tagger.word_models import WordModels
from sightword_engine.models.vectors.hubness import Hubness
from sightword_engine.models.vectors.whitening import Whitening
from sightword_engine.models.visual.pictures import Pictures
from sightword_engine.models.westerveld.lsi import MAX_WORDS, Lsi
from sightword_engine.store.catalog import Catalog
from sightword_engine.store.encodings import Encodings
from sightword_engine.system.reporting import Reporter
from sightword_engine.text.analysis import stem, term_keys
from sightword_engine.text.languages import function_words
from sightword_indexer.build.batch import Batch
from sightword_indexer.encode.documents import DocumentEncoder
from sightword_indexer.train.labels import TrainingLabels, caption_of
from sightword_indexer.train.word_models import WordModelTrainer

WHITENED = 50_000  # passages
SMALL_COLLECTION = 100  # below this, even a word of one document is kept


@dataclass(frozen=True)
class Trainer:
    """Most models are fitted on a sample. Labels are sought in the whole catalog, since a name may be rare."""

    catalog: Catalog
    encodings: Encodings
    encoder: DocumentEncoder
    reporter: Reporter

    def train(self, batch: Batch, revisions: Array) -> Models:
        """Fit every model for which there is material. `batch` is a sample of the documents at `revisions`."""
        words = _lsi_words(batch)
        pictures = batch.pictures.vectors, batch.id_keys[batch.pictures.rows]
        captions = batch.captions.vectors, batch.id_keys[batch.captions.rows]
        return Models(
            codebook=batch.codebook,
            lsi=Lsi.fit(words, batch.word_counts(words), batch.visual_counts) if len(words) or batch.codebook else None,
            picture_hubness=Hubness.fit(*captions, *pictures),
            caption_hubness=Hubness.fit(*pictures, *captions),
            picture_whitening=Whitening.fit(batch.pictures.vectors),
            caption_whitening=Whitening.fit(batch.captions.vectors),
            passage_whitening=Whitening.fit(batch.passages.vectors[sample(len(batch.passages.vectors), WHITENED)]),
            words=self._word_models(batch, revisions),
        )

    def _word_models(self, batch: Batch, revisions: Array) -> WordModels | None:
        background, codebook = batch.placed, batch.codebook
        if not (background and codebook) or len(background) < 2:
            return None
        records = batch.records if len(batch) == len(revisions) else self.catalog.records(revisions)
        given = self.catalog.marks.names_since(0)
        if (labels := TrainingLabels.gather(zip(revisions.tolist(), records, strict=True), given)) is None:
            return None
        chosen, pairs = labels.examples()
        digests = [labels.digests[number] for number in chosen]
        sampled = {digest: row for row, digest in enumerate(batch.digests)}
        if all(digest in sampled for digest in digests):
            examples = background[np.array([sampled[digest] for digest in digests])]
        else:
            examples = Pictures.of([self.encodings.picture(digest) for digest in digests], codebook)
        vocabulary, described = labels.vocabulary, list(self.catalog.records(labels.revisions[chosen]))
        word_vectors = np.zeros((len(vocabulary), examples.vectors.shape[1]), "f4")
        if self.encoder.reads_text:
            word_vectors[:] = self.encoder.text_vectors(vocabulary.spellings.texts(), self.reporter)
        return WordModelTrainer(
            vocabulary=vocabulary,
            word_vectors=word_vectors,
            codebook=codebook,
            examples=examples,
            captions=[
                caption_of(record, record.digests.index(digest))
                for record, digest in zip(described, digests, strict=True)
            ],
            pairs=pairs,
            background=background,
            background_pairs=labels.pairs_of(batch.digests),
            collection_size=len(background) * len(revisions) // len(batch),
            lexicon=wordnet.prepared(self.reporter, download=False),
        ).train()


def _lsi_words(batch: Batch) -> Array:
    """The commonest terms that carry meaning, sorted by key."""
    keys, documents = batch.words.keys, np.diff(batch.words.starts)
    useful = documents >= (1 if len(batch) < SMALL_COLLECTION else 2)
    languages = {record.language for record in batch.records}
    useful &= ~np.isin(keys, term_keys(stem(word, code) for code in languages for word in function_words(code)))
    return np.sort(keys[useful][largest(documents[useful], MAX_WORDS)])
