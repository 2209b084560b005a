"""Pictures as the learned models read them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from sightword_engine.arrays import Array, unit
from sightword_engine.encoders.base import COLOURS, LOOK, PictureEncoding
from sightword_engine.models.visual.codebook import Codebook


@dataclass(frozen=True)
class Pictures:
    """Every array has a row for each picture. An unused region has area 0."""

    vectors: Array  # (pictures, dimensions)
    regions: Array  # (pictures, regions, features)
    areas: Array  # (pictures, regions)
    cells: Array  # (pictures, regions, nearby): the nearest cells of the codebook, nearest first
    cosines: Array  # to those cells

    @classmethod
    def of(cls, encodings: Sequence[PictureEncoding], codebook: Codebook) -> "Pictures":
        """Place one or more pictures in the codebook."""
        regions = np.stack([encoding.regions for encoding in encodings])
        vectors = np.stack([encoding.vector for encoding in encodings])
        return cls(vectors, regions, np.stack([encoding.areas for encoding in encodings]), *codebook.nearby(regions))

    def __len__(self) -> int:
        return len(self.vectors)

    def __getitem__(self, rows: Array | slice) -> "Pictures":
        return Pictures(self.vectors[rows], self.regions[rows], self.areas[rows], self.cells[rows], self.cosines[rows])

    @cached_property
    def present(self) -> Array:
        """Whether each region is used."""
        return self.areas > 0

    def looks(self) -> Array:
        """How each region looks by itself, at unit length."""
        return unit(self.regions[..., LOOK].astype("f4"))

    def colours(self) -> Array:
        """Each region's colours, at unit length."""
        return unit(self.regions[..., COLOURS].astype("f4"))

    def visual_terms(self) -> tuple[Array, Array]:
        """Each region's visual terms and its share in each. Both are (pictures, regions, terms per region)."""
        terms, shares = Codebook.terms(self.cells, self.cosines)
        return terms, shares * self.present[..., None]


def sparse_rows(columns: Array, values: Array, width: int) -> Any:
    """A sparse matrix whose row n has `values[n]` at `columns[n]`; repeats add up."""
    from scipy import sparse

    starts = np.arange(len(columns) + 1) * (columns.size // max(len(columns), 1))
    matrix = sparse.csr_array((values.ravel(), columns.ravel(), starts), (len(columns), width), "f4", copy=True)
    matrix.sum_duplicates()
    matrix.eliminate_zeros()
    return matrix
