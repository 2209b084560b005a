"""Building a segment: documents folded into the current models."""

from collections.abc import Iterator

import numpy as np

from sightword_engine.arrays import Array
from sightword_engine.fields import field_marker, field_terms, picture_term
from sightword_engine.models.bundle import Models
from sightword_engine.models.hubness import Hubness
from sightword_engine.store.packing import Blobs
from sightword_engine.store.phrases import PhraseIndex
from sightword_engine.store.postings import Postings
from sightword_engine.store.records import Record
from sightword_engine.store.segment import Segment
from sightword_engine.store.vectors import Vectors
from sightword_indexer.batch import Batch, Encoded
from sightword_indexer.predictions import predict


def build_segment(revisions: Array, batch: Batch, models: Models) -> Segment:
    """Everything that search needs of these documents."""
    predictions = predict(batch, models)
    return Segment(
        revisions=revisions,
        ids=Blobs.of(record.document.id for record in batch.records),
        bodies=Blobs.of(record.to_json() for record in batch.records),
        words=batch.words,
        lengths=np.array([len(terms["text"]) for terms in batch.terms], "i4"),
        names=Postings.counting(terms["names"] for terms in batch.terms),
        fields=Postings.counting(map(_filter_terms, batch.records)),
        phrases=PhraseIndex.of(batch.terms, predictions.annotations if predictions else None),
        pictures=Vectors.of(batch.pictures.vectors, batch.pictures.counts, models.picture_whitening),
        passages=Vectors.of(batch.passages.vectors, batch.passages.counts, models.passage_whitening),
        latent=_latent(batch, models),
        picture_hubness=_hubness(models.picture_hubness, batch.pictures, batch),
        passage_hubness=_hubness(models.passage_hubness, batch.passages, batch),
        predictions=predictions,
    )


def _filter_terms(record: Record) -> Iterator[str]:
    """Each field's values, and its name alone so that a misspelt name can be told from a missing value."""
    document = record.document
    yield from map(picture_term, record.digests)
    for name, value in [("tags", document.tags), *document.fields.items()]:
        for term in field_terms(name, value):
            yield from (term, field_marker(term.partition("=")[0]))


def _latent(batch: Batch, models: Models) -> Vectors:
    if models.lsi is None:
        return Vectors.of(np.empty((0, 0), "f4"), np.zeros(len(batch), "i8"))
    places = models.lsi.fold_documents(batch.word_counts(models.lsi.words), batch.visual_counts)
    placed = np.count_nonzero(places, axis=1) > 0
    return Vectors.of(places[placed], placed)


def _hubness(model: Hubness | None, encoded: Encoded, batch: Batch) -> Array:
    """The mean over each document's vectors."""
    if model is None or not len(encoded.vectors):
        return np.zeros(len(batch), "f4")
    each = model.measure(encoded.vectors, batch.id_keys[encoded.rows])
    return (np.bincount(encoded.rows, each, len(batch)) / np.maximum(encoded.counts, 1)).astype("f4")
