"""Reading a picture as a viewer would show it."""

import hashlib
import io
import os
from contextlib import suppress

import numpy as np
from PIL import ExifTags, Image, ImageCms, JpegImagePlugin, UnidentifiedImageError

from sightword_engine.documents import ImageInput
from sightword_engine.errors import UnreadableError
from sightword_engine.files import read_bytes

MAX_PICTURE_BYTES = 512 << 20
MAX_JPEG_PIXELS = 500_000_000  # JPEG is decoded at an eighth of its size; Pillow's own limit guards the rest
FORMATS = ("PNG", "WEBP", "GIF", "TIFF", "BMP", "AVIF")  # a closed list: some of Pillow's others run programs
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

    def pixels(self, side: int) -> Image.Image:
        """Upright and in RGB. It may come reduced, though not to under `side` pixels either way."""
        try:
            return _as_shown(_open(self._content, side) if isinstance(self._content, bytes) else self._content, side)
        except UnidentifiedImageError as error:
            cause = "not a picture in a known format" if self._content else "the file is empty"
            raise UnreadableError(self.place, f"{cause}; replace or remove it") from error
        except (Image.DecompressionBombError, MemoryError) as error:
            raise UnreadableError(self.place, "too many pixels; save a smaller copy") from error
        except Exception as error:  # decoders raise all kinds of errors on damaged data
            raise UnreadableError(self.place, f"damaged picture ({error}); replace or remove it") from error


def _open(data: bytes, side: int) -> Image.Image:
    if data.startswith(b"\xff\xd8\xff"):
        # With an end marker added, a cut-off file is decoded as far as it goes.
        jpeg = JpegImagePlugin.JpegImageFile(io.BytesIO(data if data.endswith(JPEG_END) else data + JPEG_END))
        if jpeg.width * jpeg.height > MAX_JPEG_PIXELS:
            raise Image.DecompressionBombError
        jpeg.draft("RGB", (side, side))
        return jpeg
    if data[4:8] == b"ftyp" and b"avif" not in data[8:32] and b"avis" not in data[8:32]:
        import pillow_heif

        heif: Image.Image = pillow_heif.open_heif(io.BytesIO(data)).to_pillow()
        return heif
    return Image.open(io.BytesIO(data), formats=FORMATS)


def _as_shown(image: Image.Image, side: int) -> Image.Image:
    image.load()
    turn = None
    with suppress(Exception):  # junk EXIF costs the rotation, not the picture
        turn = TURNS.get(image.getexif().get(ExifTags.Base.Orientation, 1))
    image = _eight_bit(image)
    if (factor := min(image.size) // (2 * side)) > 1:
        image = image.reduce(factor)
    if image.mode == "RGBA":
        image = _on_contrasting_ground(image)
    return image if turn is None else image.transpose(turn)


def _eight_bit(image: Image.Image) -> Image.Image:
    """As RGB, or RGBA if it has transparency."""
    if image.mode.startswith(("I", "F")):  # Pillow would clip these to white
        values = np.nan_to_num(np.asarray(image, "f4"), copy=False)
        image = Image.fromarray((values * (255 / max(values.max(), 1e-9))).clip(0, 255).astype("u1"))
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
