"""The `lexical` signal: BM25 from the term matrix, and matches in file and folder names."""

import math
from collections import Counter
from collections.abc import Iterator

import numpy as np

from sightword_engine import wordnet
from sightword_engine.analysis import stem, term_key
from sightword_engine.arrays import Array
from sightword_engine.store.generation import Part
from sightword_engine.store.postings import Run, values_at

K1 = 1.2
B = 0.75
UNSEEN_DOCUMENTS = 10

Columns = dict[str, Array]  # a value for each of some rows


class Lexicon:
    """Word statistics over all segments, counting only the documents that are alive."""

    def __init__(self, parts: list[Part]) -> None:
        self.parts, self.size = parts, sum(map(len, parts))
        self._gone = [np.array(sorted(part.gone), "i8") for part in parts]
        lengths = [part.segment.lengths[part.alive] if part.gone else part.segment.lengths for part in parts]
        self.texts = int(sum(map(np.count_nonzero, lengths)))
        self.mean_length = max(1.0, sum(float(part.sum()) for part in lengths) / max(self.texts, 1))

    def holders(self, runs: list[list[Run]]) -> list[int]:
        """For each term, from its run in each segment."""
        counts = np.array([[len(rows) for rows, _ in own] for own in runs]).sum(axis=0)
        for own, gone in zip(runs, self._gone, strict=True):
            counts -= np.count_nonzero(values_at(own, gone), axis=1) if len(gone) else 0
        return list(counts.tolist())


class Match:
    """The words of one query."""

    def __init__(self, words: list[str], lexicon: Lexicon) -> None:
        self._lexicon, spellings, repeats = lexicon, {stem(word): word for word in words}, Counter(map(stem, words))
        keys, segments = list(map(term_key, repeats)), [part.segment for part in lexicon.parts]
        self._texts = [list(map(segment.words.lookup, keys)) for segment in segments]
        self._names = [list(map(segment.names.lookup, keys)) for segment in segments]
        holders = zip(repeats, lexicon.holders(self._texts), lexicon.holders(self._names), strict=True)
        facts = [
            (
                _idf(in_texts, lexicon.texts) * (1 + math.log(repeats[term])),
                _idf(in_names, lexicon.size),
                1 / max(in_texts, 1),
                1 / (in_names + in_texts) if in_names and not _is_ordinary(spellings[term]) else 0,
            )
            for term, in_texts, in_names in holders
        ]
        self._text_idf, self._name_idf, self._word_rarity, self._name_rarity = (
            np.array(facts, "f4").reshape(-1, 4).T[..., None]
        )

    def columns(self, number: int, rows: Array) -> Columns:
        """For some rows of a segment: `bm25`; the share of the query's words, weighted by rarity, in the text and
        in the names; and 1 over the number of documents that hold the rarest matching word, and name."""
        counts, named = values_at(self._texts[number], rows), values_at(self._names[number], rows) > 0
        written = counts > 0
        return {
            "bm25": (self._text_idf * self._saturated(number, rows, counts)).sum(axis=0),
            "text_share": (self._text_idf * written).sum(axis=0) / (self._text_idf.sum() + 1e-9),
            "name_share": (self._name_idf * named).sum(axis=0) / (self._name_idf.sum() + 1e-9),
            "rarest_word": (self._word_rarity * written).max(axis=0, initial=0),
            "rarest_name": (self._name_rarity * named).max(axis=0, initial=0),
        }

    def scored_texts(self, number: int, limit: int) -> list[Run]:
        """Each term's part of BM25, rarest first, until there are `limit` entries."""
        scored: list[Run] = []
        for idf, (rows, counts) in sorted(
            zip(self._text_idf, self._texts[number], strict=True), key=lambda pair: -pair[0][0]
        ):
            if scored and (limit := limit - len(rows)) < 0:
                break
            if len(rows):
                scored.append((rows := rows.astype(np.intp), idf * self._saturated(number, rows, counts.astype("f4"))))
        return scored

    def scored_names(self, number: int) -> list[Run]:
        """Each term's part of the share of names."""
        runs = zip(self._name_idf, self._names[number], strict=True)
        return [(rows, np.broadcast_to(idf, len(rows))) for idf, (rows, _) in runs if len(rows)]

    def with_every_word(self, number: int) -> Iterator[Array]:
        """The rows that have them all in their text; and those that have them in their names."""
        for runs in filter(None, (self._texts[number], self._names[number])):
            (rows, _), *others = sorted(runs, key=lambda run: len(run[0]))
            yield rows[values_at(others, rows).all(axis=0)]

    def _saturated(self, number: int, rows: Array, counts: Array) -> Array:
        lengths = self._lexicon.parts[number].segment.lengths[rows].astype("f4")
        saturated: Array = (K1 + 1) * counts / (counts + (K1 * (1 - B) + K1 * B / self._lexicon.mean_length * lengths))
        return saturated


def _idf(holders: int, documents: int) -> float:
    """A word that no document has counts like the rarest that one has.

    A few unseen documents are added, so that in a tiny collection a word is not common for being in two.
    """
    return math.log((documents + UNSEEN_DOCUMENTS) / (max(holders, 1) + 0.5))


def _is_ordinary(word: str) -> bool:
    """One file called `red_logo.png` says little about "red car"; one called `Marek.jpg` says much about Marek."""
    lexicon = wordnet.compiled()
    return lexicon is not None and lexicon.is_ordinary(word)
