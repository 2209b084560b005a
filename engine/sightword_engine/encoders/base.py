"""What every encoder provides."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Protocol

import numpy as np

from sightword_engine.arrays import Array
from sightword_engine.encoders.colour import region_colours

if TYPE_CHECKING:
    from PIL import Image

REGIONS = 12
REGION_SCALE = 127  # region features lie within -1 and 1, and are stored as int8
# A region's features are in three parts: what it is, in its context; how it looks by itself; and its colours.
MEANING, LOOK, COLOURS = slice(None, -60), slice(-60, -12), slice(-12, None)


@dataclass(frozen=True)
class PictureEncoding:
    """One picture. A picture with fewer regions than `REGIONS` leaves the rest off its patch map."""

    vector: Array  # (dimensions,) float16, of unit length
    regions: Array  # (REGIONS, features) int8
    patch_map: Array  # (side, side) uint8: the region of each patch

    @classmethod
    def of(cls, vector: Array, features: Array, patch_map: Array, image: "Image.Image") -> "PictureEncoding":
        """From an encoder's unit vector, and each region's meaning and look."""
        regions = np.hstack([features, region_colours(image, patch_map, REGIONS)])
        return cls(vector.astype("f2"), np.rint(regions * REGION_SCALE).astype("i1"), patch_map.astype("u1"))

    @property
    def areas(self) -> Array:
        """Each region's share of the picture."""
        return (np.bincount(self.patch_map.ravel(), minlength=REGIONS) / self.patch_map.size).astype("f4")


class Encoder(Protocol):
    """Turns pictures, and text if it can, into vectors of one space. Safe across threads."""

    reads_text: bool
    side: int  # the most pixels that it looks at, either way
    at_once: int  # how many calls keep it busy

    def picture(self, image: "Image.Image") -> PictureEncoding:
        """Encode an RGB picture."""

    def text(self, text: str) -> Array:
        """Encode a short text as a unit vector. Only for an encoder that `reads_text`."""
