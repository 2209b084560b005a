"""Where documents come from, and what is remembered of each such place."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any


@dataclass(frozen=True)
class Source:
    """A `folder`, a `file`, a `manifest`, or calls to `add`."""

    kind: str
    location: str

    def __str__(self) -> str:
        return self.location or "Index.add"

    @property
    def root(self) -> str:
        """The folder that its paths are relative to, with a closing separator."""
        folder = self.location if self.kind == "folder" else os.path.dirname(self.location)
        return folder and os.path.join(folder, "")

    @property
    def top(self) -> str:
        """The name of that folder, with a closing separator."""
        return os.path.basename(self.root.rstrip(os.sep)) + os.sep

    @property
    def real(self) -> str:
        """Its location with all links resolved. That of a folder has a closing separator."""
        return real_place(self.location, is_folder=self.kind == "folder")


ADDED = Source("add", "")


@dataclass(frozen=True)
class SourceOptions:
    """How a source is read. A folder or a file in it that was named by itself is a part, with options of its own."""

    exclude: Sequence[str] = ()
    columns: Mapping[str, str] = field(default_factory=dict)
    ocr: bool = False
    parts: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)  # by name; a folder's ends in a separator

    def at(self, name: str) -> "SourceOptions":
        """Those that hold for one file."""
        options = self
        for part in sorted(part for part in self.parts if lies_in(name, part)):
            options = replace(options, **self.parts[part])
        return options

    def given(self, options: Mapping[str, Any], part: str = "") -> "SourceOptions":
        """With new ones for a part, or for the whole. They overrule those of the parts within.

        Of the lists of excludes, only an empty one does.
        """
        overruled = {key for key in options if key != "exclude" or not any(options[key])}
        parts = {
            name: {key: own[key] for key in own if not (key in overruled and lies_in(name, part))}
            for name, own in self.parts.items()
        }
        if part:
            return replace(self, parts=parts | {part: {**parts.get(part, {}), **options}})
        return replace(self, **options, parts=parts)

    def within(self, folder: str) -> "SourceOptions":
        """Those that hold in a folder, as a source in its place would have them."""
        exclude = []
        for part in (part for part in self.globs if lies_in(folder, part)):
            way = folder.removeprefix(part).replace(os.sep, "/")
            for glob in filter(None, self.globs[part]):
                path = glob.replace("\\", "/").removeprefix("./").lstrip("/")
                exclude += [glob] * (not way or not glob.startswith("/"))
                exclude += [f"/{path[len(way) :]}"] if way and path.lower().startswith(way.lower()) else []
        inner = {name.removeprefix(folder): own for name, own in self.parts.items() if lies_in(name, folder)}
        inner.pop("", None)
        return replace(self.at(folder), exclude=list(dict.fromkeys(exclude)), parts=inner)

    def joined(self, other: "SourceOptions", folder: str) -> "SourceOptions":
        """With those of a source that is now a folder of this one. No exclude of either is lost."""
        options = self
        for part in ["", *other.parts]:
            own, theirs = options.within(folder + part), other.within(part)
            new = {key: getattr(theirs, key) for key in ("columns", "ocr") if getattr(theirs, key)}
            if more := [glob for glob in other.globs[part] if glob and glob not in own.exclude]:
                new["exclude"] = [*options.globs.get(folder + part, ()), *more]
            options = options.given(new, folder + part)
        return options

    @property
    def globs(self) -> dict[str, Sequence[str]]:
        """What is excluded in the whole, and in each part."""
        return {"": self.exclude} | {part: own.get("exclude", ()) for part, own in self.parts.items()}


@dataclass(frozen=True)
class Excluded:
    """A file or a folder that was excluded by its very name, and that stays out when it is renamed."""

    glob: str
    name: str  # within the source
    inode: int
    signs: list[str]  # see `signs_of`
    has_moved: bool = False  # so that the glob no longer fits it
    is_lost: bool = False  # then `name` is where it was last seen


@dataclass
class SourceState:
    """What its last sync saw."""

    inode: str = ""
    folders: dict[str, list[str]] = field(default_factory=dict)  # that options depend on: the inode, then the signs
    said: list[str] = field(default_factory=list)  # the hints that are given only once
    links: dict[str, str] = field(default_factory=dict)  # that lead out of it: where to, by name
    excluded: list[Excluded] = field(default_factory=list)


def real_place(path: str, *, is_folder: bool) -> str:
    """A path with all links resolved. That of a folder has a closing separator."""
    return os.path.join(os.path.realpath(path), "") if is_folder else os.path.realpath(path)


def lies_in(name: str, place: str) -> bool:
    """Whether it is that file, or in that folder. Everything lies in the empty place."""
    return name.startswith(place) if place.endswith(os.sep) or not place else name == place
