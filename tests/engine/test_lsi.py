import numpy as np
import pytest
from hypothesis import given
from hypothesis import settings as hypothesis_settings
from hypothesis import strategies as st
from scipy import sparse

from sightword_engine.arrays import unit
from sightword_engine.models.westerveld.lsi import Lsi, term_vectors

# Westerveld, section 4.2: each term's occurrences in three documents.
WORDS = {"tree": [1, 1, 0], "park": [1, 0, 1], "sun": [0, 0, 1], "day": [0, 0, 1]}
SHAPES = {
    "green circle": [1, 1, 0],
    "brown rectangle": [1, 1, 0],
    "blue rectangle": [1, 0, 1],
    "green rectangle": [1, 0, 1],
    "yellow circle": [0, 0, 1],
}


def counts(terms):
    return sparse.csr_array(np.array(list(terms.values()), "f4").T)


@pytest.mark.parametrize("weighted", [False, True])
def test_the_papers_example_in_two_dimensions(weighted):
    if weighted:
        vectors = Lsi.fit(np.arange(4), counts(WORDS), counts(SHAPES)).vectors.astype("f4")
    else:
        vectors = term_vectors(counts(WORDS | SHAPES), 2)[0]
    assert np.count_nonzero(vectors.any(axis=0)) == 2
    place = dict(zip(WORDS | SHAPES, unit(vectors), strict=True))
    for word, shape in (("tree", "green circle"), ("tree", "brown rectangle"), ("sun", "yellow circle")):
        assert place[word] @ place[shape] == pytest.approx(1, abs=0.002)
    assert place["tree"] @ place["sun"] < 0


def test_a_word_finds_a_bare_picture_in_a_mixed_corpus():
    words = sparse.vstack([counts(WORDS), np.zeros((2, 4))], format="csr")
    shapes = sparse.vstack([counts(SHAPES), [[1, 1, 0, 0, 0], [0, 0, 0, 0, 1]]], format="csr")
    lsi = Lsi.fit(np.arange(4), words, shapes)
    bare_tree, bare_sun = lsi.fold_documents(words, shapes)[3:] @ unit(lsi.fold_words(np.array([0])))
    assert bare_tree > 0.9 > 0.1 > bare_sun


@hypothesis_settings(max_examples=25)
@given(st.integers(0, 999), st.integers(1, 60), st.integers(1, 60))
def test_singular_values_agree_with_lapack(seed, documents, terms):
    rng = np.random.default_rng(seed)
    matrix = (rng.random((documents, 5)) @ rng.random((5, terms))).astype("f4")
    vectors, values = term_vectors(matrix, 2)
    assert values == pytest.approx(np.linalg.svdvals(matrix)[: len(values)], rel=0.01)
    assert vectors.T @ vectors == pytest.approx(np.eye(len(values)), abs=0.01)
