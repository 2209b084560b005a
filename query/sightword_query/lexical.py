"""The `lexical` signal: BM25 from the term matrix, and matches in file and folder names."""

import math
from collections import Counter

import numpy as np

from sightword_engine import wordnet
from sightword_engine.analysis import stem, term_key
from sightword_engine.arrays import Array
from sightword_engine.store.generation import Part

K1 = 1.2
B = 0.75
UNSEEN_DOCUMENTS = 10
COLUMNS = ("bm25", "text_share", "name_share", "rarest_word", "rarest_name")


Columns = dict[str, Array]  # a value for each row of a segment


class Lexicon:
    """Word statistics over all segments, counting only the documents that are alive."""

    def __init__(self, parts: list[Part]) -> None:
        self._parts = parts
        self._size = sum(map(len, parts))
        lengths = [part.segment.lengths[part.alive] for part in parts]
        self._texts = sum(map(np.count_nonzero, lengths))
        self._mean_length = max(1.0, sum(float(part.sum()) for part in lengths) / max(self._texts, 1))

    def match(self, words: list[str]) -> list[Columns]:
        """For each segment: `bm25`; the share of the query's words, weighted by rarity, in the text and
        in the names; and 1 over the number of documents that hold the rarest matching word, and name."""
        matches = [
            dict(zip(COLUMNS, np.zeros((len(COLUMNS), len(part.segment)), "f4"), strict=True)) for part in self._parts
        ]
        text_total = name_total = 1e-9
        spellings = {stem(word): word for word in words}
        for term, repeats in Counter(map(stem, words)).items():
            texts = [part.segment.words.lookup(term_key(term)) for part in self._parts]
            names = [part.segment.names.lookup(term_key(term))[0] for part in self._parts]
            in_texts, in_names = self._holders([rows for rows, _ in texts]), self._holders(names)
            text_idf = _idf(in_texts, self._texts) * (1 + math.log(repeats))
            name_idf = _idf(in_names, self._size)
            text_total, name_total = text_total + text_idf, name_total + name_idf
            for part, found, (rows, counts), named in zip(self._parts, matches, texts, names, strict=True):
                if len(rows):
                    saturation = K1 * (1 - B + B / self._mean_length * part.segment.lengths[rows])
                    frequencies = counts.astype("f4")
                    found["bm25"][rows] += text_idf * (K1 + 1) * frequencies / (frequencies + saturation)
                    found["text_share"][rows] += text_idf
                    found["rarest_word"][rows] = np.maximum(found["rarest_word"][rows], 1 / max(in_texts, 1))
                if len(named):
                    found["name_share"][named] += name_idf
                    if not _is_ordinary(spellings[term]):
                        found["rarest_name"][named] = np.maximum(
                            found["rarest_name"][named], 1 / max(in_names + in_texts, 1)
                        )
        for found in matches:
            found["text_share"] /= text_total
            found["name_share"] /= name_total
        return matches

    def _holders(self, postings: list[Array]) -> int:
        return sum(
            int(np.count_nonzero(part.alive[rows])) if part.gone else len(rows)
            for part, rows in zip(self._parts, postings, strict=True)
        )


def _idf(holders: int, documents: int) -> float:
    """A word that no document has counts like the rarest that one has.

    A few unseen documents are added, so that in a tiny collection a word is not common for being in two.
    """
    return math.log((documents + UNSEEN_DOCUMENTS) / (max(holders, 1) + 0.5))


def _is_ordinary(word: str) -> bool:
    """One file called `red_logo.png` says little about "red car"; one called `Marek.jpg` says much about Marek."""
    lexicon = wordnet.compiled()
    return lexicon is not None and lexicon.is_ordinary(word)
