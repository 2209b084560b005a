"""Reading the files of a prepared model."""

from pathlib import Path
from typing import Any

import numpy as np

from sightword_engine.arrays import Array
from sightword_engine.errors import SightwordError

EMBEDDINGS = "embeddings.f16"


def token_embeddings(folder: Path, tokens: list[int], width: int) -> Array:
    """A batch of one text. Read row by row: mapping a 400 MB table would pull much of it into resident memory."""
    size = 2 * width
    with open(folder / EMBEDDINGS, "rb", buffering=0) as table:
        rows = {token: (table.seek(size * token), table.read(size))[1] for token in set(tokens)}
    embeddings = np.frombuffer(b"".join(rows[token] for token in tokens), "<f2")
    return embeddings.astype("f4").reshape(1, len(tokens), width)


def open_session(graph: Path | bytes, threads: int, folder: Path) -> Any:
    """A graph of the model in `folder`, ready to run."""
    import onnxruntime

    onnxruntime.disable_telemetry_events()  # older builds for Windows heed no variable
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL  # already fused
    options.add_session_config_entry("session.force_spinning_stop", "1")
    options.log_severity_level = 4
    try:
        return onnxruntime.InferenceSession(graph, options, ["CPUExecutionProvider"])
    except Exception as error:  # ONNX Runtime's errors share no base class
        raise SightwordError(f"The prepared model is damaged ({error}). Delete {folder}.") from error
