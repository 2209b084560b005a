"""Reading a picture as a viewer would show it."""

import hashlib
import io
import os
import re
import struct
import threading
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress

import numpy as np
from PIL import ExifTags, Image, ImageCms, JpegImagePlugin, PngImagePlugin, UnidentifiedImageError

from sightword_engine.documents import ImageInput
from sightword_engine.errors import UnreadableError, blamed_on
from sightword_engine.io.files import RAW_EXTENSIONS, extension, read_bytes
from sightword_engine.io.limits import RaisedLimit

MAX_PICTURE_BYTES = 512 << 20
MAX_PIXELS = 250_000_000  # each limit keeps decoding within about 2 GB
OTHER_LIMITS = {"JPEG": 400_000_000, "WEBP": 100_000_000, "AVIF": 100_000_000, "16-bit Lab": 40_000_000}
MAX_SIDES = {"JPEG": 65_500, "AVIF": 32_768}  # set by libjpeg and libavif
LARGE_PIXELS = 40_000_000  # such pictures are decoded one at a time
FORMATS = ("PNG", "WEBP", "GIF", "TIFF", "BMP", "AVIF")  # a closed list: some of Pillow's others run programs
HEIF_SIZE = re.compile(rb"\0\0\0\x14ispe\0{4}(.{8})", re.DOTALL)
JPEG_END = b"\xff\xd9"
TURNS = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}


_one_large_picture = threading.Lock()
_more_pixels = RaisedLimit.of(Image, "MAX_IMAGE_PIXELS", 1 << 30)  # well above ours, as Pillow warns from here on
_more_png_text = RaisedLimit.of(PngImagePlugin, "MAX_TEXT_CHUNK", PngImagePlugin.MAX_TEXT_MEMORY)


class _RefusedError(Exception):
    """A picture that may well be sound. The message gives the cause and the next step."""


class PictureData:
    """A picture's content, read once for both its digest and its pixels."""

    def __init__(self, image: ImageInput) -> None:
        self._content: bytes | Image.Image
        self.place = "the picture"
        if isinstance(image, str | os.PathLike):
            self.place = os.path.expanduser(image)
            self._content = read_bytes(self.place, MAX_PICTURE_BYTES)
        elif isinstance(image, bytes | Image.Image):
            self._content = image
        else:
            raise UnreadableError(self.place, f"give a path, bytes or a PIL image, not {type(image).__name__}")

    def digest(self) -> str:
        """A hash of the content."""
        content = self._content if isinstance(self._content, bytes) else self.pixels(224).tobytes()
        size = b"" if isinstance(self._content, bytes) else repr(self._content.size).encode()
        return hashlib.sha256(size + content).hexdigest()[:32]

    def header(self) -> Image.Image:
        """The picture, not yet decoded."""
        with self._decoding():
            if not isinstance(self._content, bytes):
                return self._content
            return _open_raw(self._content) if extension(self.place) in RAW_EXTENSIONS else _open(self._content)

    def with_metadata(self) -> Image.Image:
        """The header, and any text behind a PNG's pixels, which Pillow reads only by decoding them."""
        image = self.header()
        if isinstance(self._content, bytes) and image.format == "PNG" and image.width * image.height <= LARGE_PIXELS:
            ending = self._content[self._content.rfind(b"IDAT") :]
            if any(chunk in ending for chunk in (b"tEXt", b"iTXt", b"zTXt", b"eXIf")):
                with suppress(UnreadableError), self._decoding():
                    image.load()
        return image

    def pixels(self, side: int) -> Image.Image:
        """Upright and in RGB. It may come reduced, though not to under `side` pixels either way."""
        image = self.header()
        with self._decoding():
            if isinstance(self._content, bytes) and isinstance(image, JpegImagePlugin.JpegImageFile):
                large = bool(image.info.get("progressive")) and image.width * image.height > LARGE_PIXELS
                image.draft("RGB", (side, side))
            else:
                large = image.width * image.height > LARGE_PIXELS
            with _one_large_picture if large else nullcontext():
                return _as_shown(image, side)

    @contextmanager
    def _decoding(self) -> Iterator[None]:
        """Under our limits in place of Pillow's. A decoder's error does not tell damage from a rare form."""
        with blamed_on(self.place), _more_pixels, _more_png_text:
            try:
                yield
            except MemoryError:
                raise
            except Exception as error:
                raise UnreadableError(self.place, self._cause(error)) from error

    def _cause(self, error: Exception) -> str:
        match error:
            case _ if not self._content:
                return "the file is empty; replace or remove it"
            case _RefusedError():
                return str(error)
            case ImportError(name="rawpy"):
                return 'camera RAW needs the raw extra: pip install ".[raw]"'
            case UnidentifiedImageError():
                return "not a picture, or one in a form that cannot be read; convert or remove it"
            case Image.DecompressionBombError():
                return "too many pixels (billions, far over the limit); save a smaller copy"
        return f"cut short, or in a form that cannot be read ({str(error).strip()}); convert or replace it"


