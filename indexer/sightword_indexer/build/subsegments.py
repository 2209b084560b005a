"""Building a sub-segment in a process of its own: much of that work is Python's, which threads share.

The process is started plainly, since `multiprocessing` would run the calling program again.
"""

import os
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import numpy as np

from sightword_engine.arrays import Array
from sightword_engine.models.bundle import Models
from sightword_engine.store import packing
from sightword_engine.store.catalog import Catalog
from sightword_engine.store.encodings import Encodings, text_digest, unpack_text
from sightword_indexer.build.batch import Batch
from sightword_indexer.build.segments import build_segment

ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"), "1")


def build_apart(index: Path, models: Path, revisions: Array, target: Path, *, reads_text: bool) -> bool:
    """Write it to `target`, and say whether that worked. It does not if a passage has yet to be encoded."""
    command = [sys.executable, "-P", "-m", __name__, index, models, target, "text" * reads_text]
    environment = os.environ | ONE_THREAD | {"PYTHONPATH": os.pathsep.join(sys.path)}
    try:
        done = subprocess.run(list(map(str, command)), input=revisions.tobytes(), capture_output=True, env=environment)
    except OSError:  # a program that embeds Python may have no interpreter to start
        return False
    return done.returncode == 0


def _build(index: str, models_file: str, target: str, reads_text: str) -> None:
    revisions, models = (
        np.frombuffer(sys.stdin.buffer.read(), "i8"),
        packing.load(Path(models_file), Models) or Models(),
    )
    with closing(Catalog(Path(index))) as catalog, closing(Encodings(Path(index), catalog.encoder().key)) as encodings:

        def text_vectors(texts: list[str]) -> list[Array]:
            return [unpack_text(encodings.required(text_digest(text))) for text in texts]

        records = list(catalog.records(revisions))
        batch = Batch(records, encodings, models.codebook, text_vectors=text_vectors if reads_text else None)
    packing.save(Path(target), build_segment(revisions, batch, models))


if __name__ == "__main__":
    _build(*sys.argv[1:])
