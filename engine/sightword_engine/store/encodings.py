"""Encodings by content, so that nothing is encoded twice."""

import hashlib
import sqlite3
import struct
import threading
import zlib
from collections.abc import Iterable, Mapping
from pathlib import Path

import numpy as np

from sightword_engine.arrays import Array
from sightword_engine.encoders.base import REGIONS, PictureEncoding
from sightword_engine.store.database import connect, to_column

FILE = "encodings.sqlite"
FORMAT = 2  # of the rows. `migrations` notes it in the file, once all of them have it
SCHEMA = """
PRAGMA page_size = 32768;
CREATE TABLE IF NOT EXISTS encodings (key BLOB PRIMARY KEY, data BLOB NOT NULL);
"""


def text_digest(text: str) -> str:
    """A hash of a text, which no picture file shares."""
    return "t" + hashlib.sha256(to_column(text)).hexdigest()[:31]


def passage_digest(text: str, model_key: str) -> str:
    """The same for a passage that a text model has read."""
    return text_digest(f"{model_key}\n{text}")


def is_text(digest: str) -> bool:
    """Whether it is one of those."""
    return digest.startswith("t")


def ocr_text_digest(picture_digest: str) -> str:
    """Under which the text read from a picture is kept."""
    return f"ocr {picture_digest}"


def pack_picture(encoding: PictureEncoding) -> bytes:
    """The stored form: a zero, two sizes, the vector, and the deflated patch map and regions."""
    sizes = np.array([0, len(encoding.vector), len(encoding.patch_map)], "<u2")
    deflater = zlib.compressobj(wbits=-15, strategy=zlib.Z_HUFFMAN_ONLY)
    patch_map = deflater.compress(encoding.patch_map.tobytes()) + deflater.flush(zlib.Z_BLOCK)
    regions = deflater.compress(encoding.regions.tobytes()) + deflater.flush()
    return sizes.tobytes() + _pack_vector(encoding.vector) + patch_map + regions


def unpack_picture(data: bytes) -> PictureEncoding:
    """The inverse of `pack_picture`."""
    _, width, side = struct.unpack_from("<3H", data)
    vector, rest = _unpack_vector(data[6 : 10 + width]), _inflated(data[10 + width :])
    regions = np.frombuffer(rest, "i1", offset=side * side).reshape(REGIONS, -1)
    return PictureEncoding(vector, regions, np.frombuffer(rest, "u1", side * side).reshape(side, side))


def pack_text(vector: Array) -> bytes:
    """The stored form of a passage's vector. A last byte makes its length odd, by which `migrations` knows it."""
    return _pack_vector(vector) + b"\0"


def unpack_text(data: bytes) -> Array:
    """The inverse of `pack_text`."""
    return _unpack_vector(data[:-1])


def _pack_vector(vector: Array) -> bytes:
    """A step, then each component's square root in int8 steps: most components are small, and a few large."""
    roots = np.sqrt(np.abs(vector, dtype="f4"))
    step = max(float(roots.max()), 1e-9) / 127
    return struct.pack("<f", step) + np.rint(np.copysign(roots, vector) / step).astype("i1").tobytes()


def _unpack_vector(data: bytes) -> Array:
    roots = np.frombuffer(data, "i1", offset=4) * np.frombuffer(data, "<f4", 1)
    vector: Array = (roots * np.abs(roots)).astype("f2")
    return vector


def _inflated(data: bytes) -> bytes:
    try:
        return zlib.decompress(data, wbits=-15)
    except zlib.error as error:
        raise sqlite3.DatabaseError(f"{FILE} holds a damaged encoding") from error


class Encodings:
    """What one model and recipe made of each picture and passage. Safe across threads."""

    def __init__(self, folder: Path, model_key: str, *, create: bool = False) -> None:
        if not (create or (folder / FILE).exists()):
            raise sqlite3.DatabaseError(f"{FILE} is missing")
        self._database = connect(folder / FILE, SCHEMA if create else None)
        self.folder, self._model_key = folder, model_key
        self._lock = threading.Lock()  # from Python 3.12 on, threads that share a cached statement miss its rows

    def close(self) -> None:
        """Close the database."""
        self._database.close()

    def get(self, digest: str) -> bytes | None:
        """An encoding in its stored form."""
        with self._lock:
            row = self._database.execute("SELECT data FROM encodings WHERE key = ?", [self._key(digest)]).fetchone()
        return row[0] if row else None

    def put(self, encodings: Mapping[str, bytes]) -> None:
        """Commit encodings by digest."""
        with self._lock, self._database:
            rows = ((self._key(digest), data) for digest, data in encodings.items())
            self._database.executemany("INSERT OR IGNORE INTO encodings VALUES (?, ?)", rows)

    def delete(self, digests: Iterable[str]) -> None:
        """Only damaged ones are ever deleted."""
        with self._lock, self._database:
            self._database.executemany("DELETE FROM encodings WHERE key = ?", ([self._key(one)] for one in digests))

    def picture(self, digest: str) -> PictureEncoding:
        """The encoding of an indexed picture."""
        return unpack_picture(self.required(digest))

    def keep_ocr_text_of(self, picture_digests: Iterable[str]) -> None:
        """Delete the text read from every other picture. It is the only readable text in this store."""
        stale = {
            key
            for (key,) in self._database.execute("SELECT key FROM encodings WHERE key >= x'ff00' AND length(key) = 18")
        }
        stale.difference_update(map(self._key, map(ocr_text_digest, picture_digests)) if stale else ())
        with self._database:
            self._database.executemany("DELETE FROM encodings WHERE key = ?", ([key] for key in stale))

    def required(self, digest: str) -> bytes:
        """An encoding that the catalog names."""
        if (data := self.get(digest)) is None:
            raise sqlite3.DatabaseError(f"{FILE} lacks an encoding")
        return data

    def _key(self, digest: str) -> bytes:
        mark = b"\xff\x00" if digest.startswith(ocr_text_digest("")) else b""
        return mark + hashlib.blake2b(f"{self._model_key} {digest}".encode(), digest_size=16).digest()
