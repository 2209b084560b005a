"""Building a segment: documents as the current models see them."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from sightword_engine.arrays import Array, starts_of
from sightword_engine.models.bundle import Models
from sightword_engine.models.tagger.calibration import WORD_SIGNALS
from sightword_engine.models.vectors.hubness import Hubness
from sightword_engine.store.packing import Blobs
from sightword_engine.store.records import Record
from sightword_engine.store.segments.phrases import PhraseIndex
from sightword_engine.store.segments.postings import Postings
from sightword_engine.store.segments.segment import VECTORS, Predictions, Segment, id_term
from sightword_engine.store.segments.units import Units
from sightword_engine.store.segments.values import Values
from sightword_engine.store.segments.vectors import Vectors
from sightword_engine.text.analysis import words
from sightword_engine.text.fields import field_keys, folder_key, kind_key, title_key, type_key
from sightword_indexer.build.batch import Batch, Encoded
from sightword_indexer.build.predictions import predict


def build_segment(revisions: Array, batch: Batch, models: Models) -> Segment:
    """Everything that search needs of these documents, but for the FAISS indexes."""
    predictions = predict(batch, models)
    return Segment(
        revisions=revisions,
        ids=Blobs.of(record.document.id for record in batch.records),
        bodies=Blobs.of(record.to_json() for record in batch.records),
        words=batch.words,
        lengths=batch.lengths,
        names=batch.names,
        spellings=_spellings(batch.records),
        values=Values.of(map(_filter_keys, batch.records)),
        languages=Values.of([record.language.encode()] for record in batch.records),
        identifiers=Postings.counting([id_term(record.document.id), *record.digests] for record in batch.records),
        phrases=PhraseIndex.of(batch.terms, predictions.annotations.texts() if predictions else None),
        units=batch.units,
        unit_words=batch.unit_words,
        pictures=Vectors.of(batch.pictures.vectors, batch.pictures.counts, models.picture_whitening),
        pages=Vectors.of(batch.pages.vectors, batch.pages.counts),
        captions=Vectors.of(batch.captions.vectors, batch.captions.counts, models.caption_whitening),
        passages=Vectors.of(batch.passages.vectors, batch.passages.counts, models.passage_whitening),
        latent=_latent(batch, models),
        picture_hubness=_hubness(models.picture_hubness, batch.pictures, batch),
        caption_hubness=_hubness(models.caption_hubness, batch.captions, batch),
        predictions=predictions,
    )


def finish_segment(pieces: Sequence[Segment]) -> Segment:
    """One segment of what `build_segment` gave, ready for search."""
    whole = pieces[0] if len(pieces) == 1 else _joined(pieces)
    searched = () if whole.is_small else VECTORS
    return replace(whole, **{kind: getattr(whole, kind).indexed(whole.holders(kind)) for kind in searched})


def _joined(pieces: Sequence[Segment]) -> Segment:
    firsts, first_units = starts_of(list(map(len, pieces))), starts_of([len(piece.units) for piece in pieces])

    def each(name: str) -> list[Any]:
        return [getattr(piece, name) for piece in pieces]

    parts: dict[str, Any] = {name: Blobs.joined(each(name)) for name in ("ids", "bodies")}
    parts |= {
        name: np.concatenate(each(name)) for name in ("revisions", "lengths", "picture_hubness", "caption_hubness")
    }
    parts |= {name: Postings.joined(each(name), firsts) for name in ("words", "names", "identifiers")}
    parts |= {name: Vectors.joined(each(name)) for name in VECTORS}
    parts |= {name: Values.joined(each(name), firsts) for name in ("values", "languages")}
    spellings = sorted({word for own in each("spellings") for word in own.tobytes().split()})
    return Segment(
        **parts,
        spellings=np.frombuffer(b"\n".join(spellings), "u1"),
        units=Units.joined(each("units")),
        unit_words=Postings.joined(each("unit_words"), first_units),
        phrases=PhraseIndex.joined(each("phrases")),
        predictions=_joined_predictions(pieces, first_units),
    )


def _joined_predictions(pieces: Sequence[Segment], firsts: Array) -> Predictions | None:
    """A sub-segment without pictures has none."""
    if not any(piece.predictions for piece in pieces):
        return None
    none = Postings.counting([])
    each = [piece.predictions or Predictions(none, none, none, Blobs.of([""] * len(piece))) for piece in pieces]
    postings = {signal: Postings.joined([getattr(own, signal) for own in each], firsts) for signal in WORD_SIGNALS}
    return Predictions(**postings, annotations=Blobs.joined([own.annotations for own in each]))


def _spellings(records: list[Record]) -> Array:
    chunks = {chunk for record in records for chunk in f"{record.text} {record.names}".split()}
    return np.frombuffer("\n".join(sorted(set(words(" ".join(chunks))))).encode(), "u1")


def _filter_keys(record: Record) -> Iterator[bytes]:
    """A document has the folder and type of its file or, if it has none, those of its pictures."""
    document = record.document
    paths = [record.file] if record.file else document.pictures
    for path in (path for path in paths if isinstance(path, str)):
        yield from (folder_key(os.path.dirname(path)), type_key(os.path.splitext(path)[1]))
    yield kind_key("photo" if record.is_a_photo else "document")
    if document.title:
        yield title_key(document.title)
    for name, value in [("tags", document.tags), *document.fields.items()]:
        yield from field_keys(name, value)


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
