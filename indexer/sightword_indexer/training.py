"""Fitting the models of a collection."""

import numpy as np

from sightword_engine.analysis import STOP_WORDS, stem, term_keys
from sightword_engine.arrays import Array, largest
from sightword_engine.models.bundle import Models
from sightword_engine.models.codebook import Codebook
from sightword_engine.models.hubness import Hubness
from sightword_engine.models.lsi import MAX_WORDS, Lsi
from sightword_engine.models.whitening import Whitening
from sightword_indexer.batch import Batch

SMALL_COLLECTION = 100  # below this, even a word of one document is kept


def train(batch: Batch) -> Models:
    """Fit every model for which `batch` has the material."""
    codebook = Codebook.fit(batch.regions[batch.areas > 0]) if len(batch.regions) else None
    words = _vocabulary(batch)
    has_terms = len(words) > 0 or codebook is not None
    lsi = Lsi.fit(words, batch.word_counts(words), batch.visual_counts(codebook)) if has_terms else None
    pictures = batch.pictures.vectors, batch.id_keys[batch.pictures.rows]
    passages = batch.passages.vectors, batch.id_keys[batch.passages.rows]
    return Models(
        codebook=codebook,
        lsi=lsi,
        picture_hubness=Hubness.fit(*passages, *pictures),
        passage_hubness=Hubness.fit(*pictures, *passages),
        picture_whitening=Whitening.fit(batch.pictures.vectors),
        passage_whitening=Whitening.fit(batch.passages.vectors),
    )


def _vocabulary(batch: Batch) -> Array:
    """The commonest terms that carry meaning, sorted by key."""
    keys, documents = batch.words.keys, np.diff(batch.words.starts)
    useful = (documents >= (1 if len(batch) < SMALL_COLLECTION else 2)) & ~np.isin(
        keys, term_keys(map(stem, STOP_WORDS))
    )
    return np.sort(keys[useful][largest(documents[useful], MAX_WORDS)])
