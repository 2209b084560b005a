"""The Whoosh index of a segment, which matches phrases and annotations.

Whoosh unpickles its files, so opening a stranger's would run their code. Each index therefore
carries a seal made with a secret of this user, and one whose seal does not hold is never opened.
"""

import hmac
import os
import secrets
import tempfile
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from sightword_engine.analysis import terms
from sightword_engine.arrays import Array
from sightword_engine.files import cache_folder
from sightword_engine.store.packing import Blobs

OWN_FIELDS = ("text", "names")
ANNOTATIONS = "annotations"  # kept apart, so that a model's words are never taken for the user's
_fallback_secret = secrets.token_bytes(32)


@dataclass(frozen=True)
class PhraseIndex:
    """Whoosh's files. Its document numbers are the segment's rows."""

    names: Blobs
    contents: Blobs
    seal: Array

    @classmethod
    def of(cls, documents: Iterable[Mapping[str, list[str]]], annotations: Blobs | None) -> "PhraseIndex":
        """Index the terms of each document's text, names and title, and its annotations."""
        from whoosh import analysis, fields, index, util

        util.random = secrets.SystemRandom()  # else naming its files draws on the generator of the host program
        spaces = analysis.SpaceSeparatedTokenizer()
        schema = fields.Schema(**{name: fields.TEXT(analyzer=spaces) for name in (*OWN_FIELDS, "title", ANNOTATIONS)})
        with tempfile.TemporaryDirectory() as folder:
            with index.create_in(folder, schema).writer(limitmb=64) as writer:
                for row, document in enumerate(documents):
                    every = {**document, ANNOTATIONS: terms(annotations.text(row)) if annotations else []}
                    writer.add_document(**{name: " ".join(words) for name, words in every.items() if words})
            files = sorted(path for path in Path(folder).iterdir() if path.is_file())
            names, contents = Blobs.of(path.name for path in files), Blobs.of(path.read_bytes() for path in files)
        return cls(names, contents, _seal(names, contents))

    @cached_property
    def trusted(self) -> bool:
        """Whether this user built it."""
        return hmac.compare_digest(self.seal.tobytes(), _seal(self.names, self.contents).tobytes())

    def rows(self, choices: Iterable[list[str]], fields: Iterable[str]) -> Array:
        """The rows that have all terms of some choice next to each other. Only for a `trusted` index."""
        from whoosh.query import Every, Or, Phrase

        anywhere = Or([Phrase(name, choice) if choice else Every() for choice in choices for name in fields])
        with self._index.searcher() as searcher:
            return np.fromiter(searcher.docs_for_query(anywhere), "i8")

    @cached_property
    def _index(self) -> Any:
        from whoosh.filedb.filestore import RamStorage

        storage = RamStorage()
        storage.files = {name: self.contents.blob(number) for number, name in enumerate(self.names.texts())}
        return storage.open_index()


def _seal(names: Blobs, contents: Blobs) -> Array:
    digest = hmac.new(_secret(), digestmod="sha256")
    for part in (names.starts, names.data, contents.starts, contents.data):
        digest.update(part.nbytes.to_bytes(8, "little"))
        digest.update(part.data)
    return np.frombuffer(digest.digest(), "u1")


def _secret() -> bytes:
    """The user's secret. Where none can be kept, one that lasts as long as the process."""
    path = cache_folder() / "seal.key"
    with suppress(OSError):
        if not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            with open(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "wb") as file:
                file.write(_fallback_secret)
        if len(secret := path.read_bytes()) == len(_fallback_secret):
            return secret
    return _fallback_secret
