"""What the read path needs of an open index."""

from contextlib import AbstractContextManager
from typing import Protocol

from sightword_engine.arrays import Array
from sightword_engine.documents import ImageInput
from sightword_engine.encoders.base import Encoder, PictureEncoding
from sightword_engine.encoders.sentence import TextModel, TextModelChoice
from sightword_engine.store.encodings import Encodings
from sightword_engine.system.reporting import Reporter


class Resources(Protocol):
    """The models and stores of an index, which outlast a snapshot."""

    reporter: Reporter

    @property
    def encoder_key(self) -> str:
        """Names the model."""

    def encoder(self, *, single_threaded: bool) -> Encoder:
        """Among many calls at once, each takes one core."""

    def text_model(self, choice: TextModelChoice) -> TextModel:
        """The one that has read a snapshot's passages."""

    def encode_picture(self, image: ImageInput, *, single_threaded: bool = False) -> tuple[str, PictureEncoding]:
        """Its digest and its encoding."""

    def encodings(self) -> AbstractContextManager[Encodings]:
        """The stored ones."""

    def prompt_vectors(self, texts: list[str]) -> Array | None:
        """Of texts that are asked for again and again, in the space of the pictures."""

    def description_vectors(self, choice: TextModelChoice | None, texts: list[str]) -> Array | None:
        """The same in the space of the passages, if there is a text model."""

    def default_text_model(self) -> TextModelChoice | None:
        """For an index without documents."""
