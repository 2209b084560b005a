"""Vectors of the texts that describe senses, kept in the cache so that a word is slow only once."""

import sqlite3
from collections.abc import Callable
from contextlib import closing, suppress

import numpy as np

from sightword_engine.arrays import Array
from sightword_engine.encoders.base import Encoder
from sightword_engine.encoders.sentence import TextModel
from sightword_engine.io.files import cache_folder
from sightword_engine.store.encodings import Encodings, pack_text, text_digest, unpack_text
from sightword_engine.system.parallel import in_parallel


def prompt_vectors(texts: list[str], encoder: Encoder, model_key: str) -> Array | None:
    """In the space of the pictures. None if the encoder reads no text."""
    return _cached(texts, lambda text: encoder.text(text), model_key) if encoder.reads_text else None


def description_vectors(texts: list[str], model: TextModel, model_key: str) -> Array:
    """In the space of the passages."""
    return _cached(texts, model.passage, model_key)


def _cached(texts: list[str], encode: Callable[[str], Array], model_key: str) -> Array:
    """A cache that cannot be used only costs time."""
    from sightword_engine.store.migrations import migrate_encodings

    digests, known = {text: text_digest(text) for text in texts}, {}
    with suppress(OSError, sqlite3.Error), closing(Encodings(cache_folder(), model_key)) as cache:
        migrate_encodings(cache.folder)
        known = {digest: data for digest in digests.values() if (data := cache.get(digest))}
    if new := [text for text, digest in digests.items() if digest not in known]:
        fresh = dict(zip(map(text_digest, new), map(pack_text, in_parallel(encode, new)), strict=True))
        known |= fresh
        with suppress(OSError, sqlite3.Error), closing(Encodings(cache_folder(), model_key, create=True)) as cache:
            cache.put(fresh)
    return np.stack([unpack_text(known[digests[text]]) for text in texts], dtype="f4")
