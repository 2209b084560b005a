"""From a checkpoint to calibrated int8 graphs."""

import shutil
from collections.abc import Callable, Iterable
from dataclasses import replace
from importlib.resources import files
from pathlib import Path

import numpy as np

from sightword_engine.arrays import Array
from sightword_engine.encoders.preparing import Values, calibrate, save_embeddings, save_graph
from sightword_engine.encoders.siglip.checkpoint import Checkpoint
from sightword_engine.encoders.siglip.graph import Activations, Graph
from sightword_engine.encoders.siglip.lift import lift_for
from sightword_engine.encoders.siglip.regions import cluster_patches, load_basis, pools, save_basis
from sightword_engine.encoders.siglip.runtime import TOKENIZER, Siglip
from sightword_engine.encoders.siglip.shape import Shape
from sightword_engine.encoders.siglip.tensors import TOKEN_TABLE, Tensors
from sightword_engine.encoders.siglip.towers import Towers
from sightword_engine.io.pictures import PictureData
from sightword_engine.system.parallel import in_parallel

Tower = Callable[[Towers], dict[str, str]]

BASIS_WORDS = 384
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


def prepare(checkpoint: Checkpoint, target: Path, *, quantised: bool = True) -> None:
    """Write everything that `Siglip` reads into `target`. The float form is the reference in tests."""
    shape, tensors = checkpoint.shape(), Tensors(checkpoint)
    if foreign := shape != Shape():  # the default's axes and scale also serve what was fine-tuned from it
        shape = replace(shape, lift=lift_for(tensors("logit_scale").item(), tensors("logit_bias").item()))
    towers = Towers(Graph(), tensors, shape, basis={})

    def write(tower: Tower, feeds: Iterable[Values]) -> list[Values]:
        activations, results = _calibrate(tower, towers, feeds, target)
        graph = Graph(activations if quantised else None)
        save_graph(graph.model(tower(replace(towers, graph=graph))), target / f"{tower.__name__}.onnx")
        return results

    save_embeddings(tensors.lazy(TOKEN_TABLE), target)
    shutil.copyfile(checkpoint.tokenizer(), target / TOKENIZER)
    shape.save(target)

    encoder = Siglip(target, threads=1)
    write(Towers.text, map(encoder.text_feed, CALIBRATION_TEXTS))
    pictures = (PictureData(str(files("skimage") / "data" / name)) for name in CALIBRATION_PICTURES.split())
    patches = write(Towers.vision, (encoder.picture_feed(picture.pixels(shape.side)) for picture in pictures))
    if foreign:
        _fit_basis(towers, encoder, patches, target)
    towers = replace(towers, basis=load_basis(target))
    write(Towers.pooling, (_pooling_feed(seen, pools(cluster_patches(seen["likeness"][0]))) for seen in patches))


def _fit_basis(towers: Towers, encoder: Siglip, patches: list[Values], target: Path) -> None:
    """From square tiles, which unlike regions do not change on a rounding error."""
    grid = towers.shape.grid
    down, across = np.indices((grid, grid)).reshape(2, -1)
    tilings = [down * count // grid * count + across * count // grid for count in (2, 3, 5)]
    tiles = np.vstack([tiling == np.unique(tiling)[:, None] for tiling in tilings], dtype="f4")
    _, pooled = _calibrate(Towers.pooling, towers, (_pooling_feed(seen, tiles) for seen in patches), target)
    meanings, looks = (np.vstack([values[name][0] for values in pooled]) for name in ("meanings", "looks"))
    words = [word for word in encoder.words() if len(word) > 3][: 16 * BASIS_WORDS : 16]
    save_basis(target, meanings, looks, np.stack(list(in_parallel(encoder.text, words)))[:, : towers.shape.width])


def _pooling_feed(seen: Values, members: Array) -> Values:
    return {"tokens": seen["tokens"], "look": seen["look"], "members": members}


def _calibrate(
    tower: Tower, towers: Towers, feeds: Iterable[Values], scratch: Path
) -> tuple[dict[str, Activations], list[Values]]:
    return calibrate(lambda graph: tower(replace(towers, graph=graph)), feeds, scratch)
