"""Writing the files of a prepared model."""

import os
import shutil
import tempfile
from collections.abc import Callable, Collection, Iterable
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnxruntime
from filelock import FileLock

from sightword_engine.arrays import Array, chunks
from sightword_engine.encoders.prepared import EMBEDDINGS
from sightword_engine.encoders.siglip.graph import Activations, Graph
from sightword_engine.errors import storage_errors

Values = dict[str, Array]


def prepare_once(folder: Path, write: Callable[[Path], None]) -> None:
    """Have `write` fill the folder. It appears whole or not at all, and one process makes it."""
    with storage_errors(folder.parent):
        folder.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(f"{folder}.lock"):
            if folder.is_dir():
                return
            draft = Path(f"{folder}.draft")
            shutil.rmtree(draft, ignore_errors=True)
            draft.mkdir()
            write(draft)
            for path in draft.iterdir():
                path.chmod(0o644)
                with open(path, "rb+") as file:
                    os.fsync(file.fileno())
            draft.rename(folder)


def save_embeddings(table: Any, target: Path) -> None:
    """Copy a table of token embeddings out of its safetensors file, a slice at a time."""
    size = table.get_shape()[0]
    with open(target / EMBEDDINGS, "wb") as file:
        for rows in chunks(size, 8192):
            file.write(table[rows.start : min(rows.stop, size)].astype("<f2").tobytes())


def save_graph(model: onnx.ModelProto, path: Path) -> None:
    """With its weights in a file beside it."""
    onnx.save(model, path, save_as_external_data=True, location=f"{path.stem}.weights")


def calibrate(
    build: Callable[[Graph], dict[str, str]], feeds: Iterable[Values], scratch: Path
) -> tuple[dict[str, Activations], list[Values]]:
    """Run the float graph: the range of each product's input, and the graph's outputs for each feed."""
    graph = Graph()
    outputs = build(graph)
    products = graph.product_inputs
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    with tempfile.TemporaryDirectory(dir=scratch) as folder:  # a graph in memory is limited to 2 GB
        path = Path(folder) / "float.onnx"
        save_graph(graph.model(outputs | products), path)
        del graph
        return _observe(onnxruntime.InferenceSession(path, options, ["CPUExecutionProvider"]), outputs, products, feeds)


def _observe(
    session: onnxruntime.InferenceSession, outputs: Collection[str], products: Collection[str], feeds: Iterable[Values]
) -> tuple[dict[str, Activations], list[Values]]:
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
