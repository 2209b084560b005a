"""The words of a query that the collection has taught."""

from collections.abc import Collection, Sequence

from sightword_engine import wordnet
from sightword_engine.models.tagger.vocabulary import Origin
from sightword_engine.models.tagger.word_models import WordModels
from sightword_engine.text.analysis import STOP_WORDS, is_unspaced, units, words
from sightword_engine.text.languages import function_words
from sightword_query.clauses import TaughtWord

OWN_NAME = 0.3  # a tag or name this novel is kept from the encoder, which would only be misled by it


def taught_words(text: str, models: WordModels | None) -> list[TaughtWord]:
    """Those that the models can predict."""
    if models is None:
        return []
    vocabulary, familiarity = models.vocabulary, models.learned.zero_shot.familiarity
    found = []
    for word, typed in vocabulary.found_in(text).items():
        if models.facts.kept[word]:
            reliability = float(models.facts.reliability[word])
            novelty = reliability * (1 - float(familiarity[word]))
            is_tag = bool(vocabulary.origins[word] == Origin.TAG)
            spelling = vocabulary.spellings.text(word)
            is_own_name = bool(
                novelty >= OWN_NAME and vocabulary.origins[word] != Origin.CAPTION and _may_be_a_name(spelling)
            )
            found.append(TaughtWord(word, spelling, typed, reliability, novelty, is_own_name, is_tag))
    return found


def _may_be_a_name(spelling: str) -> bool:
    lexicon = wordnet.compiled()
    return not (lexicon and spelling.islower() and all(lexicon.is_ordinary(unit.word) for unit in units(spelling)))


def without(text: str, taught: list[TaughtWord]) -> str:
    """The text less these words: "Bella on the beach" becomes "on the beach"."""
    cut = {at for word in taught for unit in word.typed for at in range(unit.start, unit.stop)}
    return " ".join("".join(" " if at in cut else char for at, char in enumerate(text)).split()) if cut else text


def stop_words(text: str, languages: Sequence[str]) -> frozenset[str]:
    """The function words of the language that has most of them in a query. "man" and "hat" do not make it German."""
    if len(languages) == 1:
        return function_words(*languages)
    lexicon, own = wordnet.compiled(), set(words(text))

    def evidence(listed: frozenset[str]) -> int:
        return sum(word in STOP_WORDS or not (lexicon and lexicon.count(word)) for word in own & listed)

    return max(map(function_words, languages), key=evidence)


def word_count(text: str, skipped: Collection[str] = STOP_WORDS) -> float:
    """Of the words that carry meaning. Two characters of an unspaced script count as one."""
    return sum(0.5 if is_unspaced(unit.word) else 1 for unit in units(text) if unit.word not in skipped)
