"""Reading users' files, and writing our own safely."""

import os
import re
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from sightword_engine.errors import UnreadableError

ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "cp1252", "cp1251", "cp932", "gb18030")
BINARY = re.compile(r"\0{64}|[\x01-\x08\ufffd]")  # beside a NUL, which by itself is only an export's padding
PICTURE_EXTENSIONS = {".jpg", ".jpeg", ".jpe", ".jfif", ".png", ".webp", ".gif", ".tif", ".tiff", ".bmp"}
PICTURE_EXTENSIONS |= {".heic", ".heif", ".avif", ".hif"}
RAW_EXTENSIONS = {".arw", ".cr2", ".cr3", ".dng", ".nef", ".nrw", ".orf", ".pef", ".raf", ".rw2", ".srw"}


def read_bytes(path: str | Path, limit: int) -> bytes:
    """The content of an ordinary file of at most `limit` bytes."""
    try:
        status = os.stat(path)
        if not stat.S_ISREG(status.st_mode):
            raise UnreadableError(path, "not an ordinary file; name a file")
        if status.st_size > limit:
            raise UnreadableError(path, f"larger than the limit of {limit >> 20} MB; split or shrink it")
        return Path(path).read_bytes()
    except (OSError, ValueError) as error:
        cause = getattr(error, "strerror", None) or error
        raise UnreadableError(path, f"{cause}; check the path and its permissions") from error


def decode_text(data: bytes) -> str:
    """Text in whatever encoding it was saved."""
    import chardet

    candidates = None if re.search(rb"(?i)<meta[^>]{1,200}charset", data[:2048]) else ENCODINGS  # a page may name any
    encoding = chardet.detect(data, max_bytes=len(data) + 1, include_encodings=candidates)["encoding"]
    return data.decode(encoding or "utf-8", "replace")


def read_text(path: str | Path, limit: int) -> str:
    """The text of a file, with plain line ends."""
    text = decode_text(read_bytes(path, limit))
    if "\0" in text and BINARY.search(text):
        raise UnreadableError(path, "not a text file; save it as UTF-8 text")
    return text.replace("\0", "").replace("\r\n", "\n").replace("\r", "\n").removesuffix("\x1a")


def extension(name: str) -> str:
    """In lower case, with its dot."""
    dot = name.rfind(".")
    return name[dot:].lower() if dot > 0 else ""


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """A private file that takes the place of `path`, whole and durable, or not at all."""
    draft = path.with_name(f"{path.name}.draft")
    try:
        with open(draft, "wb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def cache_folder() -> Path:
    """Where prepared models are kept."""
    from platformdirs import user_cache_path

    return Path(os.environ.get("SIGHTWORD_CACHE") or user_cache_path("sightword")).expanduser()
