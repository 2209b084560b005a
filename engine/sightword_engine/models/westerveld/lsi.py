"""Latent semantic indexing over words and visual terms (Westerveld, Hiemstra and de Jong, section 4)."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from sightword_engine.arrays import Array, find, unit

MAX_DIMENSIONS = 256
MAX_WORDS = 30000
DOCUMENTS_PER_DIMENSION = 4  # with as many dimensions as documents, nothing would be generalised
POWER_ITERATIONS = 3
VISUAL_WEIGHT = 0.6  # beside words


def term_vectors(matrix: Any, dimensions: int) -> tuple[Array, Array]:
    """T and S of equation 1, A = T S D', for `matrix` = A' (documents, terms), dense or sparse.

    A randomised subspace iteration. It is spelled out because importing scikit-learn's takes
    longer than running it on a few thousand documents.
    """
    width = min(dimensions + dimensions // 4 + 8, *matrix.shape)
    basis = np.random.default_rng(0).standard_normal((matrix.shape[0], width), "f4")
    for _ in range(POWER_ITERATIONS):
        basis = matrix @ (matrix.T @ basis)
        basis = basis @ _whitener(basis)[0]
    projected = matrix.T @ basis
    rotation, singular_values = _whitener(projected)
    vectors = projected @ rotation[:, :dimensions]
    signs = np.sign(vectors[np.abs(vectors).argmax(axis=0), np.arange(vectors.shape[1])])
    return vectors * signs, singular_values[:dimensions]


def _whitener(columns: Array) -> tuple[Array, Array]:
    """The map that makes `columns` orthonormal, strongest direction first, and each direction's strength."""
    precise = columns.astype("f8")
    energies, directions = np.linalg.eigh(precise.T @ precise)
    kept = np.flatnonzero(energies > energies[-1] * 1e-11)[::-1]
    return (directions[:, kept] / np.sqrt(energies[kept])).astype("f4"), np.sqrt(energies[kept])


@dataclass(frozen=True)
class Lsi:
    """One space for both kinds of term. A document may have either kind or both (section 4.3)."""

    words: Array  # sorted term keys; the visual terms follow them in the arrays below
    idf: Array  # (terms,)
    vectors: Array  # (terms, dimensions): T, scaled by the root of S

    @classmethod
    def fit(cls, words: Array, word_counts: Any, visual_counts: Any) -> "Lsi":
        """From sparse counts (documents, words) and (documents, visual terms)."""
        idf = np.concatenate([_idf(word_counts), _idf(visual_counts)]).astype("f4")
        matrix = cls(words, idf, np.empty(0))._weighted(word_counts, visual_counts)
        dimensions = min(MAX_DIMENSIONS, max(2, matrix.shape[0] // DOCUMENTS_PER_DIMENSION))
        vectors, strengths = term_vectors(matrix, dimensions)
        vectors *= np.sqrt(strengths / strengths.mean())  # weak dimensions are noisier, and count for less
        padded = np.pad(vectors, [(0, 0), (0, -vectors.shape[1] % 8)])  # FAISS codes four dimensions at a time
        return cls(words, idf, padded.astype("f2"))

    def fold_documents(self, word_counts: Any, visual_counts: Any) -> Array:
        """T'd of equation 2 for each document, at unit length."""
        return unit(self._weighted(word_counts, visual_counts) @ self.vectors.astype("f4"))

    def fold_words(self, keys: Array) -> Array:
        """The place of a text query. It is the longer, the more of the query the space can express."""
        distinct, counts = np.unique(keys, return_counts=True)
        positions = find(self.words, distinct)
        known = positions >= 0
        whole = np.linalg.norm(np.log1p(counts) * np.where(known, self.idf[positions], self.idf.max()))
        return self._fold(positions[known], counts[known]) / float(whole + 1e-9)

    def fold_visual_terms(self, terms: Array, shares: Array) -> Array:
        """The place of a picture query."""
        distinct, positions = np.unique(terms.ravel(), return_inverse=True)
        return unit(self._fold(len(self.words) + distinct, np.bincount(positions, shares.ravel())))

    def _fold(self, terms: Array, counts: Array) -> Array:
        weights = (np.log1p(counts) * self.idf[terms]).astype("f4")
        place: Array = weights @ self.vectors[terms].astype("f4")
        return place

    def _weighted(self, word_counts: Any, visual_counts: Any) -> Any:
        """Log counts times idf. A document's words and its visual terms each get a fixed length."""
        from scipy import sparse

        halves = []
        for counts, idf in zip((word_counts, visual_counts), np.split(self.idf, [len(self.words)]), strict=True):
            weights = counts.log1p() @ sparse.diags_array(idf, shape=(len(idf), len(idf)))
            halves.append(sparse.diags_array(1 / np.sqrt(weights.power(2).sum(axis=1) + 1e-12)) @ weights)
        return sparse.hstack([halves[0], VISUAL_WEIGHT * halves[1]], format="csr", dtype="f4")


def _idf(counts: Any) -> Array:
    """Among the documents that have this kind of term at all."""
    documents = np.count_nonzero(counts.sum(axis=1))
    idf: Array = np.log((documents + 1) / (counts.minimum(1).sum(axis=0) + 0.5))
    return idf
