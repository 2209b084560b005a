"""Signs, which tell a file or a folder from another that has come by its inode or its name."""

import os
import zlib
from collections.abc import Collection
from contextlib import suppress

from sightword_engine.store.stamps import file_stamp, fingerprint

CHILDREN = 8  # of a folder
HEAD_BYTES = 4096  # of a file


def signs_of(path: str) -> list[str]:
    """Its fingerprint; and how a file begins, or the names and fingerprints of a few things in a folder."""
    names: list[str] = []
    with suppress(OSError):
        names = sorted(name for name in os.listdir(path) if not name.startswith("."))[:CHILDREN]
    fingerprints = {fingerprint(file_stamp(one)) for one in [path, *(os.path.join(path, name) for name in names)]}
    return sorted({*fingerprints, *(f"/{name}" for name in names), _head(path, HEAD_BYTES)} - {"missing", ""})


def shows_any(path: str, signs: Collection[str]) -> bool:
    """Whether one of them still holds."""
    heads = [_head(path, int(sign.partition("#")[0])) for sign in signs if sign[0] != "/" and "#" in sign]
    return not {*signs_of(path), *heads}.isdisjoint(signs)


def _head(path: str, size: int) -> str:
    with suppress(OSError):
        if os.path.isfile(path):
            with open(path, "rb") as file:
                return f"{len(head)}#{zlib.crc32(head)}" if (head := file.read(size)) else ""
    return ""
