"""The part of the Python interface that speaks in the collection's own words."""

from collections.abc import Iterator

import numpy as np

from sightword.handle import Handle
from sightword_engine.arrays import chunks, largest
from sightword_engine.documents import ImageInput
from sightword_engine.encoders.siglip.runtime import Siglip
from sightword_engine.errors import SightwordError
from sightword_engine.models.calibration import WORD_SIGNALS
from sightword_engine.store.generation import Generation
from sightword_query import dictionary
from sightword_query.annotation import LearnedAnnotator, Region, Word
from sightword_query.dictionary import Entry, VisualTerm
from sightword_query.nouns import NounAnnotator

ANNOTATION_SIGNALS = (*WORD_SIGNALS, "embedding")
EXAMPLE_DOCUMENTS = 300
NOTHING_TAUGHT = "This collection has taught no words. Give a few pictures tags or captions, and index them."


class Words:
    """Annotation and the dictionary. `Index` inherits these methods."""

    _handle: Handle

    def annotate(self, image: ImageInput, words: int = 5, *, only: str | None = None) -> list[Word]:
        """Words for a picture, likeliest first, from the collection's own if it has any.

        `only` asks one model: `learned`, `dictionary` or `translation`; or `embedding`, for common nouns.
        """
        annotator = self._annotator(self._handle.searcher().generation, words, only)
        return annotator.words([self._handle.encode_picture(image)[1]], words, only)[0]

    def annotate_all(self, words: int = 5, *, only: str | None = None) -> Iterator[tuple[str, list[Word]]]:
        """The id and the words of each indexed document that has a picture and no text."""
        current = self._handle.searcher().generation
        annotator = self._annotator(current, words, only)
        for part in current.parts:
            bare = np.flatnonzero(part.alive & (part.segment.kinds == 1))
            for rows in chunks(len(bare), 512) if len(bare) else ():
                records = [part.segment.record(row) for row in bare[rows]]
                with self._handle.encodings() as encodings:
                    found = annotator.words([encodings.picture(record.digests[0]) for record in records], words, only)
                yield from zip((record.document.id for record in records), found, strict=True)

    def annotate_regions(self, image: ImageInput, words: int = 1, *, caption: str | None = None) -> list[Region]:
        """A picture's regions with their words, largest first.

        The words of `caption` are favoured. For an indexed picture it defaults to the document's own text.
        """
        current = self._handle.searcher().generation
        annotator = self._annotator(current, words, None)
        digest, encoding = self._handle.encode_picture(image)
        if caption is None:
            caption = "\n".join(current.parts[n].segment.record(row).text[:2000] for n, row in current.holding(digest))
        return annotator.regions(encoding, words, caption)

    def dictionary(self) -> list[Entry]:
        """The words that the collection has taught, most visual first."""
        current = self._handle.searcher().generation
        return dictionary.entries(models, current.contents.withdrawn) if (models := current.models.words) else []

    def look_up(self, word: str, terms: int = 5) -> list[VisualTerm]:
        """What a word looks like: its likeliest visual terms, each with example regions."""
        current = self._handle.searcher().generation
        models, codebook = current.models.words, current.models.codebook
        if not (models and codebook):
            raise SightwordError(NOTHING_TAUGHT)
        if not isinstance(word, str) or not isinstance(terms, int) or terms < 1:
            raise SightwordError("Give a word as a str, and 1 or more terms.")
        number, records = dictionary.word_number(word, models), []
        for part in current.parts:
            if part.segment.predictions:
                rows, strengths = part.segment.predictions.dictionary.lookup(number)
                best = rows[largest(strengths, max(EXAMPLE_DOCUMENTS // len(current.parts), 1))].tolist()
                records += [part.segment.record(row) for row in best if part.alive[row]]
        with self._handle.encodings() as encodings:
            return dictionary.visual_terms(number, terms, models, codebook, records, encodings.picture)

    def _annotator(self, current: Generation, count: int, only: str | None) -> LearnedAnnotator | NounAnnotator:
        if only not in (None, *ANNOTATION_SIGNALS):
            raise SightwordError(f"The signal '{only}' gives no words. Choose from: {', '.join(ANNOTATION_SIGNALS)}.")
        if not isinstance(count, int) or count < 1:
            raise SightwordError(f"words must be a whole number of 1 or more, not {count!r}.")
        if current.models.words and current.models.codebook and only != "embedding":
            return LearnedAnnotator(current.models.words, current.models.codebook)
        encoder = self._handle.encoder(bulk=True)
        if only in WORD_SIGNALS or not isinstance(encoder, Siglip):
            raise SightwordError(
                "The classic encoder knows no words of its own." if only == "embedding" else NOTHING_TAUGHT
            )
        return NounAnnotator.common(encoder, self._handle.choice().key, self._handle.reporter)