def _open(data: bytes) -> Image.Image:
    image: Image.Image
    if data.startswith(b"\xff\xd8\xff"):
        # With an end marker added, a cut-off file is decoded as far as it goes.
        image = JpegImagePlugin.JpegImageFile(io.BytesIO(data if data.endswith(JPEG_END) else data + JPEG_END))
    elif data[4:8] == b"ftyp":
        image = _open_heif(data)
    else:
        try:
            image = Image.open(io.BytesIO(data), formats=FORMATS)
        except UnidentifiedImageError:
            image = _open_sixteen_bit_lab(data)
    _check_size(image.format or "", *image.size)
    return image


def _check_size(kind: str, width: int, height: int) -> None:
    if width * height > (pixels := OTHER_LIMITS.get(kind, MAX_PIXELS)):
        limit = f"{pixels // 10**6} million"
    elif max(width, height) > (side := MAX_SIDES.get(kind, pixels)):
        limit = f"{side:,} a side"
    else:
        return
    raise _RefusedError(f"too many pixels ({width} x {height}; the limit for {kind} is {limit}); save a smaller copy")


def _open_heif(data: bytes) -> Image.Image:
    """HEIC or AVIF. The size is checked first, since past their own limits the libraries refuse without it."""
    kind = "AVIF" if b"avif" in data[8:32] or b"avis" in data[8:32] else "HEIF"
    for size in HEIF_SIZE.findall(data, 0, 1 << 20):
        _check_size(kind, *struct.unpack(">II", size))
    if kind == "AVIF":
        return Image.open(io.BytesIO(data), formats=[kind])
    from pillow_heif import HeifImageFile

    return HeifImageFile(io.BytesIO(data))  # type: ignore[no-untyped-call]


def _open_sixteen_bit_lab(data: bytes) -> Image.Image:
    """Pillow reads such a TIFF only if it claims to be RGB, and the channels are then taken as Lab again."""
    order = "<" if data.startswith(b"II") else ">"
    lab, rgb = (struct.pack(f"{order}HHIH", ExifTags.Base.PhotometricInterpretation, 3, 1, kind) for kind in (8, 2))
    image = Image.open(io.BytesIO(data.replace(lab, rgb)), formats=["TIFF"])
    _check_size("16-bit Lab", *image.size)
    return Image.frombytes("LAB", image.size, image.tobytes())


def _open_raw(data: bytes) -> Image.Image:
    """The preview that the camera stored, turned as the camera was held."""
    import rawpy

    try:
        with rawpy.imread(io.BytesIO(data)) as raw:
            preview, flip = raw.extract_thumb(), raw.sizes.flip
    except (rawpy.LibRawNoThumbnailError, rawpy.LibRawUnsupportedThumbnailError) as error:
        raise _RefusedError("it has no preview that can be read; save a JPEG of the same name beside it") from error
    image = _open(preview.data) if isinstance(preview.data, bytes) else Image.fromarray(preview.data)
    exif = image.getexif()
    with suppress(Exception):  # most RAW formats are TIFF underneath, and say more than their preview does
        own = Image.Exif()
        own.load(data)
        for tag in (ExifTags.Base.Make, ExifTags.Base.Model, ExifTags.Base.DateTime, ExifTags.Base.ImageDescription):
            exif.update({tag: own[tag]} if tag in own and tag not in exif else {})
    exif.setdefault(ExifTags.Base.Orientation, {3: 3, 5: 8, 6: 6}.get(flip, 1))
    return image


def _as_shown(image: Image.Image, side: int) -> Image.Image:
    image.load()
    turn = None
    with suppress(Exception):  # junk EXIF costs the rotation, not the picture
        turn = TURNS.get(image.getexif().get(ExifTags.Base.Orientation, 1))
    factor = min(image.size) // (2 * side)
    if image.width * image.height > LARGE_PIXELS:  # thinned first, so that no second copy is made at full size
        step = max(2, factor // 3)
        image, factor = (
            image.resize((-(-image.width // step), -(-image.height // step)), Image.Resampling.NEAREST),
            factor // step,
        )
    image = _eight_bit(image)
    if factor > 1:
        image = image.reduce(factor)
    if image.mode == "RGBA":
        image = _on_contrasting_ground(image)
    return image if turn is None else image.transpose(turn)


def _eight_bit(image: Image.Image) -> Image.Image:
    """As RGB, or RGBA if it has transparency."""
    if image.mode.startswith(("I", "F")):  # Pillow would clip these to white
        values = np.nan_to_num(np.asarray(image, "f4"), copy=False)
        image = Image.fromarray(
            (values * (255 / (65535 if "16" in image.mode else max(values.max(), 1e-9)))).clip(0, 255).astype("u1")
        )
    elif image.mode == "CMYK" and (profile := image.info.get("icc_profile")):
        with suppress(ImageCms.PyCMSError):
            srgb = ImageCms.createProfile("sRGB")
            image = ImageCms.profileToProfile(image, io.BytesIO(profile), srgb, outputMode="RGB") or image
    mode = "RGBA" if image.has_transparency_data else "RGB"
    return image if image.mode == mode else image.convert(mode)


def _on_contrasting_ground(image: Image.Image) -> Image.Image:
    """On white, unless the drawing itself is nearly white."""
    alpha = image.getchannel("A")
    brightness = np.average(np.asarray(image.convert("L")), weights=np.asarray(alpha) + 1e-6)
    ground = Image.new("RGB", image.size, "black" if brightness > 230 else "white")
    ground.paste(image, mask=alpha)
    return ground
