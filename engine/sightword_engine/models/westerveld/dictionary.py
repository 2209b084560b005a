"""The bimodal dictionary (Westerveld, Hiemstra and de Jong, section 3)."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from sightword_engine.arrays import Array, expand

ROUNDS = 3  # more make the table sharper, and its rankings a little worse
MARGIN_STEPS = 5
UNSEEN = 0.1  # counts added to each visual term's total, so that a barely seen term says little


def co_occurrences(words: Any, terms: Any, rounds: int) -> Array:
    """The tables of section 3.2, (visual terms + 1, words + 1), with the null term last on both sides.

    `words` and `terms` are sparse counts with a row for each document. Null terms first make the
    two sides of a document equally long. With no `rounds`, each count is shared out equally. Each
    round of EM then shares it out as the last table suggests, while iterative proportional fitting
    holds both margins of the document: every word and every term is used exactly once.
    """
    from scipy import sparse

    surplus = (terms.sum(axis=1) - words.sum(axis=1))[:, None]
    words = sparse.hstack([words, sparse.csr_array(np.maximum(surplus, 0))], format="csr")
    terms = sparse.hstack([terms, sparse.csr_array(np.maximum(-surplus, 0))], format="csr")
    documents = np.repeat(np.arange(terms.shape[0]), np.diff(terms.indptr))
    # A link joins one entry of `terms` with one entry of `words` in the same document.
    word_entries, starts = expand(words.indptr, documents)
    term_entries = np.repeat(np.arange(len(documents)), np.diff(starts))
    cells = terms.indices[term_entries] * np.int64(words.shape[1]) + words.indices[word_entries]
    size = terms.shape[1] * words.shape[1]

    links = terms.data[term_entries] * words.data[word_entries] / words.sum(axis=1)[documents[term_entries]]
    for _ in range(rounds):
        links = np.bincount(cells, links, size)[cells]
        for _ in range(MARGIN_STEPS):
            for margins, entries in ((words.data, word_entries), (terms.data, term_entries)):
                links *= (margins / np.maximum(np.bincount(entries, links, len(margins)), 1e-30))[entries]
    return np.bincount(cells, links, size).reshape(terms.shape[1], -1)


@dataclass(frozen=True)
class Dictionary:
    """Translates both ways, from one table of expected counts."""

    counts: Array  # (visual terms, words)

    @classmethod
    def fit(cls, words: Any, terms: Any) -> "Dictionary":
        """From sparse counts (pictures, words) and (pictures, visual terms)."""
        worded = np.flatnonzero(words.sum(axis=1))
        return cls(co_occurrences(words[worded], terms[worded], ROUNDS)[:-1, :-1].astype("f2"))

    def picture_words(self, terms: Any) -> Array:
        """P(word | visual term), averaged over each picture's terms: (pictures, words)."""
        table = self.counts.astype("f4")
        table /= table.sum(axis=1, keepdims=True) + UNSEEN
        words: Array = terms @ table / terms.sum(axis=1)[:, None]
        return words

    def visual_terms(self, word: int) -> Array:
        """P(visual term | word)."""
        column = self.counts[:, word].astype("f4")
        probabilities: Array = column / max(column.sum(), 1e-9)
        return probabilities
