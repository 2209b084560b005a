"""Fetching a checkpoint and preparing it, once."""

import hashlib
import os
import shutil
from pathlib import Path

from sightword_engine import wordnet
from sightword_engine.errors import SightwordError, storage_errors
from sightword_engine.files import cache_folder
from sightword_engine.reporting import Reporter

REPOSITORY = "google/siglip2-base-patch16-224"
REVISION = "75de2d55ec2d0b4efc50b3e9ad70dba96a7b2fa2"
WEIGHTS_DIGEST = "612923381c76ec5a9bed335d1c48827e3f2e506ac31b044b63b2031fadee6a0b"
CHECKPOINT_FILES = ("model.safetensors", "tokenizer.model")
RECIPE = 1  # raise it whenever the same checkpoint would give other encodings


def model_key(checkpoint: Path | None) -> str:
    """Names the weights and the recipe. Without a folder, these are the hub's pinned weights."""
    if checkpoint is None:
        return f"siglip2-{WEIGHTS_DIGEST[:12]}-{RECIPE}"
    with open(checkpoint_files(checkpoint, Reporter())[0], "rb") as weights:
        return f"siglip2-{hashlib.file_digest(weights, 'sha256').hexdigest()[:12]}-{RECIPE}"


def prepared_folder(key: str, checkpoint: Path | None, reporter: Reporter) -> Path:
    """The prepared model, made now if need be. It appears whole or not at all, and one process makes it."""
    folder = cache_folder() / key
    if folder.is_dir():
        return folder
    from filelock import FileLock

    from sightword_engine.encoders.siglip.prepare import prepare

    with storage_errors(folder.parent):
        if key != model_key(checkpoint):
            raise SightwordError(f"This index needs the model {key}, which is not at hand. Make a new index.")
        folder.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(f"{folder}.lock"):
            if not folder.is_dir():
                weights, tokenizer = checkpoint_files(checkpoint, reporter)
                reporter.note(f"Preparing the model in {folder}. This happens once and takes under a minute.")
                draft = Path(f"{folder}.draft")
                shutil.rmtree(draft, ignore_errors=True)
                draft.mkdir()
                prepare(weights, tokenizer, draft)
                for path in draft.iterdir():
                    path.chmod(0o644)
                    with open(path, "rb+") as file:
                        os.fsync(file.fileno())
                draft.rename(folder)
        wordnet.prepared(reporter, download=checkpoint is None)  # the one moment when downloads are expected
    return folder


def checkpoint_files(checkpoint: Path | None, reporter: Reporter) -> list[Path]:
    """The weights and the tokenizer, in the user's folder or from the hub."""
    if checkpoint is not None:
        if missing := [name for name in CHECKPOINT_FILES if not (checkpoint / name).is_file()]:
            raise SightwordError(f"{checkpoint} has no {missing[0]}. Name a folder with the files of {REPOSITORY}.")
        return [checkpoint / name for name in CHECKPOINT_FILES]
    return [_download(name, reporter) for name in CHECKPOINT_FILES]


def _download(name: str, reporter: Reporter) -> Path:
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    if isinstance(cached := try_to_load_from_cache(REPOSITORY, name, revision=REVISION), str):
        return Path(cached)
    if name == CHECKPOINT_FILES[0]:
        reporter.note(f"Downloading {REPOSITORY} (1.5 GB) from huggingface.co. This happens once.")
    try:
        return Path(hf_hub_download(REPOSITORY, name, revision=REVISION, tqdm_class=reporter.bar_class()))
    except Exception as error:  # network, hub and disk errors all have the same remedies
        raise SightwordError(
            f"Cannot download {name} of {REPOSITORY}: {str(error).splitlines()[0] if str(error) else repr(error)} "
            "Check the connection and the free space, or name a folder that holds the model with --encoder."
        ) from error
