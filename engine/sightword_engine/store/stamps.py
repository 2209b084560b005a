"""Stamps, which tell without reading a file that it has changed."""

import os
import re

FILE_STAMP = re.compile(r"(\d+):-?\d+ -?\d+")


def file_stamp(path: str | os.PathLike[str]) -> str:
    """Changes whenever the file's content or permissions do."""
    try:
        status = os.stat(path)
    except (OSError, ValueError):
        return "missing"
    return f"{status.st_size}:{status.st_mtime_ns} {status.st_ctime_ns}"


def first_file(stamp: str) -> str:
    """The stamp of a document's own file, out of that of all its files."""
    return match[0] if (match := FILE_STAMP.search(stamp)) else ""


def file_size(stamp: str) -> int | None:
    """The size of that file."""
    return int(match[1]) if (match := FILE_STAMP.search(stamp)) else None


def fingerprint(stamp: str) -> str:
    """The part of a stamp that stays the same when its file or its manifest moves."""
    return stamp.partition(" ")[0]


def inode(path: str) -> str:
    """Stays the same when a file or a folder is renamed. Some drives have none, and all use one again."""
    try:
        status = os.stat(path)
    except (OSError, ValueError):
        return ""
    return f"{status.st_dev}:{status.st_ino}" if status.st_ino else ""
