"""The towers on a torch device, through transformers. Regions and pooling are those of the ONNX path."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import torch
import transformers

from sightword_engine.arrays import Array, unit
from sightword_engine.encoders.batching import Batcher
from sightword_engine.encoders.siglip.checkpoint import Checkpoint
from sightword_engine.encoders.siglip.graph import Graph
from sightword_engine.encoders.siglip.runtime import Siglip
from sightword_engine.encoders.siglip.tensors import TOKEN_TABLE, Tensors
from sightword_engine.encoders.siglip.towers import appearance
from sightword_engine.errors import SightwordError
from sightword_engine.system.parallel import cores

GPU_BATCH, CPU_BATCH = 64, 8


class AcceleratedSiglip(Siglip):
    """Calls from many threads are run together, in half precision unless the device is the CPU."""

    def __init__(self, folder: Path, checkpoint: Checkpoint, device: str, *, half: bool | None = None) -> None:
        super().__init__(folder, threads=1)
        self._checkpoint = checkpoint
        half, batch = device != "cpu" if half is None else half, CPU_BATCH if device == "cpu" else GPU_BATCH
        self._pictures = Batcher(DeviceTower(self._vision_model, self._hidden_states, device, half=half), batch)
        self._texts = Batcher(DeviceTower(self._text_model, _text_vectors, device, half=half), batch)
        self.at_once = 2 * batch + cores()  # one batch gathers while another runs

    def _text_vector(self, text: str) -> Array:
        return unit(self._texts(np.array(self.token_ids(text)))[0])

    def _patches(self, feed: dict[str, Array]) -> list[Array]:
        early, middle, last = (states[None] for states in self._pictures(feed["pixels"]))
        return [*self._run("appearance", {"early": early, "middle": middle}), last]

    def _source(self, tower: str) -> Path | bytes:
        if tower != "appearance":
            return super()._source(tower)
        graph = Graph()
        states = (graph.input(name, "f4", [1, "patches", "width"]) for name in ("early", "middle"))
        return bytes(graph.model(appearance(graph, *states)).SerializeToString())

    def _hidden_states(self, model: Any, pixels: Any) -> list[Any]:
        scaled = (pixels.permute(0, 3, 1, 2) / 127.5 - 1).to(model.dtype)
        output = model(pixel_values=scaled, output_hidden_states=True)
        states = output.hidden_states
        return [states[self.shape.shape_layer], states[self.shape.look_layer], output.last_hidden_state]

    def _vision_model(self) -> Any:
        shape, tensors = self.shape, Tensors(self._checkpoint)
        config = transformers.SiglipVisionConfig(
            hidden_size=shape.width,
            intermediate_size=len(tensors("vision_model.encoder.layers.0.mlp.fc1.bias")),
            num_hidden_layers=shape.layers,
            num_attention_heads=shape.heads,
            image_size=shape.side,
            patch_size=shape.patch,
            vision_use_head=False,
        )
        return self._pretrained(transformers.SiglipVisionModel, config)

    def _text_model(self) -> Any:
        shape, tensors = self.shape, Tensors(self._checkpoint)
        with _quietly():
            config = transformers.SiglipTextConfig(
                vocab_size=tensors.lazy(TOKEN_TABLE).get_shape()[0],
                hidden_size=shape.text_width,
                intermediate_size=len(tensors("text_model.encoder.layers.0.mlp.fc1.bias")),
                num_hidden_layers=shape.text_layers,
                num_attention_heads=shape.text_heads,
                max_position_embeddings=shape.tokens,
                projection_size=shape.width,
            )
        return self._pretrained(transformers.SiglipTextModel, config)

    def _pretrained(self, kind: Any, config: Any) -> Any:
        with _quietly():
            model, report = kind.from_pretrained(
                self._checkpoint.folder, config=config, dtype=torch.float32, output_loading_info=True
            )
        if missing := sorted(report["missing_keys"]):  # transformers would make them up
            raise SightwordError(f"transformers finds no {missing[0]} in {self._checkpoint.folder}. Upgrade it.")
        return model


class DeviceTower:
    """Runs a batch, for one caller at a time. The model is loaded on first use."""

    def __init__(
        self, load: Callable[[], Any], forward: Callable[[Any, Any], list[Any]], device: str, *, half: bool
    ) -> None:
        self._load, self._forward, self._device, self._half = load, forward, device, half
        self._model: Any = None
        self._most = GPU_BATCH  # that fit in the device's memory

    def __call__(self, inputs: list[Array]) -> list[list[Array]]:
        """Each input's outputs, in float."""
        results: list[list[Array]] = []
        while batch := inputs[len(results) : len(results) + self._most]:
            try:
                outputs = self._run(batch)
            except RuntimeError as error:
                if "out of memory" not in str(error) or len(batch) == 1:
                    cause = str(error).partition("\n")[0]
                    raise SightwordError(
                        f"The model failed on {self._device}: {cause} Free the device, or leave --device out."
                    ) from error
                self._most = len(batch) // 2
                continue
            if self._half and not all(np.isfinite(output).all() for output in outputs):
                with _on_device:
                    self._model, self._half = None, False  # this checkpoint overflows 16 bits
                continue
            results += map(list, zip(*outputs, strict=True))
        return results

    def _run(self, batch: list[Array]) -> list[Array]:
        with _on_device:
            if self._model is None:
                self._model = self._load().to(self._device, torch.float16 if self._half else torch.float32)
            with torch.inference_mode():
                outputs = self._forward(self._model, torch.from_numpy(np.stack(batch)).to(self._device))
                return [output.float().cpu().numpy() for output in outputs]


def _text_vectors(model: Any, tokens: Any) -> list[Any]:
    return [model(input_ids=tokens).pooler_output]


_loading = threading.Lock()
_on_device = threading.Lock()  # for all towers: mps crashes if two threads use it at once


@contextmanager
def _quietly() -> Iterator[None]:
    """transformers would list the other tower's weights as unexpected. It also loads only one model at a time."""
    logging = transformers.logging
    with _loading:
        verbosity, bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
        logging.set_verbosity_error()
        logging.disable_progress_bar()
        try:
            yield
        finally:
            logging.set_verbosity(verbosity)
            if bars:
                logging.enable_progress_bar()
