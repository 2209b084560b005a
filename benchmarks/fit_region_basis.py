"""Fit the axes that reduce SigLIP's regions: python benchmarks/fit_region_basis.py DATA

A new basis changes every encoding, so raise RECIPE with it.
"""

import sys
from pathlib import Path

import numpy as np

from common import read_jsonl
from sightword_engine.arrays import Array
from sightword_engine.encoders.siglip import cache
from sightword_engine.encoders.siglip.regions import BASIS_SIZES, DEFAULT_BASIS
from sightword_engine.encoders.siglip.runtime import Siglip
from sightword_engine.io.pictures import PictureData
from sightword_engine.system.parallel import in_parallel
from sightword_engine.system.reporting import Reporter


def save_basis(meanings: Array, looks: Array) -> None:
    """The meaning's weak axes are raised a little, which helps the visual terms."""
    basis = {}
    for name, regions, whitening in (("meanings", meanings, 0.25), ("looks", looks, 0)):
        size = BASIS_SIZES[name]
        energies, axes = np.linalg.eigh(np.cov(regions.T))
        basis[name] = (axes[:, ::-1][:, :size] / energies[::-1][:size] ** whitening).astype("f2")
        basis[f"{name}_mean"] = regions.mean(axis=0).astype("f2")
    np.savez(DEFAULT_BASIS, allow_pickle=False, **basis)


def main(data: Path) -> None:
    """Use pictures from the parts that are marked for fitting."""
    rows = [
        *read_jsonl(data / "flickr8k-dev/photos.jsonl")[::2],
        *[row for row in read_jsonl(data / "corel5k/corpus.jsonl") if row["split"] == "train"][::6],
        *[row for row in read_jsonl(data / "senses/gold.jsonl") if row["word"] < "m"],
    ]
    encoder = Siglip(cache.prepared_folder(cache.model_key(None), None, Reporter(visible=True)), threads=1)
    pooled = list(in_parallel(lambda row: encoder.pool(PictureData(row["image"]).pixels(encoder.side))[1], rows))
    save_basis(*(np.concatenate([outputs[part][0, 1:] for outputs in pooled]) for part in (0, 1)))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
