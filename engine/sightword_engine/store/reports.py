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
    left_out: int = 0  # files and rows that `remove` took out, and copies of them
    waiting: dict[str, list[str]] = field(default_factory=dict)  # for each tag, its files here that cannot be found
    notes: list[str] = field(default_factory=list)  # what else the user should know


@dataclass(frozen=True)
class Status:
    """What an index holds."""

    path: str
    documents: int
    searchable: int  # fewer than `documents` while a sync is under way
    kinds: dict[str, int]  # of the searchable documents: "picture", "text" and "both"
    sources: dict[str, int]
    skipped: list[Problem]
    encoder: str
    text_model: str | None  # that has read the passages
    awaits_reading: bool  # whether the texts have yet to be read, which the next sync or `learn` does
    format: int
    bytes: int
    missing: list[str]  # sources that are not there now. Their documents are kept
    excluded: dict[str, list[str]]  # the globs of each source, and of each part that has its own
    moved_excludes: dict[str, str]  # files and folders that stay out under a new name, each with its glob
    lost_excludes: list[str]  # those that were excluded by name, and cannot be found
    links: dict[str, str]  # that lead out of a source, and are followed: where to
    removed: list[str]  # files and rows that are left out
    lost_removals: list[str]  # removed ones that cannot be found. A copy of one stays out
    waiting: dict[str, list[str]]  # for each tag, its files that cannot be found
