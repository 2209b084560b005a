"""What the word models make of each picture, in the form that search reads."""

import numpy as np

from sightword_engine.arrays import Array, chunks, largest_per_row
from sightword_engine.models.bundle import Models
from sightword_engine.models.tagger.calibration import WORD_SIGNALS, strength
from sightword_engine.store.packing import Blobs
from sightword_engine.store.segments.postings import Postings
from sightword_engine.store.segments.segment import Predictions
from sightword_engine.store.segments.units import PICTURE
from sightword_indexer.build.batch import Batch

WORDS_KEPT = {"learned": 40, "dictionary": 16, "translation": 16}  # for each picture; the rest count as zero
ANNOTATIONS = 5
ANNOTATION_PROBABILITY = 0.3


def predict(batch: Batch, models: Models) -> Predictions | None:
    """None if there are no pictures, or no words to predict."""
    words, codebook, pictures = models.words, models.codebook, batch.placed
    if not (words and codebook and pictures):
        return None
    spellings, kept = words.vocabulary.spellings.texts(), np.flatnonzero(words.facts.kept)
    strongest: dict[str, list[tuple[Array, Array]]] = {signal: [] for signal in WORD_SIGNALS}
    annotations: list[dict[str, None]] = [{} for _ in range(len(batch))]
    for rows in chunks(len(pictures), 1024):
        scores = words.scores(pictures[rows], codebook)
        for signal, found in strongest.items():
            found.append(largest_per_row(strength(scores[signal][:, kept]), WORDS_KEPT[signal]))
        likeliest, probabilities = largest_per_row(words.probabilities(scores), ANNOTATIONS)
        for picture, place in zip(*np.nonzero(probabilities >= ANNOTATION_PROBABILITY), strict=True):
            annotations[batch.pictures.rows[rows][picture]][spellings[likeliest[picture, place]]] = None
    holders = _holders(batch)
    postings = {signal: _by_unit(found, kept, holders) for signal, found in strongest.items()}
    return Predictions(**postings, annotations=Blobs.of("\n".join(own) for own in annotations))


def _holders(batch: Batch) -> Array:
    """The unit of each picture."""
    units = np.flatnonzero(batch.units.kinds & PICTURE)
    return units[np.lexsort([batch.units.numbers("picture", units), batch.units.documents[units]])]


def _by_unit(found: list[tuple[Array, Array]], kept: Array, holders: Array) -> Postings:
    order = np.argsort(holders)
    columns, values = (np.concatenate(part)[order] for part in zip(*found, strict=True))
    seen = values != 0
    return Postings.of(kept[columns[seen]], holders[order][seen.nonzero()[0]], values[seen])
