"""The `lexical` signal: BM25 from the term matrix, and matches in file and folder names."""

from collections import Counter
from collections.abc import Iterator
from typing import ClassVar

import numpy as np

from sightword_engine.arrays import Array
from sightword_engine.store.segments.postings import PostingList, values_at
from sightword_engine.store.segments.segment import Segment
from sightword_engine.text.analysis import term_key
from sightword_query.clauses import Clause, Features
from sightword_query.retrieval.candidates import Block, Candidates
from sightword_query.retrieval.scan import BRIEF, Scan, highest
from sightword_query.retrieval.statistics import Corpus, Statistics
from sightword_query.signals.base import Signal, Terms, by_length

K1 = 1.2
B = 0.75
UNSEEN_DOCUMENTS = 10
READ_POSTINGS = 20_000  # of a query's rarest words
ANCHORS = 8  # of the best by BM25

WORDS = [*by_length("text_share"), "long*bm25_share", "long*best_share", *by_length("brief*all_words"), "rarest_word"]
NAMES = ["name_share", "all_names", "name_share*rarest_name"]
WORD_PEAKS = ["wordy*bm25_share", "all_words", "rarest_word*text_share"]
NAME_PEAKS = ["name_share", "name_share*rarest_name"]


class Bm25:
    """Of some terms, over the documents or over the units."""

    def __init__(self, postings: list[list[PostingList]], repeats: Array, corpus: Corpus) -> None:
        self.postings, self._corpus = postings, corpus
        self.frequencies = np.array(corpus.frequencies(postings), "f4")[:, None]
        self.idf = _idf(self.frequencies, corpus.texts) * (1 + np.log(repeats))

    def scores(self, number: int, rows: Array) -> tuple[Array, Array]:
        """For some rows of a segment: the score, and whether each term is there."""
        counts = values_at(self.postings[number], rows)
        return (self.idf * self._saturated(number, rows, counts)).sum(axis=0), counts > 0

    def share(self, scores: Array) -> Array:
        """Of what a text would score that had every term once, the unknown ones too."""
        return scores / float(self.idf.sum() + 1e-9)

    def scanned(self, scan: Scan, limit: int) -> PostingList:
        """From the rarest terms, until there are `limit` postings."""
        scored: list[PostingList] = []
        for idf, (rows, counts) in sorted(
            zip(self.idf, self.postings[scan.number], strict=True), key=lambda pair: -pair[0][0]
        ):
            if scored and (limit := limit - len(rows)) < 0:
                break
            if len(rows := rows.astype(np.intp)):
                scored.append((rows, idf * self._saturated(scan.number, rows, counts.astype("f4"))))
        return scan.summed(scored)

    def _saturated(self, number: int, rows: Array, counts: Array) -> Array:
        slope, lengths = K1 * B / self._corpus.mean_length, self._corpus.lengths[number][rows].astype("f4")
        saturated: Array = (K1 + 1) * counts / (counts + (K1 * (1 - B) + slope * lengths))
        return saturated


