"""The part of the Python interface that tells word senses apart."""

from sightword.handle import Handle
from sightword_engine import wordnet
from sightword_engine.analysis import words
from sightword_engine.documents import ImageInput
from sightword_engine.errors import SightwordError
from sightword_query.hits import Sense
from sightword_query.senses import model

EXAMPLES = 3
MAX_WORD_CHARACTERS = 200
CONTEXT_BEFORE, CONTEXT_LENGTH = 150, 600  # characters


class Senses:
    """`Index` inherits this."""

    _handle: Handle

    def disambiguate(self, word: str, image: ImageInput | None = None, context: str | None = None) -> list[Sense]:
        """The senses of a noun, likeliest first, given a picture, the text around it, both or neither.

        They come from WordNet and from the collection. The index need not exist.
        """
        if not isinstance(word, str) or not words(word) or len(word) > MAX_WORD_CHARACTERS:
            raise SightwordError("Give a word to disambiguate, such as bat or 'baseball bat'.")
        word = " ".join(word.lower().replace("_", " ").split())
        if not isinstance(context, str | None):
            raise SightwordError(f"context must be a str, not {type(context).__name__}.")
        encoder = self._handle.encoder(bulk=False)
        wordnet.prepared(self._handle.reporter, download=False)
        readers = self._handle.sense_reader()
        reader = readers.of(word)
        if not len(reader.inventory):
            advice = "Check its spelling." if readers.resources.wordnet else f"WordNet is missing. {wordnet.MISSING}"
            raise SightwordError(f"'{word}' is neither a known noun nor in any document. {advice}")
        pictures = [] if image is None else [self._handle.encode_picture(image)[1]]
        context = _around(word, context or "")
        vector = encoder.text(context) if context and encoder.reads_text else None
        evidence = reader.query_evidence(pictures, context, vector)
        return reader.senses(model.probabilities(reader.inventory, evidence)[0], EXAMPLES)


def _around(word: str, context: str) -> str:
    """The encoder reads only the start of a text, so a long one is cut to the word's surroundings."""
    start = max(0, context.lower().find(word) - CONTEXT_BEFORE) if len(context) > 2 * CONTEXT_BEFORE else 0
    return " ".join(context[start : start + CONTEXT_LENGTH].split())
