"""A library of 100,000 files: rescanning it and adding to it. Linux only.

The files are tiny stand-ins, each with its own content. Their encodings are those of Corel-5K's
photos, perturbed and put into the store beforehand, so that nothing has to be encoded.
"""

import io
import time
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import numpy as np
from PIL import Image

from common import Workbench, report
from sightword import Index
from sightword_engine.arrays import unit
from sightword_engine.io.pictures import PictureData
from sightword_engine.store.encodings import Encodings, pack_picture
from timing import SIGHTWORD, timed

FILES = 100_000
NOISE = 0.012  # on each component: a copy is about as near its original as a burst shot


def _stand_ins(bench: Workbench, folder: Path, index: Index) -> None:
    rng, file = np.random.default_rng(0), io.BytesIO()
    Image.new("RGB", (8, 8)).save(file, "JPEG")
    photos = [row["image"] for row in bench.rows("corel5k/corpus.jsonl")]
    corel = bench.index("originals", ({"image": photo} for photo in photos)).resources
    originals = [corel.encode_picture(photo)[1] for photo in photos]
    packed = {}
    for number in range(FILES):
        data, original = file.getvalue() + b"%d\xff\xd9" % number, originals[number % len(originals)]
        (folder / str(number // 500)).mkdir(parents=True, exist_ok=True)
        (folder / f"{number // 500}/IMG_{number}.jpg").write_bytes(data)
        vector = unit(original.vector + NOISE * rng.standard_normal(len(original.vector), "f4")).astype("f2")
        packed[PictureData(data).digest()] = pack_picture(replace(original, vector=vector))
    with closing(Encodings(index.path, corel.choice().key)) as store:
        store.put(packed)


def library(bench: Workbench) -> None:
    """Build it once; later runs reuse it."""
    folder, index = bench.folder / "library", Index(bench.folder / "library.index")
    if len(index) < FILES:
        index.add([])
        _stand_ins(bench, folder, index)
        seconds, memory = timed(SIGHTWORD, "index", folder, "--index", index.path)
        report("Reading, learning and building, seconds", seconds, f"peak {memory:.0f} MB")
    report("On disk, KB a picture", index.status().bytes / len(index) / 1000)


def timings(bench: Workbench) -> None:
    """Through the command line, on the library."""
    folder, index, new = bench.folder / "library", bench.folder / "library.index", bench.folder / "new-photos"
    report(
        "Rescan with no change, seconds", min(timed(SIGHTWORD, "index", folder, "--index", index)[0] for _ in range(3))
    )
    new.mkdir(exist_ok=True)
    for number, row in enumerate(bench.rows("msrc/corpus.jsonl")[:10]):
        (new / f"{number}.jpg").write_bytes(Path(row["image"]).read_bytes() + str(time.time()).encode())
    report("10 new photos in another folder, seconds", timed(SIGHTWORD, "index", new, "--index", index)[0])
    Index(index).remove_source(new)


if __name__ == "__main__":
    Workbench.run(__doc__, library, timings)