class Lexical(Signal):
    """A share is of the query's words, weighted by rarity. `best_share` is that of BM25, for the unit or its document.

    `rarest_word` and `rarest_name` are 1 over the least document frequency, among the words that are not ordinary.
    """

    name = "lexical"
    features = ("bm25", "bm25_share", "best_share", "text_share", "all_words", "rarest_word", "name_share", "all_names")
    together: ClassVar[Terms] = {"text": {"has_picture": NAMES, "has_text": [*WORDS, *NAMES]}}
    alone: ClassVar[Terms] = {"text": {"has_lexical": ["bm25", "best_share", "name_share"]}}
    peaks: ClassVar[Terms] = {
        "text": {
            "photo_gate": NAME_PEAKS,
            "text_gate": ["every_word"],  # a text that has every word is an answer, whatever it is about
            "caption_gate": [*WORD_PEAKS, *NAME_PEAKS],
            "article_gate": [*WORD_PEAKS, *NAME_PEAKS],
        }
    }

    def __init__(self, clause: Clause, statistics: Statistics, only: str | None) -> None:
        super().__init__(clause, statistics, only)
        spellings, repeats = dict(zip(clause.terms, clause.words, strict=True)), Counter(clause.terms)
        keys, counts = [list(map(term_key, own)) for own in repeats], np.array(list(repeats.values()), "f4")[:, None]

        def postings(name: str) -> list[list[PostingList]]:
            return [list(map(getattr(part.segment, name).lookup_any, keys)) for part in statistics.parts]

        self._documents = self._units = Bm25(postings("words"), counts, statistics.documents)
        if statistics.units is not statistics.documents:
            self._units = Bm25(postings("unit_words"), counts, statistics.units)
        self._names = postings("names")
        in_texts, in_names = (
            self._documents.frequencies,
            np.array(statistics.documents.frequencies(self._names), "f4")[:, None],
        )
        unusual = np.array([spellings[term] not in clause.ordinary for term in repeats], "f4")[:, None]
        self._name_idf = _idf(in_names, statistics.size)
        self._word_rarity, self._name_rarity = (unusual / np.maximum(own, 1) for own in (in_texts, in_texts + in_names))

    def compute(self, candidates: Candidates) -> Features:
        found = candidates.per_block(self._matches)
        return found | {
            "has_lexical": (found["bm25"] > 0) | (found["name_share"] > 0),
            "bm25": np.sqrt(found["bm25"]),
            "all_words": np.square(np.square(found["text_share"])),
            "every_word": found["text_share"] > 0.999,
            "all_names": np.square(np.square(found["name_share"])),
        }

    def propose(self, scan: Scan) -> Iterator[Array]:
        named = zip(self._name_idf, self._named_units(scan), strict=True)
        yield scan.best(self._units.scanned(scan, READ_POSTINGS), "words")
        yield scan.best(
            scan.summed([(units, np.broadcast_to(idf, len(units))) for idf, (units, _) in named if len(units)]), "words"
        )

    def ties(self, scan: Scan) -> Iterator[Array]:
        """Those that have every word of a brief query, in their text or in their names."""
        for postings in (self._units.postings[scan.number], self._named_units(scan)):
            if postings and self.clause.length <= BRIEF:
                (units, _), *others = sorted(postings, key=lambda own: len(own[0]))
                yield units[values_at(others, units).all(axis=0)]

    def anchors(self, scan: Scan) -> Iterator[Array]:
        yield highest(*self._units.scanned(scan, READ_POSTINGS), ANCHORS)

    def fill(self, scan: Scan) -> Iterator[Array]:
        yield scan.one_each(np.unique(self._units.scanned(scan, len(scan.segment.unit_words.rows))[0]))
        if not self.only:
            yield scan.one_each(np.flatnonzero(scan.segment.units.lengths))

    def matching_words(self, segment: Segment, row: int) -> list[str]:
        stemmed = zip(self.clause.words, self.clause.terms, strict=True)
        keys = ((word, term_key(term)) for word, terms in stemmed for term in terms)
        return [word for word, key in keys if segment.words.value(key, row) or segment.names.value(key, row)]

    def _named_units(self, scan: Scan) -> list[PostingList]:
        """A document's first unit stands for it."""
        return [(scan.segment.units.starts[rows], values) for rows, values in self._names[scan.number]]

    def _matches(self, block: Block) -> Features:
        (rows, owners), units = block.documents, self._units
        bm25, written = units.scores(block.number, block.units)
        whole = bm25 if units is self._documents else self._documents.scores(block.number, rows)[0][owners]
        named = values_at(self._names[block.number], rows) > 0
        return {
            "bm25": bm25,
            "bm25_share": units.share(bm25),
            "best_share": np.maximum(units.share(bm25), self._documents.share(whole)),
            "text_share": units.share((units.idf * written).sum(axis=0)),
            "name_share": (self._name_idf * named).sum(axis=0)[owners] / (self._name_idf.sum() + 1e-9),
            "rarest_word": (self._word_rarity * written).max(axis=0, initial=0),
            "rarest_name": (self._name_rarity * named).max(axis=0, initial=0)[owners],
        }


def _idf(frequencies: Array, documents: int) -> Array:
    """A word that no document has counts like the rarest that one has.

    A few unseen documents are added, so that in a tiny collection a word is not common for being in two.
    """
    return np.log((documents + UNSEEN_DOCUMENTS) / (np.maximum(frequencies, 1) + 0.5), dtype="f4")
