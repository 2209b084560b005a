import numpy as np
import pytest
from hypothesis import given
from hypothesis import settings as hypothesis_settings
from hypothesis import strategies as st
from scipy import sparse
from test_lsi import SHAPES, WORDS, counts

from sightword_engine.models.westerveld.dictionary import Dictionary, co_occurrences

# Westerveld, section 3.2. Rows follow SHAPES; the columns are tree, park, sun, day and null.
COUNTED = [
    [0.75, 0.25, 0, 0, 1],
    [0.75, 0.25, 0, 0, 1],
    [0.25, 0.58, 0.33, 0.33, 0.5],
    [0.25, 0.58, 0.33, 0.33, 0.5],
    [0, 0.33, 0.33, 0.33, 0],
]
AFTER_EM = [[1, 0, 0, 0, 1], [1, 0, 0, 0, 1], [0, 1, 0.25, 0.25, 0.5], [0, 1, 0.25, 0.25, 0.5], [0, 0, 0.5, 0.5, 0]]


def test_the_papers_table_of_co_occurrences():
    assert co_occurrences(counts(WORDS), counts(SHAPES), 0)[:-1] == pytest.approx(np.array(COUNTED), abs=0.005)


def test_the_papers_table_after_em():
    assert co_occurrences(counts(WORDS), counts(SHAPES), 30)[:-1] == pytest.approx(np.array(AFTER_EM), abs=0.03)


def test_it_translates_both_ways():
    dictionary = Dictionary.fit(counts(WORDS), counts(SHAPES))
    assert set(np.argsort(-dictionary.visual_terms(0))[:2]) == {0, 1}
    assert dictionary.picture_words(sparse.csr_array([[1.0, 1, 0, 0, 0]])).argmax() == 0


@hypothesis_settings(max_examples=25)
@given(st.integers(0, 999), st.integers(0, 4))
def test_every_word_and_every_term_is_used_once(seed, rounds):
    rng = np.random.default_rng(seed)
    words, terms = (sparse.csr_array(np.c_[np.ones(12), rng.random((12, width)) < 0.3]) for width in (6, 7))
    table = co_occurrences(words, terms, rounds)
    assert table[:-1].sum(axis=1) == pytest.approx(terms.sum(axis=0), rel=1e-4)
    assert table[:, :-1].sum(axis=0) == pytest.approx(words.sum(axis=0), rel=0.05)
