"""A mixture of Gaussians with diagonal covariance: P(b|l) and P(l) of Barnard's equation 1."""

from dataclasses import dataclass

import numpy as np

from sightword_engine.arrays import Array, chunks, softmax
from sightword_engine.models.visual.pictures import sparse_rows

VARIANCE_PRIOR = 20  # regions' worth of the pooled variance in each component's
# The features are far from independent, so the plain likelihood is far too sure of itself.
# It is raised to the power that this many independent features would give.
EFFECTIVE_FEATURES = 6.4


@dataclass(frozen=True)
class Mixture:
    """Only the components near a point, given as `nearby`, are evaluated for it."""

    means: Array  # (components, features)
    precisions: Array
    log_priors: Array

    @classmethod
    def fit(cls, points: Array, nearby: Array, weights: Array, size: int) -> "Mixture":
        """The M step: `weights[..., k]` of each point belong to component `nearby[..., k]`."""
        points = points.reshape(-1, points.shape[-1])
        members = sparse_rows(nearby.reshape(len(points), -1), weights, size).T
        masses = members.sum(axis=1)[:, None]
        means = members @ points / (masses + 1e-6)
        scatter = np.maximum(members @ np.square(points) - masses * np.square(means), 0)
        pooled = scatter.sum(axis=0) / masses.sum()
        pooled += pooled.mean() / 10 + 1e-6  # a feature that never varies must not decide everything
        precisions = (masses + VARIANCE_PRIOR) / (scatter + VARIANCE_PRIOR * pooled)
        return cls(means.astype("f2"), precisions.astype("f4"), np.log(masses[:, 0] + 1e-3).astype("f4"))

    def posteriors(self, points: Array, nearby: Array) -> Array:
        """The E step: P(l|b) over each point's nearby components."""
        means, precisions = self.means.astype("f4"), self.precisions
        # log N(x) is linear in (x, x squared)
        slopes = np.hstack([means * precisions, -precisions / 2])
        constants = (np.log(precisions) - np.square(means) * precisions).sum(axis=1) / 2
        flat, cells = points.reshape(-1, points.shape[-1]), nearby.reshape(-1, nearby.shape[-1])
        log_likelihoods = constants[cells]
        for rows in chunks(len(flat), 256):
            log_likelihoods[rows] += np.vecdot(
                slopes[cells[rows]], np.hstack([flat[rows], np.square(flat[rows])])[:, None]
            )
        tempered = log_likelihoods * (EFFECTIVE_FEATURES / flat.shape[1])
        return softmax(tempered + self.log_priors[cells]).reshape(nearby.shape)
