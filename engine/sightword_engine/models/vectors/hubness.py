"""Hubness: how close a vector lies to everything of the other kind.

Some pictures are near many texts whatever these say, and crowd out better answers. The
collection's own texts show which pictures those are, and its pictures do the same for texts.
"""

from dataclasses import dataclass

import numpy as np

from sightword_engine.arrays import Array, chunks, sample

MAX_REFERENCES = 2048
MIN_REFERENCES = 64
NEIGHBOURS = 16


@dataclass(frozen=True)
class Hubness:
    """Reference vectors, and what is typical of the vectors measured against them."""

    references: Array  # (count, dimensions)
    owners: Array  # the key of each reference's document
    typical: Array

    @classmethod
    def fit(cls, references: Array, owners: Array, subjects: Array, subject_owners: Array) -> "Hubness | None":
        """None if there are too few distinct references to tell anything."""
        distinct = np.unique(references.astype("f4") @ np.linspace(1, 2, references.shape[1]), return_index=True)[1]
        if len(distinct) < MIN_REFERENCES or not len(subjects):
            return None
        chosen, tried = np.sort(distinct)[sample(len(distinct), MAX_REFERENCES)], sample(len(subjects), 512)
        model = cls(references[chosen].astype("f2"), owners[chosen], np.array(0.0))
        return cls(
            model.references, model.owners, np.array(model.measure(subjects[tried], subject_owners[tried]).mean())
        )

    def measure(self, vectors: Array, owners: Array) -> Array:
        """Mean cosine to the nearest references of other documents, less the typical value."""
        references = self.references.astype("f4").T
        hubness = np.empty(len(vectors), "f4")
        for rows in chunks(len(vectors)):
            cosines = np.where(owners[rows, None] == self.owners, -1, vectors[rows].astype("f4") @ references)
            hubness[rows] = np.partition(cosines, -NEIGHBOURS, axis=1)[:, -NEIGHBOURS:].mean(axis=1) - self.typical
        return hubness
