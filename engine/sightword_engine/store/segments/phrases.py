"""The Whoosh index of a segment, which matches phrases and annotations.

Whoosh unpickles its files, so opening a stranger's would run their code. Each index therefore
carries a seal made with a secret of this user, and one whose seal does not hold is never opened.
"""

import hmac
import io
import os
import secrets
import tempfile
import zipfile
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from sightword_engine.arrays import Array, joined_starts
from sightword_engine.io.files import cache_folder
from sightword_engine.store.packing import Blobs
from sightword_engine.text.analysis import apart, terms

OWN_FIELDS = ("text", "names")
ANNOTATIONS = "annotations"  # kept apart, so that a model's words are never taken for the user's
_fallback_secret = secrets.token_bytes(32)


@dataclass(frozen=True)
class PhraseIndex:
    """A Whoosh index for each sub-segment. Its document numbers count from the sub-segment's first row."""

    archives: Blobs  # each one's files, zipped
    seals: Array
    starts: Array  # (sub-segments + 1,) rows

    @classmethod
    def of(cls, documents: Sequence[Mapping[str, list[str]]], annotations: Sequence[str] | None) -> "PhraseIndex":
        """Index the terms of each document's text, names and title, and its annotations."""
        from whoosh import analysis, fields, formats, index, util

        util.random = secrets.SystemRandom()  # else naming its files draws on the generator of the host program
        field = fields.FieldType(
            formats.Positions(), analysis.SpaceSeparatedTokenizer()
        )  # it matches, and never scores
        schema = fields.Schema(**dict.fromkeys((*OWN_FIELDS, "title", ANNOTATIONS), field))
        with tempfile.TemporaryDirectory() as folder, zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
            with index.create_in(folder, schema).writer(limitmb=64) as writer:
                for row, document in enumerate(documents):
                    given = annotations[row].splitlines() if annotations else []
                    every = {**document, ANNOTATIONS: apart(map(terms, given))}
                    writer.add_document(**{name: " ".join(words) for name, words in every.items() if words})
            for path in sorted(path for path in Path(folder).iterdir() if path.is_file()):
                archive.writestr(zipfile.ZipInfo(path.name), path.read_bytes())
        seals = np.frombuffer(_seal(packed.getvalue()), "u1")[None]
        return cls(Blobs.of([packed.getvalue()]), seals, np.array([0, len(documents)]))

    @classmethod
    def joined(cls, pieces: Sequence["PhraseIndex"]) -> "PhraseIndex":
        """One after the other."""
        archives, seals, starts = zip(*((piece.archives, piece.seals, piece.starts) for piece in pieces), strict=True)
        return cls(Blobs.joined(archives), np.concatenate(seals), joined_starts(starts))

    def open(self, piece: int) -> Any:
        """Whoosh's index, or None unless this user built it."""
        from whoosh.filedb.filestore import RamStorage

        if not hmac.compare_digest(self.seals[piece].tobytes(), _seal(data := self.archives.blob(piece))):
            return None
        storage, archive = RamStorage(), zipfile.ZipFile(io.BytesIO(data))
        storage.files = {name: archive.read(name) for name in archive.namelist()}
        return storage.open_index()


def matching(index: Any, choices: Iterable[list[str]], field: str) -> Array:
    """The documents of a Whoosh index that have all terms of some choice next to each other."""
    from whoosh.query import Or, Phrase

    with index.searcher() as searcher:
        return np.fromiter(searcher.docs_for_query(Or([Phrase(field, choice) for choice in choices])), "i8")


def _seal(archive: bytes) -> bytes:
    return hmac.digest(_secret(), archive, "sha256")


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
