"""Senses in search: choosing the one that a query means, and weighing the hits by it."""

import shlex
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from sightword_engine.analysis import STOP_WORDS, content_terms, words
from sightword_engine.arrays import Array, unit
from sightword_engine.encoders.base import PictureEncoding
from sightword_engine.errors import SightwordError
from sightword_query.cues import Cue, with_vector
from sightword_query.hits import Choice, Hit, Hits
from sightword_query.options import Options
from sightword_query.searcher import Searcher
from sightword_query.senses import model
from sightword_query.senses.documents import Documents, holding
from sightword_query.senses.induction import MIN_DOCUMENTS
from sightword_query.senses.reader import SenseReader, WordReader
from sightword_query.senses.splitting import EXAMINED, ON_TOPIC, SURE, with_each_sense

SHORT_QUERY = 3  # content words. In a longer query the encoder settles senses by itself
OPEN = 0.15  # of the likeliest sense's probability, for another to stay open
OTHER_SENSE = 0.15  # a document this unlikely to have the chosen sense is about another
SENSE_PULL = 1.5  # of a chosen sense's description on the query's vector


@dataclass(frozen=True)
class Pick:
    """The sense that a query means by one word."""

    reader: WordReader
    sense: int
    still_open: Array  # the senses that a hit may have
    choice: Choice


def may_steer(text: str, options: Options, *, pictured: bool, literal: bool) -> bool:
    """Whether senses can change a search for this text."""
    count = len(_content(text))
    is_short = (1 if literal and not pictured else 0) < count <= SHORT_QUERY + pictured
    return options.senses and (bool(options.sense) or (is_short and not options.only))


