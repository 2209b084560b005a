"""Finding a checkpoint and preparing it, once. A `source` is a folder, a hub name, or None for the default."""

import os
from pathlib import Path

from sightword_engine import wordnet
from sightword_engine.encoders.siglip import hub
from sightword_engine.encoders.siglip.checkpoint import Checkpoint
from sightword_engine.errors import SightwordError, storage_errors
from sightword_engine.io.files import cache_folder
from sightword_engine.system.reporting import Reporter

WEIGHTS_DIGEST = "612923381c76ec5a9bed335d1c48827e3f2e506ac31b044b63b2031fadee6a0b"
RECIPE = 1  # raise it if new encodings could no longer stand beside stored ones
GRAPHS = 2  # and this with any change to the prepared files


def model_key(checkpoint: Checkpoint | None) -> str:
    """Names the weights and the recipe. Without a checkpoint, these are the hub's pinned weights."""
    if checkpoint is None:
        return f"siglip2-{WEIGHTS_DIGEST[:12]}-{RECIPE}"
    with storage_errors(checkpoint.folder):
        return f"siglip{checkpoint.shape().generation}-{checkpoint.digest()[:12]}-{RECIPE}"


def fetch(source: str | None, reporter: Reporter) -> Checkpoint:
    """The model's files, downloaded if need be."""
    if source is None:
        return hub.download_default(reporter)
    checkpoint = Checkpoint(Path(source)) if os.path.isabs(source) else hub.download(source, reporter)
    checkpoint.require_siglip(source)
    return checkpoint


def fetch_exactly(key: str, source: str | None, reporter: Reporter) -> Checkpoint:
    """The files of the model that an index was made with."""
    checkpoint = None if source is None else fetch(source, reporter)
    if key != model_key(checkpoint):
        raise SightwordError(
            f"This index needs the model {key}, and {source or 'the default'} is another. "
            "Bring the model back, or make a new index."
        )
    return checkpoint or fetch(None, reporter)


def folder_of(key: str) -> Path:
    """Where a model is once it has been prepared."""
    return cache_folder() / f"{key}-graphs-{GRAPHS}"


def prepared_folder(key: str, source: str | None, reporter: Reporter) -> Path:
    """The prepared model, made now if need be."""
    folder = folder_of(key)
    if folder.is_dir():
        return folder
    from sightword_engine.encoders.preparing import prepare_once
    from sightword_engine.encoders.siglip.prepare import prepare

    def write(draft: Path) -> None:
        checkpoint = fetch_exactly(key, source, reporter)
        wait = "under a minute" if source is None else "up to some minutes"
        reporter.note(f"Preparing the model in {folder}. This happens once and takes {wait}.")
        prepare(checkpoint, draft)

    prepare_once(folder, write)
    with storage_errors(folder.parent):  # this is the one moment when downloads are expected
        wordnet.prepared(reporter, download=not os.path.isabs(source or ""))
    return folder
