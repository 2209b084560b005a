import io
import struct
import zlib

import numpy as np
import pillow_heif
import pytest
import tifffile
from PIL import ExifTags, Image, ImageDraw, ImageFile, PngImagePlugin

from conftest import drawing
from sightword import SightwordError
from sightword_engine.errors import UnreadableError
from sightword_engine.io.pictures import PictureData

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


def claiming(format, width, height):
    """A small picture whose header gives this size."""
    data = bytearray(saved(SOURCE, format))
    marker, offset, layout, values = {
        "JPEG": (b"\xff\xc0", 5, ">HH", (height, width)),
        "PNG": (b"IHDR", 4, ">II", (width, height)),
        "GIF": (b"GIF", 6, "<HH", (width, height)),
        "BMP": (b"BM", 18, "<II", (width, height)),
        "WEBP": (b"\x9d\x01\x2a", 3, "<HH", (width, height)),
    }.get(format, (b"ispe", 8, ">II", (width, height)))
    struct.pack_into(layout, data, data.index(marker) + offset, *values)
    if format == "PNG":
        struct.pack_into(">I", data, 29, zlib.crc32(data[12:29]))
    return bytes(data)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("format", "width", "height", "limit"),
    [
        ("JPEG", 20_000, 20_000, "400 million"),
        *((format, 20_000, 12_500, "250 million") for format in ("PNG", "GIF", "BMP")),
        *((format, 10_000, 10_000, "100 million") for format in ("WEBP", "AVIF")),
        ("JPEG", 16, 65_500, "65,500 a side"),
        ("AVIF", 16, 32_768, "32,768 a side"),
    ],
)
def test_the_stated_limit_is_the_one_that_holds(format, width, height, limit):
    """benchmarks/limits.py decodes real files of these sizes."""
    assert PictureData(claiming(format, width, height)).header().size == (width, height)
    with pytest.raises(SightwordError, match=f"the limit for {format} is {limit}"):
        PictureData(claiming(format, width, height + 1)).pixels(224)


@pytest.mark.parametrize("format", ["JPEG", "PNG", "AVIF", "HEIF"])
def test_a_picture_that_claims_billions_of_pixels_is_refused(format):
    with pytest.raises(SightwordError, match="too many pixels"):
        PictureData(claiming(format, 61_440, 61_440)).pixels(224)


@pytest.mark.parametrize(("format", "width"), [("JPEG", 65_500), ("AVIF", 32_768)])
def test_the_widest_picture_is_decoded(format, width):
    assert PictureData(saved(Image.new("RGB", (width, 8)), format)).pixels(224).size == (width, 8)


@pytest.mark.filterwarnings("error")
def test_a_phones_200_megapixels_are_read_and_the_hosts_limit_stays(monkeypatch):
    data = saved(Image.new("L", (16_320, 12_240), 200), "JPEG")
    monkeypatch.setattr(Image, "MAX_IMAGE_PIXELS", 1000)
    assert PictureData(data).pixels(224).getpixel((-1, -1)) == (200, 200, 200)
    assert Image.MAX_IMAGE_PIXELS == 1000


def test_a_png_with_megabytes_of_metadata():
    text = PngImagePlugin.PngInfo()
    text.add_itxt("XML:com.adobe.xmp", " " * 3_000_000, zip=True)
    assert difference(saved(SOURCE, "PNG", pnginfo=text)) == 0


def test_a_form_that_cannot_be_read_is_called_that():
    twelve_bits, floats = saved(SOURCE, "JPEG").replace(b"\xff\xc0\0\x11\x08", b"\xff\xc1\0\x11\x0c"), io.BytesIO()
    tifffile.imwrite(floats, np.zeros((8, 8, 3), "f4"), photometric="rgb")
    for data in (twelve_bits, floats.getvalue()):
        with pytest.raises(UnreadableError, match="a form that cannot be read"):
            PictureData(data).pixels(224)


def test_a_raw_file_without_a_preview_is_called_that(tmp_path):
    pytest.importorskip("rawpy")
    dng_tags = [(50706, "B", 4, (1, 4, 0, 0)), (33421, "H", 2, (2, 2)), (33422, "B", 4, (0, 1, 1, 2))]
    tifffile.imwrite(tmp_path / "a.dng", np.zeros((64, 64), "u2"), photometric="cfa", extratags=dng_tags)
    with pytest.raises(UnreadableError, match="no preview"):
        PictureData(tmp_path / "a.dng").pixels(224)


def test_running_out_of_memory_costs_only_the_picture(monkeypatch):
    def exhausted(_):
        raise MemoryError

    monkeypatch.setattr(ImageFile.ImageFile, "load", exhausted)
    with pytest.raises(UnreadableError, match="not enough memory"):
        PictureData(drawing("14")).pixels(224)


def test_a_sixteen_bit_lab_tiff():
    file, eight_bits = io.BytesIO(), np.frombuffer(SOURCE.convert("LAB").tobytes(), "u1").reshape(240, 320, 3)
    tifffile.imwrite(file, eight_bits.astype("u2") << 8, photometric="cielab")
    assert difference(file.getvalue()) < 4
