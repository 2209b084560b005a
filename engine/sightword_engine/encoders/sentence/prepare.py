"""From a checkpoint to a calibrated int8 graph."""

import json
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import safe_open

from sightword_engine.encoders.preparing import calibrate, save_embeddings, save_graph
from sightword_engine.encoders.sentence.bert import Bert
from sightword_engine.encoders.sentence.checkpoint import Checkpoint
from sightword_engine.encoders.sentence.runtime import CENTRE, GRAPH, SETTINGS, TextModel
from sightword_engine.encoders.sentence.tokenizer import TOKENIZER, save_tokenizer
from sightword_engine.encoders.siglip.checkpoint import WEIGHTS
from sightword_engine.encoders.siglip.graph import Graph
from sightword_engine.encoders.siglip.prepare import CALIBRATION_TEXTS
from sightword_engine.errors import SightwordError

# Fusion expects unrelated texts to have a cosine near zero. A model under which they have more than this is centred.
UNRELATED = 0.4


def prepare(checkpoint: Checkpoint, target: Path, *, quantised: bool = True) -> None:
    """Write everything that `TextModel` reads into `target`. The float form is the reference in tests."""
    try:
        _write(checkpoint, target, quantised)
    except OSError:
        raise
    except Exception as error:  # the errors of safetensors, tokenizers and ONNX Runtime share no class
        raise SightwordError(
            f"The files of {checkpoint.name} are damaged, or do not fit its config.json ({error.__cause__ or error}). "
            "Download them again."
        ) from error


def _write(checkpoint: Checkpoint, target: Path, quantised: bool) -> None:
    settings = checkpoint.settings()
    weights: Any = safe_open(checkpoint.file(WEIGHTS), "np")
    prefix = "bert." if any(name.startswith("bert.") for name in weights.keys()) else ""  # noqa: SIM118
    (target / SETTINGS).write_text(json.dumps(settings._asdict()))
    save_tokenizer(checkpoint.file(TOKENIZER), target)
    save_embeddings(weights.get_slice(f"{prefix}embeddings.word_embeddings.weight"), target)

    def build(graph: Graph) -> dict[str, str]:
        return Bert(graph, lambda name: np.asarray(weights.get_tensor(prefix + name), "f4"), settings).outputs()

    activations, _ = calibrate(build, map(TextModel(target, threads=1).feed, CALIBRATION_TEXTS), target)
    graph = Graph(activations if quantised else None)
    save_graph(graph.model(build(graph)), target / GRAPH)
    centre = np.mean(list(map(TextModel(target, threads=1).vector, CALIBRATION_TEXTS)), axis=0)
    if centre @ centre > UNRELATED:
        np.save(target / CENTRE, centre)
