"""The token that is kept with an index, so that a link outlives a restart."""

import os
import re
import secrets
import stat
import sys
from contextlib import suppress
from pathlib import Path

from sightword.index import Index
from sightword_engine.io.files import replacing
from sightword_engine.system.reporting import printable

FILE = "token"
FORM = re.compile("[!-~]+")


def kept_token(index: Index) -> str:
    """The index's own, made now if need be. Where none can be kept secret, one for this run alone."""
    path = index.path / FILE
    if token := _read(path):
        return token
    token = secrets.token_urlsafe(24)
    try:
        _write(index, path, token)
    except OSError as error:
        note = f"Cannot keep a token in {path}: {error.strerror}. For a link that lasts, set SIGHTWORD_TOKEN."
        print(printable(note), file=sys.stderr)
    return token


def _read(path: Path) -> str | None:
    """One that others could have read or planted is no secret."""
    with suppress(OSError, ValueError):
        if _is_private(path.lstat()) and FORM.fullmatch(token := path.read_text().strip()):
            return token
    return None


def _write(index: Index, path: Path, token: str) -> None:
    if not index.resources.exists():
        from sightword_indexer.writer import claim_folder

        claim_folder(index.path)
    with replacing(path) as file:
        if not _is_private(os.fstat(file.fileno())):
            raise PermissionError(0, "this disk cannot hide it from other users")
        file.write(f"{token}\n".encode())


def _is_private(status: os.stat_result) -> bool:
    """On Windows a file has the rights of its folder."""
    is_own = sys.platform == "win32" or (status.st_uid == os.geteuid() and not status.st_mode & 0o077)
    return is_own and stat.S_ISREG(status.st_mode)
