"""Running the prepared towers."""

import math
import threading
from functools import cache, cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from sightword_engine.arrays import Array
from sightword_engine.encoders.base import REGIONS, PictureEncoding
from sightword_engine.encoders.siglip.shape import GRID, REGION_BASIS, SIDE, TOKENS, WIDTH
from sightword_engine.errors import SightwordError

if TYPE_CHECKING:
    from PIL import Image

EMBEDDINGS = "embeddings.f16"
TOKENIZER = "tokenizer.model"
END_TOKEN = 1
NEARNESS = 0.5  # how much distance in the picture counts against two patches sharing a region

_places = np.indices((GRID, GRID)).reshape(2, -1).T / GRID
_PAIRS = np.triu_indices(GRID * GRID, 1)
_SQUARED_GAPS = np.square(_places[_PAIRS[0]] - _places[_PAIRS[1]]).sum(axis=1)


class Siglip:
    """One picture or text per call, so that a vector never depends on its batch mates."""

    reads_text = True
    side = SIDE

    def __init__(self, folder: Path, threads: int) -> None:
        self._folder = folder
        self._threads = threads
        self._sessions: dict[str, Any] = {}
        self._loading = threading.Lock()

    def picture(self, image: "Image.Image") -> PictureEncoding:
        """The picture's vector and its regions, from one forward pass."""
        labels, (meanings, _, features) = self.pool(image)
        return PictureEncoding.of(meanings[0, 0], features[0, 1:], labels.reshape(GRID, GRID), image)

    def pool(self, image: "Image.Image") -> tuple[Array, list[Array]]:
        """The region of each patch; and each pool's meaning and look, in full and reduced."""
        likeness, look, tokens = self._run("vision", self.picture_feed(image))
        labels = cluster_patches(likeness[0])
        return labels, self._run("pooling", {"tokens": tokens, "look": look, "members": pools(labels)})

    def text(self, text: str) -> Array:
        """The unit vector of the first 63 tokens."""
        vector: Array = self._run("text", self.text_feed(text))[0].ravel()
        return vector

    def word_rank(self, word: str) -> float:
        """Lower for a commoner word; infinite for one that is not a single token."""
        token: int = self._tokenizer.piece_to_id(f"\u2581{word}")
        return math.inf if token == self._tokenizer.unk_id() else token

    def picture_feed(self, image: "Image.Image") -> dict[str, Array]:
        """The vision tower's input."""
        from PIL.Image import Resampling

        return {"pixels": np.asarray(image.resize((SIDE, SIDE), Resampling.BILINEAR))}

    def text_feed(self, text: str) -> dict[str, Array]:
        """The text tower's input: lower case, an end token, and padding that is not masked."""
        tokens = self._tokenizer.encode(text[: 32 * TOKENS].lower().encode(errors="replace"))[: TOKENS - 1]
        tokens = [*tokens, END_TOKEN] + [0] * (TOKENS - 1 - len(tokens))
        # Read row by row: mapping the 400 MB table would pull much of it into resident memory.
        with open(self._folder / EMBEDDINGS, "rb", buffering=0) as table:
            rows = {token: (table.seek(2 * WIDTH * token), table.read(2 * WIDTH))[1] for token in set(tokens)}
        embeddings = np.frombuffer(b"".join(rows[token] for token in tokens), "<f2")
        return {"embeddings": embeddings.astype("f4").reshape(1, TOKENS, WIDTH)}

    @cached_property
    def _tokenizer(self) -> Any:
        from sentencepiece import SentencePieceProcessor

        return SentencePieceProcessor(model_proto=(self._folder / TOKENIZER).read_bytes())

    def _run(self, tower: str, feed: dict[str, Array]) -> list[Array]:
        with self._loading:
            if tower not in self._sessions:
                self._sessions[tower] = self._load(tower)
        outputs: list[Array] = self._sessions[tower].run(None, feed)
        return outputs

    def _load(self, tower: str) -> Any:
        import onnxruntime

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = self._threads
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL  # already fused
        options.add_session_config_entry("session.force_spinning_stop", "1")
        options.log_severity_level = 4
        try:
            return onnxruntime.InferenceSession(self._folder / f"{tower}.onnx", options, ["CPUExecutionProvider"])
        except Exception as error:  # ONNX Runtime's errors share no base class
            raise SightwordError(f"The prepared model is damaged ({error}). Delete {self._folder}.") from error


def in_region_space(vectors: Array) -> Array:
    """Vectors whose product with a region's stored meaning follows their cosine with that region."""
    projected: Array = vectors @ _region_projection()
    return projected


@cache
def _region_projection() -> Array:
    with np.load(REGION_BASIS) as basis:
        return np.linalg.pinv(basis["meanings"].astype("f4")).T


def cluster_patches(likeness: Array) -> Array:
    """The region of each patch, by Ward's method on the cosines between patches."""
    from scipy.cluster.hierarchy import fcluster, linkage

    distances = np.sqrt(np.maximum(2 - 2 * likeness[_PAIRS] + NEARNESS * _SQUARED_GAPS, 0))
    labels: Array = fcluster(linkage(distances, "ward"), REGIONS, "maxclust") - 1
    return labels.astype("u1")


def pools(labels: Array) -> Array:
    """Which patches each pool holds: first the whole picture, then each region."""
    return np.vstack([np.ones(len(labels), "f4"), np.eye(REGIONS, dtype="f4")[labels].T])
