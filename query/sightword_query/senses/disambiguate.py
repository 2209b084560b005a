"""A word's senses, given a picture, the text around it, both or neither."""

from collections.abc import Callable

from sightword_engine import wordnet
from sightword_engine.documents import ImageInput
from sightword_engine.errors import SightwordError
from sightword_engine.text.analysis import words
from sightword_query.resources import Resources
from sightword_query.results.hits import Sense
from sightword_query.senses import model
from sightword_query.senses.reader import SenseReader

EXAMPLES = 3
MAX_WORD_CHARACTERS = 200
CONTEXT_BEFORE, CONTEXT_LENGTH = 150, 600  # characters


def disambiguate(
    word: str,
    image: ImageInput | None,
    context: str | None,
    readers_of: Callable[[], SenseReader],
    resources: Resources,
) -> list[Sense]:
    """Likeliest first. The readers are asked for once WordNet is ready."""
    if not isinstance(word, str) or not words(word) or len(word) > MAX_WORD_CHARACTERS:
        raise SightwordError("Give a word to disambiguate, such as bat or 'baseball bat'.")
    word = " ".join(word.lower().replace("_", " ").split())
    if not isinstance(context, str | None):
        raise SightwordError(f"context must be a str, not {type(context).__name__}.")
    wordnet.prepared(resources.reporter, download=False)
    pictures = [] if image is None else [resources.encode_picture(image)[1]]
    readers = readers_of().given(pictures)
    reader = readers.of(word)
    if not len(reader.inventory):
        advice = "Check its spelling." if readers.wordnet else f"WordNet is missing. {wordnet.MISSING}"
        raise SightwordError(f"'{word}' is neither a known noun nor in any document. {advice}")
    context = _around(word, context or "")
    features = reader.query_features(pictures, context, readers.context_vector(context))
    return reader.senses(model.probabilities(reader.inventory, features)[0], EXAMPLES)


def _around(word: str, context: str) -> str:
    """The text model reads only the start of a text, so a long one is cut to the word's surroundings."""
    start = max(0, context.lower().find(word) - CONTEXT_BEFORE) if len(context) > 2 * CONTEXT_BEFORE else 0
    return " ".join(context[start : start + CONTEXT_LENGTH].split())
