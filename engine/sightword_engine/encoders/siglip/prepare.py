"""From a checkpoint to calibrated int8 graphs."""

import shutil
from collections.abc import Callable, Iterable
from importlib.resources import files
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnxruntime
from safetensors import SafetensorError, safe_open

from sightword_engine.arrays import Array, chunks
from sightword_engine.encoders.siglip.graph import Activations, Graph
from sightword_engine.encoders.siglip.runtime import EMBEDDINGS, TOKENIZER, Siglip, cluster_patches, pools
from sightword_engine.encoders.siglip.shape import GRID, LAYERS, SIDE, TOKENS, WIDTH
from sightword_engine.encoders.siglip.towers import KEPT_FLOAT, Towers
from sightword_engine.errors import SightwordError
from sightword_engine.pictures import PictureData

TOKEN_TABLE = "text_model.embeddings.token_embedding.weight"
EXPECTED_SHAPES = {
    "vision_model.embeddings.position_embedding.weight": [GRID * GRID, WIDTH],
    f"vision_model.encoder.layers.{LAYERS - 1}.layer_norm1.weight": [WIDTH],
    "text_model.embeddings.position_embedding.weight": [TOKENS, WIDTH],
}
CALIBRATION_PICTURES = """astronaut.png coffee.png chelsea.png rocket.jpg motorcycle_left.png camera.png page.png
    grass.png hubble_deep_field.jpg horse.png logo.png ihc.png"""  # scikit-image carries these
CALIBRATION_TEXTS = (
    "cat",
    "a red bicycle leaning on a wall",
    "two people are cooking in a small kitchen.",
    "sunset, beach, palm",
    "Invoice 2024-117, due in thirty days",
    "ein Hund im Schnee",
    "山上的雪",
    "The committee met twice and could not agree on whether the old bridge should be repaired or replaced, so the "
    "question went to a public vote in the spring, which nobody had wanted and few attended. Costs rose by a third "
    "in the meantime, and the ferry stayed.",
)


def prepare(weights_file: Path, tokenizer_file: Path, target: Path, *, quantised: bool = True) -> None:
    """Write everything that `Siglip` reads into `target`. The float form is the reference in tests."""
    try:
        checkpoint: Any = safe_open(weights_file, "np")
        shapes = {name: checkpoint.get_slice(name).get_shape() for name in EXPECTED_SHAPES}
    except SafetensorError as error:
        raise SightwordError(f"{weights_file} is not a SigLIP checkpoint ({error}). Download it again.") from error
    if shapes != EXPECTED_SHAPES:
        raise SightwordError(f"{weights_file} is not SigLIP 2 base, patch 16, at 224 px. Name a folder that is.")

    def weights(name: str) -> Array:
        return np.asarray(checkpoint.get_tensor(name), "f4")

    def write(tower: Callable[[Towers], dict[str, str]], feeds: Iterable[dict[str, Array]]) -> list[dict[str, Array]]:
        activations, results = _calibrate(tower, weights, feeds) if quantised else (None, [])
        graph = Graph(activations)
        model, name = graph.model(tower(Towers(graph, weights))), tower.__name__
        onnx.save(model, target / f"{name}.onnx", save_as_external_data=True, location=f"{name}.weights")
        return results

    table = checkpoint.get_slice(TOKEN_TABLE)
    size = table.get_shape()[0]
    with open(target / EMBEDDINGS, "wb") as file:
        for rows in chunks(size, 8192):
            file.write(table[rows.start : min(rows.stop, size)].astype("<f2").tobytes())
    shutil.copyfile(tokenizer_file, target / TOKENIZER)

    inputs = Siglip(target, threads=1)
    pictures = (PictureData(str(files("skimage") / "data" / name)) for name in CALIBRATION_PICTURES.split())
    patches = write(Towers.vision, (inputs.picture_feed(picture.pixels(SIDE)) for picture in pictures))
    feeds = (
        {"tokens": seen["tokens"], "look": seen["look"], "members": pools(cluster_patches(seen["likeness"][0]))}
        for seen in patches
    )
    write(Towers.pooling, feeds)
    write(Towers.text, map(inputs.text_feed, CALIBRATION_TEXTS))


def _calibrate(
    tower: Callable[[Towers], dict[str, str]], weights: Callable[[str], Array], feeds: Iterable[dict[str, Array]]
) -> tuple[dict[str, Activations], list[dict[str, Array]]]:
    """Run the float tower: the range of each product's input, and the tower's outputs for each feed."""
    graph = Graph()
    outputs = tower(Towers(graph, weights))
    products = {name: value for name, value in graph.product_inputs.items() if name not in KEPT_FLOAT}
    serialised = graph.model(outputs | products).SerializeToString()
    del graph
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    session = onnxruntime.InferenceSession(serialised, options, ["CPUExecutionProvider"])
    seen: dict[str, list[Array]] = {name: [] for name in products}
    results = []
    for feed in feeds:
        values = dict(zip([*outputs, *products], session.run([*outputs, *products], feed), strict=True))
        results.append({name: values[name] for name in outputs})
        for name in products:
            tokens = values[name][0]
            seen[name].append(np.stack([tokens.mean(axis=0), tokens.min(axis=0), tokens.max(axis=0)]))
    stacked = {name: np.stack(rows, axis=1) for name, rows in seen.items()}
    return {name: Activations(s[0].mean(0), s[1].min(0), s[2].max(0)) for name, s in stacked.items()}, results
