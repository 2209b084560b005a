"""A consistent copy of an index that may be in use."""

import shutil
import sqlite3
import tempfile
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from sightword_engine.errors import SightwordError
from sightword_engine.store import catalog, encodings, previews, snapshot
from sightword_engine.store.database import copy_at_once, copy_rows

SETTINGS = ("fusion.json", "token")  # the tuned weights, and the server's token


def back_up(index: Path, target: Path, finish: Callable[[Path], object]) -> None:
    """Into a new folder, which appears whole or not at all. No lock is taken, so writers go on.

    The search files are copied before the catalog, which they can catch up with: that is for `finish` to do.
    The encodings and previews are copied after it, so they have all that it names.
    """
    if target.exists() and not (target.is_dir() and not any(target.iterdir())):
        raise SightwordError(f"{target} exists already. Name a new folder for the backup.")
    if target.resolve().is_relative_to(index.resolve()):
        raise SightwordError(f"{target} lies within the index. Name a folder outside it, best on another disk.")
    target.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=f".{target.name}-", dir=target.parent) as scratch:
        (draft := Path(scratch) / "index").mkdir(mode=0o700)
        _copy_derived(index / snapshot.FOLDER, draft / snapshot.FOLDER)
        copy_at_once(index / catalog.FILE, draft / catalog.FILE)
        for name in (encodings.FILE, previews.FILE):
            if (index / name).exists() and not copy_rows(index / name, draft / name):
                raise sqlite3.DatabaseError(f"{name} cannot be read whole")
        for name in SETTINGS:
            with suppress(FileNotFoundError):
                shutil.copy(index / name, draft)
        finish(draft)
        with suppress(FileNotFoundError):
            target.rmdir()
        draft.rename(target)


def _copy_derived(source: Path, target: Path) -> None:
    """If a writer sweeps a file away meanwhile, the copy's search files are made anew."""
    target.mkdir(mode=0o700)
    with suppress(FileNotFoundError):
        for path in [source / snapshot.CURRENT, *source.glob("*.safetensors")]:
            shutil.copy(path, target)
