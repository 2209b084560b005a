"""The words that a collection teaches."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from sightword_engine import wordnet
from sightword_engine.arrays import Array, find
from sightword_engine.store.packing import Blobs
from sightword_engine.text.analysis import STOP_WORDS, Unit, is_unspaced, stem, term_keys, units
from sightword_engine.wordnet.binding import bindings

LONGEST_PHRASE = 8  # words, or characters of an unspaced script, of a tag that a query can name


class Origin(IntEnum):
    """Where a word was met. The lowest that applies counts."""

    TAG = 0
    NAME = 1  # a caption word that is written with a capital
    CAPTION = 2
    FOLDER = 3


@dataclass(frozen=True)
class Vocabulary:
    """A word is a whole tag, or a stem from captions. It is found by its spelling or its stem.

    A name within a tag finds it too: "Bella" finds "Bella Smith", but "new" does not find "New York".
    """

    spellings: Blobs
    origins: Array
    counts: Array  # pictures in the collection that have it
    keys: Array  # sorted
    words_of_keys: Array
    longest: Array

    @classmethod
    def of(cls, spellings: Sequence[str], origins: Sequence[Origin], counts: Sequence[int]) -> "Vocabulary":
        """Where words compete for a key, an exact spelling wins, and then the earlier word."""
        split, lexicon = [[unit.word for unit in units(spelling)] for spelling in spellings], wordnet.compiled()
        exact = [(f"={' '.join(parts)}", word) for word, parts in enumerate(split)]
        stemmed = [(" ".join(map(stem, parts)), word) for word, parts in enumerate(split)]
        names = [
            (stem(part), word)
            for word, parts in enumerate(split)
            for part in (parts if len(parts) > 1 else ())
            if lexicon and part.isalpha() and not (part in STOP_WORDS or is_unspaced(part) or lexicon.is_ordinary(part))
        ]
        phrases, owners = zip(*exact, *stemmed, *names, strict=True)
        keys, first = np.unique(term_keys(phrases), return_index=True)
        longest = np.array(min(LONGEST_PHRASE, max(map(len, split))))
        return cls(
            Blobs.of(spellings),
            np.array(origins, "u1"),
            np.array(counts, "i4"),
            keys,
            np.array(owners, "i4")[first],
            longest,
        )

    def __len__(self) -> int:
        return len(self.spellings)

    def found_in(self, text: str) -> dict[int, list[Unit]]:
        """The words that a text names, longest phrase first, each with the units of the text that name it."""
        own = units(text)
        parts = [unit.word for unit in own]
        stems = list(map(stem, parts))
        spans = [
            (start, start + length)
            for length in range(int(self.longest), 0, -1)
            for start in range(len(parts) - length + 1)
        ]
        exact = find(self.keys, term_keys(f"={' '.join(parts[start:stop])}" for start, stop in spans))
        stemmed = find(self.keys, term_keys(" ".join(stems[start:stop]) for start, stop in spans))
        positions = np.where(exact >= 0, exact, stemmed)
        found: dict[int, list[Unit]] = {}
        used: set[int] = set()
        for span in np.flatnonzero(positions >= 0).tolist():
            start, stop = spans[span]
            if used.isdisjoint(range(start, stop)) and (
                exact[span] >= 0 or not STOP_WORDS.issuperset(parts[start:stop])
            ):
                used.update(range(start, stop))
                found.setdefault(int(self.words_of_keys[positions[span]]), []).extend(own[start:stop])
        return found

    def bindings(self, text: str, lexicon: wordnet.WordNet | None) -> list[tuple[int, int]]:
        """The adjectives of a text with their nouns, where both are in the vocabulary."""
        if lexicon is None:
            return []
        numbered = ([next(iter(self.found_in(word)), -1) for word in pair] for pair in bindings(text, lexicon))
        return [(adjective, noun) for adjective, noun in numbered if min(adjective, noun) >= 0]
