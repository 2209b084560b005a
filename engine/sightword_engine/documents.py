"""What is indexed."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from os import PathLike
from typing import TYPE_CHECKING, Any, TypeAlias, Union

if TYPE_CHECKING:
    from PIL import Image

MAX_TEXT_BYTES = 32 << 20
MAX_PICTURES = 200  # of one document


@dataclass(frozen=True)
class EncodedPicture:
    """A picture that was added from memory. The index keeps its encoding, and accepts this in its place."""

    digest: str


ImageInput: TypeAlias = Union[str, PathLike[str], bytes, "Image.Image", EncodedPicture]


@dataclass(frozen=True)
class Document:
    """Pictures, text or both. `image` is the main picture and `images` holds any further ones.

    `title`, `text` and `tags` are searched as text. `fields` are for filters, but one whose whole
    value is a code or a barcode is also found by search. `captions`, if given, says for each picture
    which words describe it, and only serves learning.
    """

    id: str
    image: ImageInput | None = None
    title: str = ""
    text: str = ""
    tags: Sequence[str] = field(default_factory=list)
    fields: Mapping[str, Any] = field(default_factory=dict)
    images: Sequence[ImageInput] = field(default_factory=list)
    captions: Sequence[str] = field(default_factory=list)

    @property
    def pictures(self) -> list[ImageInput]:
        """Every picture, the main one first."""
        return [*([] if self.image is None else [self.image]), *self.images]
