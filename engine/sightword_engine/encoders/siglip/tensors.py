"""A checkpoint's weights by name, whichever shard holds them."""

from typing import Any

import numpy as np
import onnx  # noqa: F401  (it teaches numpy bfloat16)
from safetensors import SafetensorError, safe_open

from sightword_engine.arrays import Array
from sightword_engine.encoders.siglip.checkpoint import Checkpoint
from sightword_engine.errors import SightwordError

TOKEN_TABLE = "text_model.embeddings.token_embedding.weight"


class Tensors:
    """Checked against the checkpoint's shape, and read on demand."""

    def __init__(self, checkpoint: Checkpoint) -> None:
        self._files: dict[str, Any] = {}
        self._folder = checkpoint.folder
        for path in checkpoint.weights():
            try:
                file: Any = safe_open(path, "np")
            except SafetensorError as error:
                raise SightwordError(f"{path} is not a SigLIP checkpoint ({error}). Download it again.") from error
            self._files |= dict.fromkeys(file.keys(), file)
        shape = checkpoint.shape()
        for tower, places, width, layers in (
            ("vision_model", shape.grid**2, shape.width, shape.layers),
            ("text_model", shape.tokens, shape.text_width, shape.text_layers),
        ):
            depth = sum(name.startswith(tower) and name.endswith("layer_norm1.weight") for name in self._files)
            if (self.lazy(f"{tower}.embeddings.position_embedding.weight").get_shape(), depth) != (
                [places, width],
                layers,
            ):
                raise SightwordError(
                    f"The weights in {self._folder} do not fit its config.json, or that is missing. "
                    "Name a folder with all of the model's files."
                )

    def __call__(self, name: str) -> Array:
        """One tensor, in float."""
        return np.asarray(self._file(name).get_tensor(name), "f4")

    def lazy(self, name: str) -> Any:
        """One tensor, to be read in slices."""
        return self._file(name).get_slice(name)

    def _file(self, name: str) -> Any:
        if name not in self._files:
            raise SightwordError(f"{self._folder} is not a SigLIP checkpoint with both towers: it lacks {name}.")
        return self._files[name]
