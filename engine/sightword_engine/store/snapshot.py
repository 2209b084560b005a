"""A snapshot: the models and segments that a reader sees, published by replacing one small file."""

import hashlib
import json
import secrets
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from sightword_engine.arrays import Array
from sightword_engine.encoders.sentence import TextModelChoice
from sightword_engine.errors import SightwordError
from sightword_engine.io.files import replacing
from sightword_engine.models.bundle import Models
from sightword_engine.store import packing
from sightword_engine.store.catalog import Catalog
from sightword_engine.store.records import Record
from sightword_engine.store.segments.segment import Segment
from sightword_engine.text.analysis import ENGLISH, term_key

FOLDER = "derived"
CURRENT = "current.json"
LAYOUT = 5  # of the derived files; a snapshot in another layout is rebuilt from the catalog

Address = tuple[int, int]  # the number of a segment, and a row in it


class StaleSnapshotError(SightwordError):
    """The derived files are missing, damaged or of another release. The catalog can rebuild them."""


class OtherLayoutError(StaleSnapshotError):
    """The derived files are whole, but of another release."""


@dataclass(frozen=True)
class Contents:
    """What `current.json` says."""

    encoder: str = ""  # its key
    revision: int = 0  # of the catalog that it was derived from
    models: str = ""
    segments: dict[str, list[int]] = field(default_factory=dict)  # each file, with its deleted rows
    fitted_on: int = 0  # documents in the collection when the models were fitted
    fitted_up_to: int = 0  # the newest revision among them
    changes: int = 0  # documents added, changed or removed since
    unlearn: bool = False  # whether a learned word has lost its pictures since
    withdrawn: list[int] = field(default_factory=list)  # the learned words that have lost them all, and are not used
    new_tags: list[str] = field(default_factory=list)  # given by hand since
    text_model: list[str] = field(default_factory=list)  # the name and key of the one that has read the passages
    layout: int = LAYOUT

    @property
    def reader(self) -> TextModelChoice | None:
        """The text model, unless the passages have not been read."""
        return TextModelChoice(*self.text_model) if self.text_model else None

    def awaits_reading(self, catalog: Catalog) -> bool:
        """Whether any passages have yet to be read, or to be read by the model that the user has chosen since."""
        if chosen := catalog.text_model():
            return self.reader != chosen
        return self.reader is None and catalog.encoder().reads_text

    def stems_from(self, catalog: Catalog) -> bool:
        """False if the catalog has been put back to an earlier state, or swapped for another index's."""
        return self.encoder == catalog.encoder().key and self.revision <= catalog.revision()


@dataclass(frozen=True)
class Part:
    """A segment, less the documents that have changed or gone since it was written."""

    file: str
    segment: Segment
    deleted: list[int]

    @cached_property
    def live(self) -> Array:
        """Whether each row still counts."""
        live = np.ones(len(self.segment), bool)
        live[self.deleted] = False
        return live

    @property
    def written(self) -> Array:
        """The revisions of its live documents that have text."""
        revisions: Array = self.segment.revisions[self.live & (self.segment.kinds >= 2)]
        return revisions

    @cached_property
    def languages(self) -> list[str]:
        """English, in which names are stemmed, and those of its live documents."""
        own = self.segment.languages
        others = ((at, code) for at, code in enumerate(own.keys.texts()) if code != ENGLISH)
        return [ENGLISH, *(code for at, code in others if self.live[own.rows_at(range(at, at + 1))].any())]

    def __len__(self) -> int:
        return len(self.segment) - len(self.deleted)


