"""The picture that a gold label is about."""

from sightword.index import Index
from sightword_engine.documents import EncodedPicture, ImageInput
from sightword_engine.errors import SightwordError


def picture_of(index: Index, image: ImageInput | None, id: str | None) -> ImageInput:
    """The `image`, or else the stored encoding of the document `id`, whose file is then not needed."""
    if image is not None:
        return image
    with index.resources.catalog() as catalog:
        record = catalog.get(str(id))
    if not (record and record.digests):
        raise SightwordError(f"The index has no picture with the id '{id}'. Index it, or give its path as \"image\".")
    return EncodedPicture(record.digests[0])
