"""Pictures of results: labelled regions, and contact sheets."""

import colorsys
from collections.abc import Callable, Sequence
from contextlib import suppress

import numpy as np
from PIL import Image, ImageDraw, ImageFont, ImageOps

from sightword_engine.errors import UnreadableError
from sightword_engine.io.pictures import PictureData
from sightword_query.annotation.annotate import Region
from sightword_query.annotation.dictionary import EXAMPLES_PER_TERM, Example, VisualTerm

OVERLAY_SIDE = 720
TILE = 150
GAP = 4
WIDE_FONTS = ("NotoSansCJK-Regular.ttc", "Arial Unicode.ttf", "msyh.ttc", "DejaVuSans.ttf")


def overlay(content: PictureData, regions: Sequence[Region]) -> Image.Image:
    """The picture with each word's regions tinted, outlined and named."""
    from scipy import ndimage

    picture = ImageOps.contain(content.pixels(OVERLAY_SIDE), (OVERLAY_SIDE, OVERLAY_SIDE))
    words = list(dict.fromkeys(region.words[0].word for region in regions if region.words))
    if not words:
        return picture
    masks = [sum(region.mask for region in regions if region.words and region.words[0].word == word) for word in words]
    labels = np.argmax([np.asarray(_enlarged(mask, picture.size)) for mask in masks], axis=0)
    tints = 255 * np.array([colorsys.hsv_to_rgb(0.618 * number % 1, 0.9, 1) for number in range(len(words))])
    pixels = 0.75 * np.asarray(picture) + 0.25 * tints[labels]
    pixels[ndimage.morphological_gradient(labels, 3) > 0] = 255
    picture = Image.fromarray(pixels.astype("u1"))
    draw, font = ImageDraw.Draw(picture), _font(20, "".join(words))
    for number, word in enumerate(words):
        depth = ndimage.distance_transform_edt(np.pad(labels == number, 1))
        down, across = divmod(int(depth.argmax()), depth.shape[1])
        margin = draw.textlength(word, font) / 2 + GAP
        place = min(max(across, margin), picture.width - margin), down
        draw.text(place, word, "white", font, "mm", stroke_width=2, stroke_fill="black")
    return picture


def contact_sheet(terms: Sequence[VisualTerm], content_of: Callable[[Example], PictureData | None]) -> Image.Image:
    """A row for each visual term: its examples, dimmed outside the region. One without content is left blank."""
    step = TILE + GAP
    sheet = Image.new("RGB", ((EXAMPLES_PER_TERM + 1) * step, max(len(terms), 1) * step), "white")
    draw, font = ImageDraw.Draw(sheet), ImageFont.load_default(18)
    for row, term in enumerate(terms):
        draw.text((step / 2, (row + 0.5) * step), f"term {term.term}\n{term.probability:.1%}", "black", font, "mm")
        for column, example in enumerate(term.examples, 1):
            with suppress(UnreadableError):
                if content := content_of(example):
                    tile = content.pixels(TILE).resize((TILE, TILE))
                    dimmed = tile.point(lambda value: value // 4)
                    sheet.paste(
                        Image.composite(tile, dimmed, _enlarged(example.region.mask, tile.size)),
                        (column * step, row * step),
                    )
    return sheet


def _font(size: int, text: str) -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    """Pillow's own font has few letters, so other text needs one of the system's."""
    for name in () if text.isascii() else WIDE_FONTS:
        with suppress(OSError):
            return ImageFont.truetype(name, size)
    return ImageFont.load_default(size)


def _enlarged(mask: object, size: tuple[int, int]) -> Image.Image:
    return Image.fromarray((np.asarray(mask) * 255).astype("u1")).resize(size, Image.Resampling.BICUBIC)