@dataclass(frozen=True)
class Snapshot:
    """One consistent state. Its files are mapped, so it outlives their deletion."""

    contents: Contents
    models: Models
    parts: list[Part]
    signature: bytes = b""

    def __len__(self) -> int:
        return sum(map(len, self.parts))

    @cached_property
    def languages(self) -> list[str]:
        """English, and then the other languages of its documents."""
        return [ENGLISH, *sorted({code for part in self.parts for code in part.languages} - {ENGLISH})]

    def record(self, address: Address) -> Record:
        """The document at an address."""
        return self.parts[address[0]].segment.record(address[1])

    def limited_to(self, revisions: Array) -> "Snapshot":
        """Without the documents that are not at one of these revisions."""
        stale = (np.flatnonzero(~np.isin(part.segment.revisions, revisions)).tolist() for part in self.parts)
        return replace(
            self, parts=[replace(part, deleted=deleted) for part, deleted in zip(self.parts, stale, strict=True)]
        )

    def holding(self, term: str) -> list[Address]:
        """The documents that have an `id_term`, or a picture's digest."""
        key = term_key(term)
        found = ((number, part.segment.identifiers.lookup(key)[0]) for number, part in enumerate(self.parts))
        return [(number, row) for number, rows in found for row in rows.tolist() if self.parts[number].live[row]]


def signature(index: Path) -> bytes:
    """Differs from one snapshot to the next."""
    try:
        return (index / FOLDER / CURRENT).read_bytes()
    except FileNotFoundError:
        return b""


def load(index: Path, earlier: Snapshot | None = None) -> Snapshot:
    """The current snapshot. It takes over the segments that it shares with an `earlier` one, with what they hold."""
    folder, known = index / FOLDER, {part.file: part.segment for part in earlier.parts} if earlier else {}
    while True:
        current = signature(index)
        try:
            if (said := json.loads(current))["layout"] != LAYOUT:
                raise OtherLayoutError(f"The search files in {folder} are of another release. Run: sightword learn")
            contents = Contents(**said)
            models = contents.models and packing.load(folder / contents.models, Models)
            parts = [
                Part(file, known.get(file) or packing.load(folder / file, Segment), deleted)
                for file, deleted in contents.segments.items()
            ]
            if not all(0 <= row < len(part.segment) for part in parts for row in part.deleted):
                raise ValueError(f"{CURRENT} names rows that do not exist")
            return Snapshot(contents, (models or Models()).without(contents.withdrawn), parts, current)
        except (FileNotFoundError, ValueError, LookupError, TypeError, AttributeError) as error:
            if signature(index) == current:  # else a writer has just published, and swept the old files
                message = f"The search files in {folder} cannot be read ({error}). Rebuild them with: sightword check"
                raise StaleSnapshotError(message) from error


def damage(index: Path) -> list[str]:
    """What is wrong with the derived files. This reads them whole."""
    try:
        contents = load(index).contents
    except OtherLayoutError:
        return []
    except StaleSnapshotError as error:
        return [f"The search files could not be read ({error.__cause__})"]
    files = filter(None, [contents.models, *contents.segments])
    return [f"{FOLDER}/{file} was damaged" for file in files if _checksum(index / FOLDER / file) not in file]


def write(index: Path, value: Models | Segment) -> str:
    """Store one file of a coming snapshot. Returns its name, which holds its checksum.

    The name is always new, since Windows replaces no file that a reader has mapped.
    """
    (index / FOLDER).mkdir(mode=0o700, exist_ok=True)
    path = index / FOLDER / f"{type(value).__name__.lower()}-{secrets.token_hex(4)}.safetensors"
    packing.save(path, value)
    return path.replace(path.with_stem(f"{path.stem}-{_checksum(path)}")).name


def _checksum(path: Path) -> str:
    with open(path, "rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:16]


def publish(index: Path, contents: Contents) -> None:
    """Make `contents` the current snapshot, and delete the files that it does not use."""
    folder = index / FOLDER
    folder.mkdir(mode=0o700, exist_ok=True)
    with replacing(folder / CURRENT) as file:
        file.write(json.dumps(asdict(contents)).encode())
    used = {contents.models, *contents.segments}
    discard(path for path in folder.glob("*.safetensors*") if path.name not in used)


def discard(files: Iterable[Path]) -> None:
    """Delete derived files."""
    for path in files:
        with suppress(PermissionError):  # Windows keeps a file that a reader has mapped; a later sweep gets it
            path.unlink()
