"""Before retrieval: which sense a query means, and the query turned toward it."""

import shlex
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from sightword_engine.arrays import Array, unit
from sightword_engine.encoders.base import PictureEncoding
from sightword_engine.errors import SightwordError
from sightword_engine.text.analysis import STOP_WORDS, content_terms, words
from sightword_query.clauses import Clause, QueryVector
from sightword_query.request.analyse import Analysed
from sightword_query.request.options import Options
from sightword_query.results.hits import Choice
from sightword_query.senses import model
from sightword_query.senses.diversify import EXAMINED
from sightword_query.senses.documents import holding
from sightword_query.senses.induction import MIN_DOCUMENTS
from sightword_query.senses.reader import SenseReader, WordReader

SHORT_QUERY = 3  # content words. In a longer query the models settle senses by themselves
OPEN = 0.15  # of the likeliest sense's probability, for another to stay open
SURE = 0.7  # the probability from which a sense turns the query
SENSE_PULL = 1.5  # of a chosen sense's description on the query's vectors


@dataclass(frozen=True)
class Pick:
    """The sense that a query means by one word."""

    reader: WordReader
    sense: int
    still_open: Array  # the senses that a hit may have
    choice: Choice


@dataclass(frozen=True)
class Interpretation:
    """The senses that a query means; or else its one word, whose hits may split among senses."""

    clauses: list[Clause]
    picks: Sequence[Pick] = ()
    open_word: WordReader | None = None

    @property
    def further_hits(self) -> int:
        """Beyond those that are asked for, since some will move up."""
        return EXAMINED * (3 if self.picks else bool(self.open_word))


def may_matter(query: Analysed, options: Options, *, in_full: bool) -> bool:
    """Whether senses can change the ranking."""
    is_short = (in_full and not query.pictures) < len(_content(query.text)) <= SHORT_QUERY + bool(query.pictures)
    return bool(query.text) and options["senses"] and (bool(options["sense"]) or (is_short and not options["only"]))


def interpret(query: Analysed, asked_for: str | None, readers: SenseReader) -> Interpretation:
    """For a query whose senses `may_matter`."""
    (*others, clause), content = query.clauses, _content(query.text)
    readers = readers.given(query.pictures)
    if asked_for:
        picks = _with_head(readers, query.text, _asked_for(readers, query.text, asked_for))
    elif query.pictures or len(content) > 1:
        context, vector = query.text if len(content) > 1 else "", clause.passage.direction if clause.passage else None
        each = (_pick(reader, query.pictures, context, vector) for reader in _ambiguous_words(readers, clause, content))
        picks = [pick for pick in each if pick]
    else:
        return Interpretation(query.clauses, open_word=next(iter(_ambiguous_words(readers, clause, content)), None))
    sure = [pick.reader.inventory.candidates[pick.sense] for pick in picks if pick.choice.sense.probability >= SURE]
    if asked_for or any(other.kind == "image" and other.weight > 0 for other in others):
        clause = replace(
            clause,
            plain=_pulled(clause.plain, [sense.look for sense in sure], clause.length),
            passage=_pulled(clause.passage, [sense.vector for sense in sure], clause.length),
        )
    return Interpretation([*others, clause], picks)


def _pulled(query: QueryVector | None, descriptions: list[Array | None], length: float) -> QueryVector | None:
    known = [one for one in descriptions if one is not None]
    return QueryVector(unit(query.direction + SENSE_PULL / length * sum(known))) if query and known else query


def _ambiguous_words(readers: SenseReader, clause: Clause, content: list[str]) -> list[WordReader]:
    """Not a taught name among other words, and not the "baseball" of "baseball bat"."""
    settled = {first for first, second in pairwise(content) if readers.wordnet_names(f"{first} {second}")}
    if len(content) > 1:
        settled |= {unit.word for word in clause.taught if word.is_own_name for unit in word.typed}
    open_words = (word for word in dict.fromkeys(content) if word not in settled)
    each = (readers.of(word) for word in open_words if _may_be_ambiguous(readers, word, content))
    return [reader for reader in each if len(set(reader.inventory.groups)) > 1]


def _may_be_ambiguous(readers: SenseReader, word: str, content: list[str]) -> bool:
    """A cheap test, so that most words never cost the models anything."""
    wordnet = readers.wordnet
    if not word.isalpha():
        return False
    written = len(holding(readers.snapshot.parts, content_terms(word), 2 * MIN_DOCUMENTS))
    known = len(readers.wordnet_names(word))
    if wordnet and wordnet.part_of_speech(word) in "ar":
        return False
    # Beside other words, a sense matters only where texts have the word: the models read the rest right.
    return written >= 2 * MIN_DOCUMENTS or (known > 1 and (written > 0 or len(content) == 1))


def _asked_for(readers: SenseReader, text: str, name: str) -> Pick:
    """The sense may be of any few words of the query, or of a compound that ends in one: `baseball_bat.n.01`."""
    parts, own = words(text), " ".join(words(name.partition(".")[0].replace("_", " ")))
    spans = (parts[start : start + length] for length in (1, 2, 3, 4) for start in range(len(parts) - length + 1))
    for phrase in dict.fromkeys([*map(" ".join, spans), *[own] * (own.rpartition(" ")[2] in parts)]):
        if name in readers.wordnet_names(phrase) or phrase == own:
            reader = readers.of(phrase, name)
            if name in reader.inventory.names:
                number, groups = reader.inventory.names.index(name), reader.inventory.groups
                sense = reader.senses(np.eye(len(groups))[number])[0]
                return Pick(reader, number, groups == groups[number], Choice(phrase, sense, "it was asked for"))
    word = shlex.quote(text) if len(parts) == 1 else "WORD"
    raise SightwordError(f"No word of the query has the sense '{name}'. List a word's senses: sightword senses {word}")


def _with_head(readers: SenseReader, text: str, pick: Pick) -> list[Pick]:
    """A compound rules nothing out by itself. Where only its last word was typed, it is that word's context."""
    *modifiers, head = words(compound := pick.choice.word)
    if set(modifiers) <= set(words(text)) or not readers.wordnet_names(head):
        return [pick]
    of_head = _pick(readers.of(head), (), compound, readers.context_vector(compound))
    return [pick, of_head] if of_head else [pick]


def _content(text: str) -> list[str]:
    return [word for word in words(text) if word not in STOP_WORDS]


def _pick(reader: WordReader, pictures: Sequence[PictureEncoding], context: str, vector: Array | None) -> Pick | None:
    """The senses that the evidence leaves open, if it rules any out. The prior alone never does."""
    inventory, features = reader.inventory, reader.query_features(pictures, context, vector)

    def given(*names: str) -> Array:
        probabilities: Array = model.probabilities(
            inventory, {name: features[name] for name in names if name in features}
        )[0]
        return probabilities

    prior, posterior = given(), given(*features)
    still_open = inventory.close[(posterior >= OPEN * posterior.max()) | (posterior >= prior)].any(axis=0)
    if still_open.all() or posterior[~still_open].sum() > prior[~still_open].sum() / 2:
        return None
    sense = reader.senses(posterior)[0]
    number = inventory.names.index(sense.name)
    sides = [("the picture", model.PICTURE)] * bool(pictures) + [("the other words", model.TEXT)] * bool(context)
    group = inventory.groups == inventory.groups[number]
    reasons = (f"by {side} {given(*names)[group].sum():.2f}" for side, names in [*sides, ("how common it is", ())])
    return Pick(reader, number, still_open, Choice(inventory.word, sense, ", ".join(reasons)))
