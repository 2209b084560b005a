"""What an index tells of itself."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Problem:
    """A file or row that was skipped."""

    place: str
    cause: str


@dataclass
class SyncReport:
    """What a sync did."""

    added: int = 0
    updated: int = 0
    removed: int = 0
    unchanged: int = 0
    skipped: list[Problem] = field(default_factory=list)  # found by this sync; `Status` has the earlier ones too
    still_skipped: int = 0
    ignored: dict[str, int] = field(default_factory=dict)  # files of other kinds, by extension


@dataclass(frozen=True)
class Status:
    """What an index holds."""

    path: str
    documents: int
    searchable: int  # fewer than `documents` while a sync is under way, or after one was stopped
    kinds: dict[str, int]  # of the searchable documents: "picture", "text" and "both"
    sources: dict[str, int]
    skipped: list[Problem]
    encoder: str
    format: int
    bytes: int