@dataclass(frozen=True)
class Steering:
    """One search for `options.top` hits or more, whose first `page` the user sees first.

    With `literal`, hits are only weighted: none is dropped or moved in.
    """

    searcher: Searcher
    readers: SenseReader
    allowed: list[Array]
    options: Options
    page: int
    literal: bool

    def search(self, text: str, cue: Cue, others: list[Cue], pictures: Sequence[PictureEncoding]) -> Hits:
        """Search for a text that `may_steer`, with the query's other cues and its pictures."""
        if self.options.sense:
            return self._steered(cue, others, [self._asked_for(text, self.options.sense)], asked=True)
        content = _content(text)
        ambiguous = self._ambiguous_words(cue, content)
        if pictures or len(content) > 1:
            vector = cue.plain.direction if cue.plain else None
            picks = [_pick(reader, pictures, text if len(content) > 1 else "", vector) for reader in ambiguous]
            return self._steered(cue, others, [pick for pick in picks if pick], asked=False)
        if ambiguous:
            return with_each_sense(self._examined([*others, cue], 1), ambiguous[0], self.searcher, self.page)
        return Hits(self._examined([*others, cue], 0))

    def _ambiguous_words(self, cue: Cue, content: list[str]) -> list[WordReader]:
        """Not a taught name among other words, and not the "baseball" of "baseball bat"."""
        settled = {first for first, second in pairwise(content) if self.readers.wordnet_names(f"{first} {second}")}
        if len(content) > 1:
            settled |= {unit.word for word in cue.taught if word.is_own_name for unit in word.typed}
        open_words = (word for word in dict.fromkeys(content) if word not in settled)
        readers = (self.readers.of(word) for word in open_words if self._may_be_ambiguous(word, content))
        return [reader for reader in readers if len(set(reader.inventory.groups)) > 1]

    def _may_be_ambiguous(self, word: str, content: list[str]) -> bool:
        """A cheap test, so that most words never cost the encoder anything."""
        wordnet = self.readers.resources.wordnet
        if not word.isalpha():
            return False
        written = len(holding(self.searcher.generation.parts, content_terms(word), 2 * MIN_DOCUMENTS))
        known = len(self.readers.wordnet_names(word))
        if wordnet and wordnet.part_of_speech(word) in "ar":
            return False
        # Beside other words, a sense matters only where texts have the word: the encoder reads the rest right.
        return written >= 2 * MIN_DOCUMENTS or (known > 1 and (written > 0 or len(content) == 1))

    def _asked_for(self, text: str, name: str) -> Pick:
        """The sense may be of any few words of the query, or of a compound that ends in one: `baseball_bat.n.01`."""
        parts, own = words(text), " ".join(words(name.partition(".")[0].replace("_", " ")))
        spans = (parts[start : start + length] for length in (1, 2, 3, 4) for start in range(len(parts) - length + 1))
        for phrase in dict.fromkeys([*map(" ".join, spans), *[own] * (own.rpartition(" ")[2] in parts)]):
            if name in self.readers.wordnet_names(phrase) or phrase == own:
                reader = self.readers.of(phrase, name)
                if name in reader.inventory.names:
                    number, groups = reader.inventory.names.index(name), reader.inventory.groups
                    sense = reader.senses(np.eye(len(groups))[number])[0]
                    return Pick(reader, number, groups == groups[number], Choice(phrase, sense, "it was asked for"))
        word = shlex.quote(text) if len(parts) == 1 else "WORD"
        raise SightwordError(
            f"No word of the query has the sense '{name}'. List a word's senses: sightword senses {word}"
        )

    def _steered(self, cue: Cue, others: list[Cue], picks: list[Pick], *, asked: bool) -> Hits:
        """Weigh each hit by how likely it is to have the chosen senses."""
        if not picks:
            return Hits(self._examined([*others, cue], 0))
        descriptions = [
            pick.reader.inventory.candidates[pick.sense].look for pick in picks if pick.choice.sense.probability >= SURE
        ]
        pictured = any(other.kind == "image" and other.weight > 0 for other in others)
        if cue.plain and (asked or pictured) and (known := [one for one in descriptions if one is not None]):
            pull = SENSE_PULL / cue.length * sum(known)
            cue = with_vector(cue, unit(cue.plain.direction + pull), self.searcher.generation.models)
        hits = self._examined([*others, cue], 3)
        may_have_more = len(hits) > self.options.top
        for pick in picks if hits else ():
            documents = Documents(self.searcher.generation.parts, [hit.place for hit in hits])
            of_senses = pick.reader.in_documents(documents)
            of_group = of_senses[:, pick.still_open].sum(axis=1)
            factors = (of_senses[:, pick.sense] if asked else of_group) / of_senses.max(axis=1)
            written = documents.have(dict.fromkeys(content_terms(pick.choice.word), 1)) > 0
            # A rare sense is unlikely before any evidence, and no evidence is no reason to leave a hit out.
            prior = model.probabilities(pick.reader.inventory, {})[0, pick.still_open].sum()
            on_topic = written | np.array([hit.score >= ON_TOPIC for hit in hits])
            elsewhere = of_group < np.minimum(OTHER_SENSE, prior / np.where(on_topic, 2, 20))
            pick.choice.passed_over = int(np.sum(elsewhere & on_topic))
            labelled = (of_group > 0.5) & on_topic & (asked or (elsewhere & on_topic).any())
            # A sense that was only inferred moves nothing but the hits that clearly mean another.
            factors = factors if asked else np.where(elsewhere, factors, 1)
            hits = [
                replace(
                    hit,
                    score=hit.score * float(np.clip(factor, 1e-6, 1)),
                    sense=pick.choice.sense.name if has_it else None,
                )
                for hit, factor, has_it, dropped in zip(hits, factors, labelled, elsewhere, strict=True)
                if self.literal or not dropped
            ]
            if not hits:
                break
        steered = Hits(sorted(hits, key=lambda hit: -hit.score), choices=[pick.choice for pick in picks])
        steered.more = may_have_more
        return steered

    def _examined(self, cues: list[Cue], times: int) -> list[Hit]:
        return self.searcher.search(cues, self.allowed, replace(self.options, top=self.options.top + times * EXAMINED))


def _content(text: str) -> list[str]:
    return [word for word in words(text) if word not in STOP_WORDS]


def _pick(reader: WordReader, pictures: Sequence[PictureEncoding], context: str, vector: Array | None) -> Pick | None:
    """The senses that the evidence leaves open, if it rules any out. The prior alone never does."""
    inventory, evidence = reader.inventory, reader.query_evidence(pictures, context, vector)

    def given(*names: str) -> Array:
        probabilities: Array = model.probabilities(
            inventory, {name: evidence[name] for name in names if name in evidence}
        )[0]
        return probabilities

    prior, posterior = given(), given(*evidence)
    still_open = inventory.close[(posterior >= OPEN * posterior.max()) | (posterior >= prior)].any(axis=0)
    if still_open.all() or posterior[~still_open].sum() > prior[~still_open].sum() / 2:
        return None
    sense = reader.senses(posterior)[0]
    number = inventory.names.index(sense.name)
    sides = [("the picture", model.PICTURE)] * bool(pictures) + [("the other words", model.TEXT)] * bool(context)
    group = inventory.groups == inventory.groups[number]
    reasons = (f"by {side} {given(*names)[group].sum():.2f}" for side, names in [*sides, ("the prior alone", ())])
    return Pick(reader, number, still_open, Choice(inventory.word, sense, ", ".join(reasons)))
