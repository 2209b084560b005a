"""The write lock of an index."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from sightword_engine.system.reporting import Reporter

LOCK = "write.lock"
HOLDER = "write.pid"


def is_locked(folder: Path) -> bool:
    """Whether a writer is at work."""
    try:
        with FileLock(folder / LOCK, timeout=0, mode=0o600):
            return False
    except OSError as error:  # any other says that nobody can write
        return isinstance(error, Timeout)


@contextmanager
def write_lock(folder: Path, reporter: Reporter, *, wait: bool = True) -> Iterator[None]:
    """Wait until no other process or thread writes to the index. Without `wait`, that is a `TimeoutError`."""
    lock = FileLock(folder / LOCK, mode=0o600)
    try:
        lock.acquire(timeout=0.2 * wait)
    except Timeout:
        if not wait:
            raise
        holder = (folder / HOLDER).read_text() if (folder / HOLDER).exists() else "?"
        reporter.warn(f"Waiting for process {holder}, which is writing to {folder}.")
        lock.acquire()
    try:
        with suppress(OSError):  # on a full disk, the write itself will say so
            (folder / HOLDER).touch(0o600)
            (folder / HOLDER).write_text(str(os.getpid()))
        yield
    finally:
        lock.release()
