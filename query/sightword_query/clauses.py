"""A clause: one text or one picture of a query, in the forms that the signals compare."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

from sightword_engine.arrays import Array
from sightword_engine.store.segments.segment import Segment
from sightword_engine.text.analysis import ENGLISH, Unit, stems, words
from sightword_engine.text.codes import code_term, codes

DEPENDABLE = 0.8  # the reliability from which a tag counts as fully taught

Features = dict[str, Array]  # by name, each with a value for each candidate or one for all
Rankers = Mapping[str, Mapping[str, float]]  # by the feature that says which units one applies to, its weights
RankerName = tuple[str, str, str]  # the kind of clause, the model, and the feature that it applies by
Subject = dict[int, float]  # what a picture shows: how sure each taught word is, by its number
Operator = Literal["AND", "OR", "NOT"]


@dataclass(frozen=True)
class TaughtWord:
    """A word of the vocabulary that a query names."""

    number: int
    spelling: str
    typed: list[Unit]
    reliability: float  # how well it was predicted on held-out pictures
    novelty: float  # the part of that which the encoder did not know by itself
    is_own_name: bool
    is_tag: bool  # tags are more complete than captions, so what they teach is worth more


@dataclass(frozen=True)
class QueryVector:
    """Scores a stored vector `x` as `x @ direction`; or, with a `centre`, by its whitened cosine."""

    direction: Array
    centre: Array | None = None


@dataclass(frozen=True)
class Formula:
    """A query's operators as a tree: a leaf, or an operator with its operands."""

    written: Callable[[Segment], Array]  # whether each row meets it by its words and fields
    words: str = ""  # of a leaf that a picture can meet by showing them
    operator: Operator | None = None
    operands: Sequence["Formula"] = ()

    def things(self, *, negated: bool = False) -> Iterator[tuple[str, bool]]:
        """The `words` of its leaves, and whether each is negated."""
        if self.words:
            yield self.words, negated
        for operand in self.operands:
            yield from operand.things(negated=negated != (self.operator == "NOT"))


@dataclass(frozen=True)
class Clause:
    """A vector is None where it has nothing to compare."""

    kind: str  # "text", "image", or the "subject" of a picture
    plain: QueryVector | None  # in the encoder's space
    whitened: Mapping[str, QueryVector]  # for the kinds of vector that are of its own kind
    latent: QueryVector | None  # in the LSI space
    words: list[str]  # those that carry meaning, and codes such as sku-12
    taught: list[TaughtWord]
    length: float = 1  # in words, a taught name or a whole tag counting as one
    only_names: bool = False
    weight: float = 1  # beside the query's other clauses; below zero for something to avoid
    subject: Subject | None = None
    liked: Sequence[QueryVector] = ()  # pictures, whose neighbours gain log-odds
    ordinary: Collection[str] = ()  # those of its words that are no names or codes
    passage: QueryVector | None = None  # in the text model's space
    rankers: Sequence[RankerName] = ()  # in the place of those of its kind
    bare_only: bool = False  # whether it judges only the pictures without text
    languages: Sequence[str] = (ENGLISH,)  # of the collection: a few words do not tell their own
    pictures_only: bool = False  # whether it judges pictures by themselves, and no text
    affirmed: str = ""  # its loose words less what they negate, where those rank pictures in its place
    formula: Formula | None = None  # that a picture may meet by what it shows
    parts: Mapping[str, "Clause"] = field(default_factory=dict)  # for the words of those two

    @property
    def tag_share(self) -> float:
        """How much of it the collection has taught by tags."""
        return min(1, sum(min(1, word.reliability / DEPENDABLE) for word in self.taught if word.is_tag) / self.length)

    @cached_property
    def terms(self) -> list[tuple[str, ...]]:
        """For each of `words`, its distinct stems in the `languages`. A code has one, which its pieces have too."""
        whole = {code: code_term(code) for code in codes(" ".join(self.words))}
        within = {piece: (term,) for code, term in whole.items() for piece in words(code)}
        return [
            (whole[word],) if word in whole else stems(word, self.languages) + within.get(word, ())
            for word in self.words
        ]
