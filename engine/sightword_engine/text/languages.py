"""Which language a text is in, and the function words of each."""

from functools import cache
from typing import Any

from sightword_engine.text.analysis import ENGLISH, STOP_WORDS, fold, words

SAMPLE = 1200  # characters, from the middle of a text
MIN_BYTES = 24  # of letters. Other scripts than the Latin take more bytes, and tell their language sooner
PLAINLY_ENGLISH = 0.25  # the share of English function words from which the identifier is not even loaded
CONFIDENT, CERTAIN = 0.5, 0.99


def language_of(text: str) -> str:
    """Its ISO 639-1 code. A short text counts as English, and so does a doubtful one in the Latin script."""
    sample = text[max(len(text) - SAMPLE, 0) // 2 :][:SAMPLE]
    own = [word for word in words(sample) if word[0].isalpha()]
    if len("".join(own).encode()) < MIN_BYTES or sum(word in STOP_WORDS for word in own) >= PLAINLY_ENGLISH * len(own):
        return ENGLISH
    language, confidence = _identifier().classify(sample)
    is_doubtful = confidence < CONFIDENT and 2 * sum(word.isascii() for word in own) > len(own)
    is_a_list = sample.isascii() and function_words(language).isdisjoint(own) and confidence < CERTAIN  # of names, say
    return ENGLISH if is_doubtful or is_a_list else language


@cache
def function_words(language: str) -> frozenset[str]:
    """Snowball's list, folded. Some languages have none."""
    if language == ENGLISH:
        return STOP_WORDS
    from whoosh.lang.stopwords import stoplists

    return frozenset(map(fold, stoplists.get(language, ())))


@cache
def _identifier() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    identifier = LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
    identifier.set_languages([code for code in identifier.labels if len(code) == 2])  # the others are mostly dialects
    return identifier
