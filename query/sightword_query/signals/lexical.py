"""The `lexical` signal: BM25 from the term matrix, and matches in file and folder names."""

import math
from collections import Counter
from collections.abc import Iterator
from typing import ClassVar

import numpy as np

from sightword_engine import wordnet
from sightword_engine.arrays import Array
from sightword_engine.store.segments.postings import PostingList, values_at
from sightword_engine.store.segments.segment import Segment
from sightword_engine.text.analysis import term_key
from sightword_query.clauses import Clause, Features
from sightword_query.retrieval.candidates import Block, Candidates
from sightword_query.retrieval.scan import BRIEF, Scan, highest
from sightword_query.retrieval.statistics import Statistics
from sightword_query.signals.base import Signal, Terms, by_length

K1 = 1.2
B = 0.75
UNSEEN_DOCUMENTS = 10
READ_POSTINGS = 20_000  # of a query's rarest words
ANCHORS = 8  # of the best by BM25

WORDS = [*by_length("bm25", "bm25_of_best", "text_share"), "all_words", "brief*all_words", "rarest_word"]
NAMES = ["name_share", "all_names", "name_share*rarest_name"]


class Lexical(Signal):
    """A share is of the query's words, weighted by rarity. `rarest_word` is 1 over the least document frequency."""

    name = "lexical"
    features = ("bm25", "bm25_of_best", "text_share", "all_words", "rarest_word", "name_share", "all_names")
    together: ClassVar[Terms] = {"text": {"has_picture": NAMES, "has_text": [*WORDS, *NAMES]}}
    alone: ClassVar[Terms] = {"text": {"has_lexical": ["bm25", "bm25_of_best", "name_share"]}}

    def __init__(self, clause: Clause, statistics: Statistics, only: str | None) -> None:
        super().__init__(clause, statistics, only)
        spellings, repeats = dict(zip(clause.terms, clause.words, strict=True)), Counter(clause.terms)
        keys, segments = [list(map(term_key, own)) for own in repeats], [part.segment for part in statistics.parts]
        self._texts = [list(map(segment.words.lookup_any, keys)) for segment in segments]
        self._names = [list(map(segment.names.lookup_any, keys)) for segment in segments]
        frequencies = zip(repeats, *map(statistics.document_frequencies, (self._texts, self._names)), strict=True)
        facts = [
            (
                _idf(in_texts, statistics.texts) * (1 + math.log(repeats[term])),
                _idf(in_names, statistics.size),
                1 / max(in_texts, 1),
                1 / (in_names + in_texts) if in_names and not _is_ordinary(spellings[term]) else 0,
            )
            for term, in_texts, in_names in frequencies
        ]
        columns = np.array(facts, "f4").reshape(-1, 4).T[..., None]
        self._text_idf, self._name_idf, self._word_rarity, self._name_rarity = columns

    def compute(self, candidates: Candidates) -> Features:
        found = candidates.per_block(self._matches)
        return found | {
            "has_lexical": (found["bm25"] > 0) | (found["name_share"] > 0),
            "bm25": np.sqrt(found["bm25"]),
            "bm25_of_best": found["bm25"] / found["bm25"].max(initial=1e-9),
            "all_words": np.square(np.square(found["text_share"])),
            "all_names": np.square(np.square(found["name_share"])),
        }

    def propose(self, scan: Scan) -> Iterator[Array]:
        named = zip(self._name_idf, self._names[scan.number], strict=True)
        yield scan.best(self._bm25(scan, READ_POSTINGS), "words")
        yield scan.best(
            scan.summed([(rows, np.broadcast_to(idf, len(rows))) for idf, (rows, _) in named if len(rows)]), "words"
        )

    def ties(self, scan: Scan) -> Iterator[Array]:
        """Those that have every word of a brief query, in their text or in their names."""
        for postings in (self._texts[scan.number], self._names[scan.number]):
            if postings and self.clause.length <= BRIEF:
                (rows, _), *others = sorted(postings, key=lambda own: len(own[0]))
                yield rows[values_at(others, rows).all(axis=0)]

    def anchors(self, scan: Scan) -> Iterator[Array]:
        yield highest(*self._bm25(scan, READ_POSTINGS), ANCHORS)

    def fill(self, scan: Scan) -> Iterator[Array]:
        yield scan.best(self._bm25(scan, len(scan.segment.words.rows)), "words")
        if not self.only:
            yield np.flatnonzero((scan.segment.lengths > 0) & scan.allowed)[: scan.top]

    def matching_words(self, segment: Segment, row: int) -> list[str]:
        stemmed = zip(self.clause.words, self.clause.terms, strict=True)
        keys = ((word, term_key(term)) for word, terms in stemmed for term in terms)
        return [word for word, key in keys if segment.words.value(key, row) or segment.names.value(key, row)]

    def _matches(self, block: Block) -> Features:
        counts = values_at(self._texts[block.number], block.rows)
        written, named = counts > 0, values_at(self._names[block.number], block.rows) > 0
        return {
            "bm25": (self._text_idf * self._saturated(block.segment, block.rows, counts)).sum(axis=0),
            "text_share": (self._text_idf * written).sum(axis=0) / (self._text_idf.sum() + 1e-9),
            "name_share": (self._name_idf * named).sum(axis=0) / (self._name_idf.sum() + 1e-9),
            "rarest_word": (self._word_rarity * written).max(axis=0, initial=0),
            "rarest_name": (self._name_rarity * named).max(axis=0, initial=0),
        }

    def _bm25(self, scan: Scan, limit: int) -> PostingList:
        """From the rarest terms, until there are `limit` postings."""
        scored: list[PostingList] = []
        terms = zip(self._text_idf, self._texts[scan.number], strict=True)
        for idf, (rows, counts) in sorted(terms, key=lambda pair: -pair[0][0]):
            if scored and (limit := limit - len(rows)) < 0:
                break
            if len(rows := rows.astype(np.intp)):
                scored.append((rows, idf * self._saturated(scan.segment, rows, counts.astype("f4"))))
        return scan.summed(scored)

    def _saturated(self, segment: Segment, rows: Array, counts: Array) -> Array:
        slope, lengths = K1 * B / self.statistics.mean_length, segment.lengths[rows].astype("f4")
        saturated: Array = (K1 + 1) * counts / (counts + (K1 * (1 - B) + slope * lengths))
        return saturated


def _idf(frequency: int, documents: int) -> float:
    """A word that no document has counts like the rarest that one has.

    A few unseen documents are added, so that in a tiny collection a word is not common for being in two.
    """
    return math.log((documents + UNSEEN_DOCUMENTS) / (max(frequency, 1) + 0.5))


def _is_ordinary(word: str) -> bool:
    """One file called `red_logo.png` says little about "red car"; one called `Marek.jpg` says much about Marek."""
    lexicon = wordnet.compiled()
    return lexicon is not None and lexicon.is_ordinary(word)
