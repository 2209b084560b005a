"""The colours of regions. SigLIP's regions say little of them, and adjectives need them most."""

from typing import TYPE_CHECKING

import numpy as np

from sightword_engine.arrays import Array, unit

if TYPE_CHECKING:
    from PIL import Image

SIDE = 56
HUE_EDGES = np.array([14, 42, 68, 170, 255, 295, 345]) * 255 / 360
# The bins: red, orange, yellow, green, blue, purple and pink by hue; then these.
BROWN, BLACK, GREY, WHITE, PALE_BLUE = range(7, 12)
SALIENCE = np.array([2.5, 3, 3, 1.5, 2, 3, 3, 1, 1, 0.8, 1, 1])  # a little of a bright colour names a region


def region_colours(image: "Image.Image", patch_map: Array, count: int) -> Array:
    """The square root of each region's histogram over the basic colours: (regions, 12), of unit length."""
    hue, saturation, value = np.moveaxis(np.asarray(image.resize((SIDE, SIDE), reducing_gap=2).convert("HSV")), -1, 0)
    by_hue = np.searchsorted(HUE_EDGES, hue) % len(HUE_EDGES)
    weak = saturation < 140
    colours = np.select(
        [value < 50, saturation < 45, (by_hue <= 1) & (weak | (value < 150) & (by_hue == 1)), (by_hue == 4) & weak],
        [BLACK, np.select([value < 75, value < 190], [BLACK, GREY], WHITE), BROWN, PALE_BLUE],
        by_hue,
    )
    patches = np.arange(SIDE) * len(patch_map) // SIDE
    regions = patch_map[np.ix_(patches, patches)].astype(int)
    return unit(
        SALIENCE * np.sqrt(np.bincount((regions * 12 + colours).ravel(), minlength=count * 12).reshape(count, 12))
    )
