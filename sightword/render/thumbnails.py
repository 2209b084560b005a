"""Small copies of pictures, without their metadata."""

import base64
import io
from typing import TYPE_CHECKING

from sightword.render.originals import Original, of_page, of_picture, page_shown
from sightword_engine.documents import EncodedPicture, ImageInput
from sightword_engine.errors import UnreadableError

if TYPE_CHECKING:
    from sightword_engine.io.pictures import PictureData
    from sightword_query.results.hits import Hit

SIDE = 480  # at which a page is drawn for a terminal or a sheet


def unchanged(image: ImageInput | None, digest: str) -> "PictureData | None":
    """An indexed picture's content, if its file still has it. Whatever has taken its place has another digest."""
    return Original("file", image, digest).content(SIDE) if isinstance(image, str) else None


def picture_of(hit: "Hit") -> "PictureData | None":
    """The hit's page or its best picture, as it was indexed."""
    page = page_shown(hit)
    original = of_page(hit.record, page) if page else of_picture(hit.record, hit.picture_number or 0)
    return original.content(SIDE) if original else None


def thumbnail(image: "ImageInput | PictureData | None", side: int, format: str = "JPEG") -> bytes | None:
    """At most `side` pixels either way. None if the picture has no file, or can no longer be read."""
    from PIL import Image

    from sightword_engine.io.pictures import PictureData

    if image is None or isinstance(image, EncodedPicture):
        return None
    try:
        picture = (image if isinstance(image, PictureData) else PictureData(image)).pixels(side).copy()
    except UnreadableError:
        return None
    picture.thumbnail((side, side))
    file = io.BytesIO()
    Image.frombytes("RGB", picture.size, picture.tobytes()).save(file, format, quality=85)  # the pixels alone
    return file.getvalue()


def data_uri(image: "ImageInput | PictureData | None", side: int) -> str | None:
    """A thumbnail that a page can hold."""
    data = thumbnail(image, side)
    return None if data is None else f"data:image/jpeg;base64,{base64.b64encode(data).decode()}"
