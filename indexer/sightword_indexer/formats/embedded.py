"""The text and the fields inside a picture file: EXIF, IPTC, XMP and PNG's own."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

from PIL import Image, IptcImagePlugin
from PIL.ExifTags import GPS, IFD, Base

from sightword_engine.io.files import decode_text
from sightword_engine.io.pictures import PictureData
from sightword_indexer.formats.description import Description, date_fields, place_fields
from sightword_indexer.formats.xmp import read_xmp

EXTENDED_XMP = b"http://ns.adobe.com/xmp/extension/\0"
EXTENDED_XMP_HEADER = len(EXTENDED_XMP) + 40  # then a hash, the length and the offset
IPTC_TITLE, IPTC_KEYWORDS, IPTC_HEADLINE, IPTC_CAPTION = ((2, number) for number in (5, 25, 105, 120))


def read_embedded(picture: PictureData) -> Description:
    """Junk in one kind of metadata costs only that kind."""
    image, found = picture.with_metadata(), Description()
    readers: list[Callable[[Image.Image], Description]] = [_xmp, _iptc, _exif, _png, _size]
    for reader in readers:
        with suppress(Exception):
            found += reader(image)
    return found


def _xmp(image: Image.Image) -> Description:
    packet = image.info.get("xmp") or b""
    pieces = [data for _, data in getattr(image, "applist", []) if data.startswith(EXTENDED_XMP)]
    extension = b"".join(
        data[EXTENDED_XMP_HEADER:] for data in sorted(pieces, key=lambda data: data[:EXTENDED_XMP_HEADER])
    )
    packets = filter(None, (packet.encode() if isinstance(packet, str) else packet, extension))
    return sum(map(read_xmp, packets), Description())


def _iptc(image: Image.Image) -> Description:
    values: dict[tuple[int, int], Any] = IptcImagePlugin.getiptcinfo(image) or {}  # type: ignore[arg-type]

    def said(*keys: tuple[int, int]) -> list[str]:
        found = (values[key] for key in keys if values.get(key))
        return [
            decode_text(item) for value in found for item in (value if isinstance(value, list) else [value]) if item
        ]

    return Description(said(IPTC_TITLE, IPTC_HEADLINE), said(IPTC_CAPTION), said(IPTC_KEYWORDS))


def _exif(image: Image.Image) -> Description:
    exif = Image.Image.getexif(image)  # PNG's own would decode the whole picture to look behind it
    tags = {**exif, **exif.get_ifd(IFD.Exif)}

    def plain(tag: int) -> str:
        """Pillow reads these as Latin-1, whatever they are."""
        value = tags.get(tag) or ""
        return decode_text(
            (value if isinstance(value, bytes) else str(value).encode("latin-1", "replace")).partition(b"\0")[0].strip()
        )

    def windows(tag: int) -> str:
        return bytes(tags.get(tag) or b"").decode("utf-16-le", "ignore").strip("\0")

    comment = tags.get(Base.UserComment) or b""
    comment = comment if isinstance(comment, bytes) else str(comment).encode("latin-1", "replace")
    wide = "utf-16-be" if exif.endian == ">" else "utf-16-le"
    comment_text = (
        comment[8:].decode(wide, "ignore")
        if comment.startswith(b"UNICODE")
        else decode_text(comment[8:].partition(b"\0")[0])
    )
    make, model = plain(Base.Make), plain(Base.Model)
    camera = model if make.partition(" ")[0].lower() in model.lower() else f"{make} {model}".strip()
    fields = ({"camera": camera} if camera else {}) | date_fields(
        tags.get(Base.DateTimeOriginal) or tags.get(Base.DateTime)
    )
    with suppress(KeyError, TypeError, ValueError, ZeroDivisionError):
        gps = exif.get_ifd(IFD.GPSInfo)
        axes = (GPS.GPSLatitude, GPS.GPSLatitudeRef), (GPS.GPSLongitude, GPS.GPSLongitudeRef)
        fields |= place_fields(
            *(
                sum(float(part) / 60**n for n, part in enumerate(gps[value])) * (-1 if gps[side] in "SW" else 1)
                for value, side in axes
            )
        )
    captions = [plain(Base.ImageDescription), windows(Base.XPSubject), windows(Base.XPComment), comment_text]
    return Description([windows(Base.XPTitle)], captions, windows(Base.XPKeywords).split(";"), fields)


def _png(image: Image.Image) -> Description:
    keys = ["Title"], ["Description", "Comment"]
    titles, captions = ([str(image.info[key]) for key in own if key in image.info] for own in keys)
    return Description(titles, captions)


def _size(image: Image.Image) -> Description:
    """As shown. Pillow has already turned the size of a TIFF."""
    width, height = image.size
    with suppress(Exception):
        if image.format != "TIFF" and Image.Image.getexif(image).get(Base.Orientation) in (5, 6, 7, 8):
            width, height = height, width
    return Description(fields={"width": width, "height": height})
