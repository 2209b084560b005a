"""Annotating with the collection's own words if it has any, or else with common nouns."""

from collections.abc import Iterator

import numpy as np

from sightword_engine.arrays import chunks
from sightword_engine.encoders.siglip.runtime import Siglip
from sightword_engine.errors import SightwordError
from sightword_engine.models.tagger.calibration import WORD_SIGNALS
from sightword_engine.store.snapshot import Snapshot
from sightword_query.annotation.annotate import LearnedAnnotator, Word
from sightword_query.annotation.dictionary import NOTHING_TAUGHT
from sightword_query.annotation.zero_shot import NounAnnotator
from sightword_query.resources import Resources

ANNOTATION_SIGNALS = (*WORD_SIGNALS, "embedding")


def annotator(
    snapshot: Snapshot, resources: Resources, count: int, only: str | None
) -> LearnedAnnotator | NounAnnotator:
    """For `count` words of one model, or of all."""
    if only not in (None, *ANNOTATION_SIGNALS):
        raise SightwordError(f"The signal '{only}' gives no words. Choose from: {', '.join(ANNOTATION_SIGNALS)}.")
    if not isinstance(count, int) or count < 1:
        raise SightwordError(f"words must be a whole number of 1 or more, not {count!r}.")
    if snapshot.models.words and snapshot.models.codebook and only != "embedding":
        return LearnedAnnotator(snapshot.models.words, snapshot.models.codebook)
    encoder = resources.encoder(single_threaded=True)
    if only in WORD_SIGNALS or not isinstance(encoder, Siglip):
        raise SightwordError(
            "The classic encoder knows no words of its own." if only == "embedding" else NOTHING_TAUGHT
        )
    return NounAnnotator.common(encoder, resources.encoder_key, resources.reporter)


def annotate_bare(
    snapshot: Snapshot, resources: Resources, count: int, only: str | None
) -> Iterator[tuple[str, list[Word]]]:
    """The id and the words of each document that has a picture and no text."""
    chosen = annotator(snapshot, resources, count, only)
    for part in snapshot.parts:
        bare = np.flatnonzero(part.live & (part.segment.kinds == 1))
        for rows in chunks(len(bare), 512) if len(bare) else ():
            records = [part.segment.record(row) for row in bare[rows]]
            with resources.encodings() as encodings:
                found = chosen.words([encodings.picture(record.digests[0]) for record in records], count, only)
            yield from zip((record.document.id for record in records), found, strict=True)
