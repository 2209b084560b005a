"""Putting another model's cosines on the scale of the default's, for which fusion and the cut-off are fitted.

Every vector gets a few constant components. They move all cosines between texts and pictures by
the same amount, so the order of pictures for a text, or of texts for a picture, stays as it was.
"""

import math

import numpy as np

from sightword_engine.arrays import Array

EVEN_ODDS = 0.149  # the cosine at which the default model thinks a text as likely to fit a picture as not
MOST = 0.15
COMPONENTS = 8  # keeps a vector's length a multiple of eight


def lift_for(logit_scale: float, logit_bias: float) -> float:
    """The lift that gives a model even odds at the same cosine as the default."""
    own = min(max(-logit_bias / math.exp(logit_scale), EVEN_ODDS - MOST), EVEN_ODDS + MOST)
    return round((EVEN_ODDS - own) / (1 - own if own < EVEN_ODDS else 1 + own), 3)


def lifted(vector: Array, lift: float) -> Array:
    """A unit vector again. A text is given the lift, and a picture its absolute value."""
    if not lift:
        return vector
    constant = np.full(COMPONENTS, math.copysign(math.sqrt(abs(lift) / COMPONENTS), lift), vector.dtype)
    return np.concatenate([vector * math.sqrt(1 - abs(lift)), constant])
