"""The costly part of indexing: from content to its stored encoding."""

import threading
from functools import cache

from sightword_engine.encoders.base import Encoder
from sightword_engine.encoders.sentence import TextModelChoice
from sightword_engine.io.pictures import PictureData
from sightword_engine.store.encodings import pack_picture, pack_text
from sightword_engine.system.parallel import cores
from sightword_engine.system.reporting import Reporter
from sightword_indexer.encode import ocr

Passage = tuple[str, TextModelChoice]  # with the model that is to read it


class Jobs:
    """Done in the calling thread, of which there may be `at_once`. Only one for each core decodes."""

    def __init__(self, encoder: Encoder) -> None:
        self.encoder, self.at_once = encoder, encoder.at_once
        self._cores = threading.Semaphore(cores())
        self._text_model = cache(lambda choice: choice.load(Reporter(), threads=1))

    def picture(self, data: PictureData) -> bytes:
        """Its vector and regions."""
        with self._cores:
            pixels = data.pixels(self.encoder.side)
        return pack_picture(self.encoder.picture(pixels))

    def ocr_text(self, data: PictureData) -> bytes:
        """The text in it."""
        with self._cores:
            return ocr.read_text_in(data.pixels(ocr.SIDE)).encode()

    def text(self, text: str) -> bytes:
        """Its vector."""
        return pack_text(self.encoder.text(text))

    def passage(self, passage: Passage) -> bytes:
        """Its vector, by a text model."""
        with self._cores:
            return pack_text(self._text_model(passage[1]).passage(passage[0]))
