"""The `lexical` signal: BM25 from the term matrix, and matches in file and folder names."""

import math
from collections import Counter
from dataclasses import dataclass

import numpy as np

from sightword_engine.analysis import term_key
from sightword_engine.arrays import Array
from sightword_engine.store.generation import Part

K1 = 1.2
B = 0.75
UNSEEN_DOCUMENTS = 10


@dataclass(frozen=True)
class Matches:
    """For each row of a segment. Shares are of the query's words, weighted by rarity."""

    bm25: Array
    text_share: Array
    name_share: Array
    rarest: Array  # 1 over the number of documents that hold the rarest matching word


class Lexicon:
    """Word statistics over all segments, counting only the documents that are alive."""

    def __init__(self, parts: list[Part]) -> None:
        self._parts = parts
        self._size = sum(map(len, parts))
        lengths = [part.segment.lengths[part.alive] for part in parts]
        self._texts = sum(map(np.count_nonzero, lengths))
        self._mean_length = max(1.0, sum(float(part.sum()) for part in lengths) / max(self._texts, 1))

    def match(self, terms: list[str]) -> list[Matches]:
        """How each segment's rows match."""
        matches = [Matches(*np.zeros((4, len(part.segment)), "f4")) for part in self._parts]
        text_total = name_total = 1e-9
        for term, repeats in Counter(terms).items():
            texts = [part.segment.words.lookup(term_key(term)) for part in self._parts]
            names = [part.segment.names.lookup(term_key(term)) for part in self._parts]
            in_texts, in_names = self._holders(texts), self._holders(names)
            text_idf = _idf(in_texts, self._texts) * (1 + math.log(repeats))
            name_idf = _idf(in_names, self._size)
            text_total, name_total = text_total + text_idf, name_total + name_idf
            for part, found, (rows, counts), (named, _) in zip(self._parts, matches, texts, names, strict=True):
                if len(rows):
                    saturation = K1 * (1 - B + B / self._mean_length * part.segment.lengths[rows])
                    frequencies = counts.astype("f4")
                    found.bm25[rows] += text_idf * (K1 + 1) * frequencies / (frequencies + saturation)
                    found.text_share[rows] += text_idf
                    found.rarest[rows] = np.maximum(found.rarest[rows], 1 / max(in_texts, 1))
                found.name_share[named] += name_idf
        for found in matches:
            found.text_share[:] /= text_total
            found.name_share[:] /= name_total
        return matches

    def _holders(self, postings: list[tuple[Array, Array]]) -> int:
        return sum(
            int(np.count_nonzero(part.alive[rows])) if part.gone else len(rows)
            for part, (rows, _) in zip(self._parts, postings, strict=True)
        )


def _idf(holders: int, documents: int) -> float:
    """A word that no document has counts like the rarest that one has.

    A few unseen documents are added, so that in a tiny collection a word is not common for being in two.
    """
    return math.log((documents + UNSEEN_DOCUMENTS) / (max(holders, 1) + 0.5))
