"""Building a piece of a large segment in a process of its own: much of that work is Python's, which threads share.

The process is started plainly, since `multiprocessing` would run the calling program again.
"""

import os
import subprocess
import sys
from collections.abc import Callable
from contextlib import closing
from functools import partial
from pathlib import Path

import numpy as np

from sightword_engine.arrays import Array
from sightword_engine.models.bundle import Models
from sightword_engine.store import packing
from sightword_engine.store.catalog import Catalog
from sightword_engine.store.encodings import Encodings, passage_digest, text_digest, unpack_text
from sightword_indexer.build.batch import Batch, TextVectors
from sightword_indexer.build.segments import build_segment

ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"), "1")


def build_apart(
    index: Path, models: Path, revisions: Array, target: Path, text_model: str, *, reads_text: bool
) -> bool:
    """Write the piece to `target`, and say whether that worked. It does not if a passage has yet to be encoded."""
    command = [sys.executable, "-P", "-m", __name__, index, models, target, text_model, "text" * reads_text]
    environment = os.environ | ONE_THREAD | {"PYTHONPATH": os.pathsep.join(sys.path)}
    try:
        done = subprocess.run(list(map(str, command)), input=revisions.tobytes(), capture_output=True, env=environment)
    except OSError:  # a program that embeds Python may have no interpreter to start
        return False
    return done.returncode == 0


def _build(index: str, models_file: str, target: str, text_model: str, reads_text: str) -> None:
    revisions, models = (
        np.frombuffer(sys.stdin.buffer.read(), "i8"),
        packing.load(Path(models_file), Models) or Models(),
    )
    with closing(Catalog(Path(index))) as catalog, closing(Encodings(Path(index), catalog.encoder().key)) as encodings:

        def stored(digest: Callable[[str], str]) -> TextVectors:
            return lambda texts: [unpack_text(encodings.required(digest(text))) for text in texts]

        batch = Batch(
            list(catalog.records(revisions)),
            encodings,
            models.codebook,
            caption_vectors=stored(text_digest) if reads_text else None,
            passage_vectors=stored(partial(passage_digest, model_key=text_model)) if text_model else None,
        )
    packing.save(Path(target), build_segment(revisions, batch, models))


if __name__ == "__main__":
    _build(*sys.argv[1:])
