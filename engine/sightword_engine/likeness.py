"""Whether two pictures, or two texts, are versions of one."""

import zlib
from itertools import pairwise

import numpy as np

from sightword_engine.arrays import Array, unit
from sightword_engine.encoders.base import COLOURS, LOOK, PictureEncoding
from sightword_engine.text.analysis import words

SAME_PICTURE = 0.89  # the cosine of the two vectors
SAME_LOOK, SAME_COLOURS = 0.8, 0.9  # place by place
SKETCH_SIZE, SKETCHED_CHARACTERS = 32, 100_000


def layout(encoding: PictureEncoding) -> list[Array]:
    """Unit vectors for the picture, and for its looks and its colours place by place."""
    patches = (unit(encoding.regions[:, part].astype("f4"))[encoding.patch_map] for part in (LOOK, COLOURS))
    return [encoding.vector.astype("f4"), *(unit(view.ravel()) for view in patches)]


def look_the_same(first: list[Array], second: list[Array]) -> bool:
    """Of two layouts."""
    whole, look, colours = map(np.dot, first, second)
    # Two pages of print are laid out alike to the last patch, and differ only as wholes.
    is_only_layout = 1 - whole > 4 * (1 - look) + 0.005
    return bool(whole >= SAME_PICTURE and look >= SAME_LOOK and colours >= SAME_COLOURS and not is_only_layout)


def shingles(text: str) -> set[tuple[str, str]]:
    """Its pairs of neighbouring words."""
    return set(pairwise(["", *words(text)]))


def sketch(text: str) -> bytes:
    """Broder's MinHash: the smallest hashes of its shingles."""
    hashes = {zlib.crc32(ascii(pair).encode()) for pair in shingles(text[:SKETCHED_CHARACTERS])}
    return np.array(sorted(hashes)[:SKETCH_SIZE], "<u4").tobytes()


def resemblance(first: bytes, second: bytes) -> float:
    """From two sketches, about what share of their shingles the texts have in common."""
    one, other = (set(np.frombuffer(own, "<u4").tolist()) for own in (first, second))
    sampled = sorted(one | other)[:SKETCH_SIZE]
    return len((one & other).intersection(sampled)) / max(len(sampled), 1)
