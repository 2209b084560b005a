import io

import numpy as np
import pillow_heif
import pytest
import tifffile
from PIL import ExifTags, Image, ImageDraw

from conftest import drawing
from sightword import SightwordError
from sightword_engine.pictures import PictureData

SOURCE = Image.open(drawing("14")).convert("RGB").resize((320, 240))


def saved(image, format, **options):
    file = io.BytesIO()
    (pillow_heif.from_pillow(image) if format == "HEIF" else image).save(file, format=format, **options)
    return file.getvalue()


def difference(data, expected=SOURCE):
    shown = PictureData(data).pixels(224)
    assert (shown.mode, shown.size) == ("RGB", expected.size)
    return np.abs(np.asarray(shown, int) - np.asarray(expected.convert("RGB"), int)).mean()


@pytest.mark.parametrize(
    ("format", "mode"),
    [
        *((name, "RGB") for name in ["JPEG", "PNG", "WEBP", "GIF", "TIFF", "BMP", "AVIF", "HEIF"]),
        ("JPEG", "CMYK"),
        ("TIFF", "LAB"),
    ],
)
def test_every_format_shows_the_same_picture(format, mode):
    assert difference(saved(SOURCE.convert(mode), format)) < 4


@pytest.mark.parametrize("format", ["JPEG", "TIFF", "WEBP", "AVIF", "PNG"])
def test_exif_rotation_is_applied_once(format):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    assert difference(saved(SOURCE.transpose(Image.Transpose.ROTATE_90), format, exif=exif)) < 4


def test_sixteen_bits_are_scaled_and_not_clipped():
    grey = SOURCE.convert("L")
    assert difference(saved(Image.fromarray(np.asarray(grey, "u2") * 257), "PNG"), grey) < 2


@pytest.mark.parametrize(("ink", "ground"), [("black", "white"), ("white", "black")])
def test_a_drawing_on_a_transparent_ground_stays_visible(ink, ground):
    transparent, expected = Image.new("RGBA", (300, 300)), Image.new("RGB", (300, 300), ground)
    for image in (transparent, expected):
        ImageDraw.Draw(image).ellipse((50, 50, 250, 250), ink)
    assert difference(saved(transparent, "PNG"), expected) == 0


def test_a_cut_off_jpeg_is_used_as_far_as_it_goes():
    data = saved(SOURCE, "JPEG")
    top = np.asarray(PictureData(data[: len(data) * 2 // 3]).pixels(224), int)[:80]
    assert np.abs(top - np.asarray(SOURCE, int)[:80]).mean() < 4


def test_a_jpeg_that_claims_billions_of_pixels_is_refused():
    data = bytearray(saved(SOURCE, "JPEG"))
    frame = data.index(b"\xff\xc0")
    data[frame + 5 : frame + 9] = b"\xf0\x00\xf0\x00"
    with pytest.raises(SightwordError, match="too many pixels"):
        PictureData(bytes(data)).pixels(224)


def test_a_sixteen_bit_lab_tiff():
    file, eight_bits = io.BytesIO(), np.frombuffer(SOURCE.convert("LAB").tobytes(), "u1").reshape(240, 320, 3)
    tifffile.imwrite(file, eight_bits.astype("u2") << 8, photometric="cielab")
    assert difference(file.getvalue()) < 4
