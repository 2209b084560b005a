"""Running the prepared towers."""

import math
import re
import string
from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from sightword_engine.arrays import Array
from sightword_engine.encoders.base import PictureEncoding
from sightword_engine.encoders.prepared import open_session, token_embeddings
from sightword_engine.encoders.sharing import Shared, shared
from sightword_engine.encoders.siglip.lift import lifted
from sightword_engine.encoders.siglip.regions import cluster_patches, load_basis, pools
from sightword_engine.encoders.siglip.shape import Shape
from sightword_engine.system.parallel import cores

if TYPE_CHECKING:
    from PIL import Image

TOKENIZER = "tokenizer.model"
END_TOKEN = 1
# How freely tokens are merged. Chosen on Flickr8k's dev photos, for a loss in nDCG@10 under 0.005 and under 0.02.
EXACT, CAREFUL, HASTY = -1.0, 0.016, 0.055
NO_PUNCTUATION = str.maketrans("", "", string.punctuation)


class Siglip:
    """One picture or text per call, so that a vector never depends on its batch mates."""

    reads_text = True

    def __init__(self, folder: Path, threads: int, tolerance: float = EXACT) -> None:
        self.shape, self._tolerance = Shape.load(folder), np.array([tolerance], "f4")
        self.side, self.at_once = self.shape.side, cores()
        self._folder = folder
        self._threads = threads
        self._parts: dict[str, Shared] = {}

    def picture(self, image: "Image.Image") -> PictureEncoding:
        """The picture's vector and its regions, from one forward pass."""
        labels, (meanings, _, features) = self.pool(image)
        return PictureEncoding.of(
            lifted(meanings[0, 0], abs(self.shape.lift)), features[0, 1:], labels.reshape(self.shape.grid, -1), image
        )

    def pool(self, image: "Image.Image") -> tuple[Array, list[Array]]:
        """The region of each patch; and each pool's meaning and look, in full and reduced."""
        likeness, look, tokens = self._patches(self.picture_feed(image))
        labels = cluster_patches(likeness[0])
        return labels, self._run("pooling", {"tokens": tokens, "look": look, "members": pools(labels)})

    def text(self, text: str) -> Array:
        """The unit vector of the text's beginning."""
        return lifted(self._text_vector(text), self.shape.lift)

    def load_text_tower(self) -> None:
        """Now, and not with the first text. Other threads run meanwhile."""
        self._part(TOKENIZER, self._load_tokenizer)
        self._part("text", lambda: self._load("text"))

    def word_rank(self, word: str) -> float:
        """Lower for a commoner word; infinite for one that is not a single token."""
        token: int = self._tokenizer.piece_to_id(f"\u2581{word}")
        return math.inf if token == self._tokenizer.unk_id() else token

    def words(self) -> list[str]:
        """The plain words that are single tokens, commonest first."""
        pieces = self._tokenizer.id_to_piece(list(range(len(self._tokenizer))))
        return [piece[1:] for piece in pieces if re.fullmatch("\u2581[a-z]+", piece)]

    def in_region_space(self, vectors: Array) -> Array:
        """Vectors whose product with a region's stored meaning follows their cosine with that region."""
        projected: Array = vectors[..., : self.shape.width] @ self._region_projection
        return projected

    def picture_feed(self, image: "Image.Image") -> dict[str, Array]:
        """The vision tower's input."""
        seen = self.shape.grid * self.shape.patch
        pixels = np.asarray(image.resize((self.side, self.side), self.shape.resample))[:seen, :seen]
        return {"pixels": pixels, "tolerance": self._tolerance}

    def token_ids(self, text: str) -> list[int]:
        """As in training: lower case, an end token, and padding that is not masked."""
        length, padding = self.shape.tokens, 0
        text = text[: 32 * length].lower()
        if self.shape.generation == 1:
            text, padding = " ".join(text.translate(NO_PUNCTUATION).split()), END_TOKEN
        tokens = self._tokenizer.encode(text.encode(errors="replace"))[: length - 1]
        return [*tokens, END_TOKEN] + [padding] * (length - 1 - len(tokens))

    def text_feed(self, text: str) -> dict[str, Array]:
        """The text tower's input."""
        return {"embeddings": token_embeddings(self._folder, self.token_ids(text), self.shape.text_width)}

    def _text_vector(self, text: str) -> Array:
        return self._run("text", self.text_feed(text))[0].ravel()

    def _patches(self, feed: dict[str, Array]) -> list[Array]:
        """How alike the patches are, their looks, and their last tokens."""
        return self._run("vision", feed)

    @cached_property
    def _region_projection(self) -> Array:
        return np.linalg.pinv(load_basis(self._folder)["meanings"]).T

    @property
    def _tokenizer(self) -> Any:
        return self._part(TOKENIZER, self._load_tokenizer)

    def _load_tokenizer(self) -> Any:
        from sentencepiece import SentencePieceProcessor

        return SentencePieceProcessor(model_proto=(self._folder / TOKENIZER).read_bytes())

    def _part(self, name: str, load: Callable[[], Any]) -> Any:
        if name not in self._parts:
            self._parts[name] = shared((self._folder, name, self._threads * (name != TOKENIZER)))
        return self._parts[name].get(load)

    def _run(self, tower: str, feed: dict[str, Array]) -> list[Array]:
        outputs: list[Array] = self._part(tower, lambda: self._load(tower)).run(None, feed)
        return outputs

    def _load(self, tower: str) -> Any:
        return open_session(self._source(tower), self._threads, self._folder)

    def _source(self, tower: str) -> Path | bytes:
        return self._folder / f"{tower}.onnx"
