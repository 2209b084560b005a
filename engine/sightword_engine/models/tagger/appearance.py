"""The space in which the `learned` signal compares pictures."""

from dataclasses import dataclass

import numpy as np

from sightword_engine.arrays import Array, largest_per_row, sample, softmax, unit
from sightword_engine.encoders.base import MEANING
from sightword_engine.models.visual.pictures import Pictures

MAX_REFERENCES = 4096
NEIGHBOURS = 20
NEIGHBOUR_PULL = 0.4
CROWD_SHARE = 0.07  # of the references: so many of a picture's nearest say how crowded its place is
CROWD_POWER = 0.6
MIN_CROWD = 200  # references; fewer say nothing of neighbours or crowds
SAME_PICTURE = 0.9995
VIEWS = ((512, 5.0, 1.0), (96, 1.0, 0.4), (32, 0.3, 0.35))  # dimensions, shrinkage and weight of each view


def _views(pictures: Pictures) -> list[Array]:
    """The whole picture, what its regions mean, and how they look."""
    meanings = unit(pictures.regions[..., MEANING].astype("f4")) * pictures.present[..., None]
    looks = pictures.looks() * np.sqrt(pictures.areas)[..., None]
    return [pictures.vectors.astype("f4"), meanings.mean(axis=1), looks.sum(axis=1)]


@dataclass(frozen=True)
class Appearance:
    """Fitted on all of a collection's pictures, with text or without.

    Each view is whitened, so that what is usual in the collection counts for little. Each picture
    is then drawn a little toward its neighbours, which lets a few examples reach their whole group.
    """

    mean: Array
    axes: Array  # block-diagonal, a block for each view
    view_of_axis: Array
    references: Array

    @classmethod
    def fit(cls, pictures: Pictures) -> "Appearance":
        """From a sample of the collection."""
        from scipy.linalg import block_diag

        chosen = pictures[sample(len(pictures), MAX_REFERENCES)]
        views, blocks = _views(chosen), []
        for view, (dimensions, shrinkage, _) in zip(views, VIEWS, strict=True):
            centred = view - view.mean(axis=0)
            variances, axes = np.linalg.eigh(centred.T @ centred)
            # Few pictures span few directions, and each looks stronger than it is.
            usual = variances.sum() / min(len(view), len(variances)) + 1e-9
            blocks.append((axes / np.sqrt(np.abs(variances) / usual + shrinkage))[:, -dimensions:])
        view_of_axis = np.repeat(np.arange(len(blocks)), [block.shape[1] for block in blocks])
        mean, axes = np.hstack(views).mean(axis=0), block_diag(*blocks).astype("f2")
        return cls(mean, axes, view_of_axis, cls(mean, axes, view_of_axis, np.empty(0))._whitened(chosen).astype("f2"))

    def place(self, pictures: Pictures) -> tuple[Array, Array]:
        """Unit vectors, and a weight that is low for a picture which is near to everything."""
        points, references = self._whitened(pictures), self.references.astype("f4")
        if len(references) < MIN_CROWD:
            return points, np.ones(len(points), "f4")
        cosines = points @ references.T
        cosines[cosines > SAME_PICTURE] = 0
        neighbours, nearness = largest_per_row(cosines, max(NEIGHBOURS, int(CROWD_SHARE * len(references))))
        pulls = np.zeros_like(cosines)
        count = min(NEIGHBOURS, len(references) // 50)
        np.put_along_axis(pulls, neighbours[:, :count], softmax(8 * nearness[:, :count]), axis=1)
        crowding = np.expm1(nearness).mean(axis=1).clip(min=0.01)
        return unit(points + NEIGHBOUR_PULL * pulls @ references), crowding**-CROWD_POWER

    def _whitened(self, pictures: Pictures) -> Array:
        points = (np.hstack(_views(pictures)) - self.mean) @ self.axes.astype("f4")
        return unit(
            np.hstack([weight * unit(points[:, self.view_of_axis == n]) for n, (*_, weight) in enumerate(VIEWS)])
        )
