"""Reading the bimodal dictionary: the words by visualness, and what one word looks like."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from sightword_engine.arrays import largest
from sightword_engine.documents import ImageInput
from sightword_engine.encoders.base import PictureEncoding
from sightword_engine.errors import SightwordError
from sightword_engine.models.tagger.vocabulary import Origin
from sightword_engine.models.tagger.word_models import WordModels
from sightword_engine.models.visual.pictures import Pictures
from sightword_engine.store.snapshot import Snapshot
from sightword_query.annotation.annotate import Region, region_of

EXAMPLES_PER_TERM = 6
EXAMPLE_DOCUMENTS = 300
NOTHING_TAUGHT = "This collection has taught no words. Give a few pictures tags or captions, and index them."


@dataclass(frozen=True)
class Entry:
    """A word that the collection has taught."""

    word: str
    origin: str  # "tag", "name", "caption" or "folder"
    pictures: int
    visualness: float  # bits by which the entropy of its regions lies below chance
    reliability: float  # from 0 to 1: how well it is predicted on held-out pictures
    pruned: bool


@dataclass(frozen=True)
class Example:
    """A region of an indexed picture."""

    id: str
    image: ImageInput
    region: Region


@dataclass(frozen=True)
class VisualTerm:
    """One way in which a word looks. `probability` is P(visual term | word)."""

    term: int
    probability: float
    examples: list[Example]


def entries(snapshot: Snapshot) -> list[Entry]:
    """Most visual first."""
    if not (models := snapshot.models.words):
        return []
    vocabulary, facts = models.vocabulary, models.facts
    return [
        Entry(
            vocabulary.spellings.text(word),
            Origin(vocabulary.origins[word]).name.lower(),
            int(vocabulary.counts[word]),
            float(facts.visualness[word]),
            float(facts.reliability[word]),
            not facts.kept[word],
        )
        for word in largest(facts.visualness, len(vocabulary))
        if word not in snapshot.contents.withdrawn
    ]


def word_number(word: str, models: WordModels) -> int:
    """The word's place in the vocabulary."""
    found = list(models.vocabulary.found_in(word))
    if len(found) != 1:
        raise SightwordError(f"'{word}' is not a word that this collection has taught. List them: sightword dictionary")
    if not models.facts.kept[found[0]]:
        raise SightwordError(f"'{word}' was pruned: its pictures do not look alike. To keep it, make it a tag.")
    return found[0]


def look_up(
    spelling: str, count: int, snapshot: Snapshot, encoding_of: Callable[[str], PictureEncoding]
) -> list[VisualTerm]:
    """A word's likeliest visual terms, with examples from the documents in which the dictionary sees it most."""
    models, codebook = snapshot.models.words, snapshot.models.codebook
    if not (models and codebook):
        raise SightwordError(NOTHING_TAUGHT)
    if not isinstance(spelling, str) or not isinstance(count, int) or count < 1:
        raise SightwordError("Give a word as a str, and 1 or more terms.")
    word, records = word_number(spelling, models), []
    for part in snapshot.parts:
        if part.segment.predictions:
            rows, strengths = part.segment.predictions.dictionary.lookup(word)
            best = rows[largest(strengths, max(EXAMPLE_DOCUMENTS // len(snapshot.parts), 1))].tolist()
            records += [part.segment.record(row) for row in best if part.live[row]]
    probabilities = models.dictionary.visual_terms(word)
    shown = [
        (record.document.id, *pair)
        for record in records
        for pair in zip(record.document.pictures, record.digests, strict=True)
    ]
    encodings = [encoding_of(digest) for *_, digest in shown]
    terms, shares = Pictures.of(encodings, codebook).visual_terms() if shown else np.zeros((2, 0, 1, 1))
    found = []
    for term in largest(probabilities, min(count, int(np.sum(probabilities > 0)))).tolist():
        fits = (shares * (terms == term)).sum(axis=-1)
        best = [picture for picture in largest(fits.max(axis=1), EXAMPLES_PER_TERM) if fits[picture].any()]
        examples = [Example(shown[n][0], shown[n][1], region_of(encodings[n], fits[n].argmax(), [])) for n in best]
        found.append(VisualTerm(term, float(probabilities[term]), examples))
    return found
