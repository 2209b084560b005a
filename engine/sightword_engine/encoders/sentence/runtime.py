"""Running the prepared text model."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from sightword_engine.arrays import Array, unit
from sightword_engine.encoders.prepared import open_session, token_embeddings
from sightword_engine.encoders.sentence.tokenizer import Tokenizer
from sightword_engine.encoders.sharing import shared
from sightword_engine.errors import SightwordError

GRAPH, SETTINGS, CENTRE = "text.onnx", "settings.json", "centre.npy"
MAX_TOKENS = 256


class Settings(NamedTuple):
    """All that decides a model's vectors, beside its weights and its tokenizer."""

    width: int
    heads: int
    layers: int
    tokens: int
    epsilon: float
    pooling: str  # "mean" or "cls"
    query_prefix: str
    passage_prefix: str


class TextModel:
    """One text per call, so that a vector never depends on its batch mates. Threads may share it."""

    def __init__(self, folder: Path, threads: int) -> None:
        self._folder, self._threads = folder, threads
        self.settings: Settings = self._read(lambda: Settings(**json.loads((folder / SETTINGS).read_bytes())))
        self._centre = self._read(lambda: np.load(folder / CENTRE) if (folder / CENTRE).exists() else 0)
        self._shared_tokenizer, self._shared_session = shared((folder, Tokenizer)), shared((folder, GRAPH, threads))

    def passage(self, text: str) -> Array:
        """The unit vector of a passage's beginning."""
        return self.vector(self.settings.passage_prefix + text)

    def query(self, text: str) -> Array:
        """The unit vector of a query. Its product with a passage's vector says how well they match."""
        return self.vector(self.settings.query_prefix + text)

    def load_now(self) -> None:
        """Now, and not with the first text."""
        self._tokenizer()
        self._session()

    def token_ids(self, text: str) -> list[int]:
        """The tokens that are read."""
        return self._tokenizer().ids(text, self.settings.tokens)

    def feed(self, text: str) -> dict[str, Array]:
        """The graph's input."""
        tokens = self.token_ids(text)
        return {"embeddings": self._read(lambda: token_embeddings(self._folder, tokens, self.settings.width))}

    def vector(self, text: str) -> Array:
        """Of a text as it stands, with no prefix."""
        return unit(unit(self._session().run(None, self.feed(text))[0].ravel()) - self._centre)

    def _tokenizer(self) -> Tokenizer:
        tokenizer: Tokenizer = self._shared_tokenizer.get(lambda: self._read(lambda: Tokenizer(self._folder)))
        return tokenizer

    def _session(self) -> Any:
        return self._shared_session.get(lambda: open_session(self._folder / GRAPH, self._threads, self._folder))

    def _read(self, read: Callable[[], Any]) -> Any:
        try:
            return read()
        except Exception as error:  # the tokenizer's errors have no class of their own
            raise SightwordError(f"The prepared model is damaged ({error}). Delete {self._folder}.") from error
