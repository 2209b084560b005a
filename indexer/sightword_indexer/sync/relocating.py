"""Sources that move, merge or are removed. What the user said of their files goes with them. The caller commits."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import chain

from sightword_engine.errors import SightwordError
from sightword_engine.store.catalog import Catalog
from sightword_engine.store.marks import Kind
from sightword_engine.store.records import Record
from sightword_engine.store.sources import Excluded, Source, SourceOptions, SourceState, lies_in
from sightword_indexer.sources.excludes import Globs, lies_hidden
from sightword_indexer.sources.listing import places_of


def place_in(named: Source, catalog: Catalog) -> tuple[Source, str]:
    """The source that has a folder or a file, by whatever links it was named, and which part of that it is."""
    known, removed = catalog.known_sources(), catalog.known_sources(removed=True)
    same = [one for one in [*known, *removed] if one.kind == named.kind and (one == named or one.real == named.real)]
    if same and same[0] in known:
        return same[0], ""
    outer = ((source, part) for source in known for part in _names_in(source, named, catalog))
    return next(outer, (same[0] if same else named, ""))


def id_of(name: str, catalog: Catalog) -> str:
    """A name as it is or, if only that is known, as the index spells the path of that file."""

    def spellings() -> Iterator[str]:
        yield from (name, os.path.abspath(name))
        source, part = place_in(Source("file", os.path.abspath(name)), catalog)
        yield source.root + part if part else source.location

    with suppress(ValueError):  # it cannot be a path
        known = (id for id in spellings() if catalog.origin(id) or catalog.marks.has_any(id))
        return next(chain(known, filter(catalog.page_showing, filter(os.path.isabs, spellings()))), name)
    return name


def absorb_into(outer: Source, catalog: Catalog) -> list[Source]:
    """Make each source that lies within another a part of it, with the options that it had. Returns those."""
    known, absorbed = catalog.known_sources(), []
    for inner in sorted([*known, *catalog.known_sources(removed=True)], key=lambda source: len(source.real)):
        if inner != outer and lies_in(inner.real, outer.real):
            for part in _names_in(outer, inner, catalog):
                _absorb(inner, outer, part, catalog)
                absorbed += [inner] * (inner in known)
                break
    return absorbed


def move(old: Source, new: Source, catalog: Catalog) -> None:
    """Point a source at another place. If that has been synced already, its documents stand."""
    options, state = catalog.options(old), catalog.state(old)
    outer, part = place_in(new, catalog)
    is_part = bool(part) and outer != old
    if any(lies_in(name, part) for name in catalog.stamps(outer)) if is_part else catalog.stamps(new):
        inherit(old, "", new, "", catalog)
        catalog.delete_source(old)
    else:
        catalog.delete_source(new)
        try:
            catalog.move_source(old, new)
        except sqlite3.IntegrityError as error:
            raise SightwordError(f"Another source already has documents from {new}. Remove those first.") from error
        catalog.put_source(new, options, state)
    _move_marks(old, new, *((old.location, new.location) if old.kind == "file" else (old.root, new.root)), catalog)
    if is_part:
        _absorb(new, outer, part, catalog)


def inherit(old: Source, part: str, new: Source, folder: str, catalog: Catalog) -> bool:
    """Give a folder of one source the options of a part of another, and say whether any of them is new to it."""
    before, state = catalog.options(new), catalog.state(new)
    options = before.joined(catalog.options(old).within(part), folder)
    state.excluded += [one for one in _excluded_in(old, part, folder, catalog) if one.has_moved]
    catalog.put_source(new, options, state)
    return options.within(folder) != before.within(folder)


def inherit_from_removed(new: Source, catalog: Catalog) -> list[str]:
    """Give a new source the options of a removed one that it lies in, and say so."""
    return [
        f"{new} takes over the options of the removed source {old}."
        for old in catalog.known_sources(removed=True)
        for part in _names_in(old, new, catalog)
        if inherit(old, part[: part.rfind(os.sep) + 1], new, "", catalog)
    ]


def release_moved_excludes(source: Source, part: str, catalog: Catalog) -> None:
    """What has moved here from another source is no longer kept out by the excludes of that."""
    here = {one.inode for one in _excluded_in(source, part, "", catalog) if not one.is_lost}
    for other in (other for other in catalog.known_sources() if other != source):
        state = catalog.state(other)
        state.excluded = [one for one in state.excluded if not (one.inode and one.inode in here)]
        catalog.put_source(other, catalog.options(other), state)


def remove(source: Source, part: str, catalog: Catalog) -> None:
    """Drop the documents of a source, or of a part. What the user said of them waits, as a removed source."""
    removed, options, state = source, catalog.options(source), catalog.state(source)
    if part:
        removed = Source("folder" if part.endswith(os.sep) else "file", os.path.normpath(source.root + part))
        for id in catalog.ids(source, {name for name in catalog.stamps(source) if lies_in(name, part)}):
            catalog.delete(id)
        catalog.drop_problems(source, [name for name in catalog.problem_stamps(source) if lies_in(name, part)])
        inner = {name.removeprefix(part): own for name, own in options.parts.items() if lies_in(name, part)}
        own = SourceState(excluded=_excluded_in(source, part, "", catalog))
        state.excluded = [one for one in state.excluded if not lies_in(one.name, part)]
        state.folders = {name: signs for name, signs in state.folders.items() if not lies_in(name, part)}
        others = {name: own for name, own in options.parts.items() if not lies_in(name, part)}
        catalog.put_source(source, replace(options, parts=others), state)
        options, state = SourceOptions(**inner.pop(""), parts=inner), own
    catalog.delete_source(removed)
    catalog.put_source(removed, options, state, removed=True)
    for mark in catalog.marks.all():
        if mark.source == source.location and lies_in(mark.id.removeprefix(source.root), part):
            catalog.marks.delete(mark)
            catalog.marks.put(mark._replace(source=removed.location, waiting=True))


def erase_removed(catalog: Catalog) -> None:
    """Leave no trace of the sources that were removed."""
    for source in catalog.known_sources(removed=True):
        catalog.delete_source(source)
        for mark in catalog.marks.all():
            if mark.source == source.location:
                catalog.marks.delete(mark)


def _names_in(outer: Source, inner: Source, catalog: Catalog) -> Iterator[str]:
    """The names under which a walk of one source meets another."""
    if outer.kind == "folder" and inner.kind != "manifest":
        state, globs, real = catalog.state(outer), Globs(catalog.options(outer)), inner.real
        excluded = {one.name for one in state.excluded if not one.is_lost and one.glob in globs}
        for link, target in {"": outer.real, **state.links}.items():
            name = link + real.removeprefix(target)
            is_named = any(place.rstrip(os.sep) in excluded for place in places_of(name))
            if name and lies_in(real, target) and not (lies_hidden(name) or globs.cover(name) or is_named):
                yield name


def _absorb(inner: Source, outer: Source, part: str, catalog: Catalog) -> None:
    folder = part[: part.rfind(os.sep) + 1]
    stamps, own, excluded = catalog.stamps(inner), catalog.options(inner), _excluded_in(inner, "", folder, catalog)
    folders = {folder + name: signs for name, signs in catalog.state(inner).folders.items()}
    records = {name: catalog.get(inner.root + name, tagged=False) for name in stamps}
    catalog.delete_source(inner)
    for name, record in ((name, record) for name, record in records.items() if record):
        body = record.to_json(inner.root, inner.top)
        moved = Record.from_json(outer.root + folder + name, body, outer.root + folder, outer.top + folder)
        catalog.put(outer, folder + name, stamps[name], moved)
    whole, around = catalog.options(outer), catalog.state(outer)
    chosen = {key: getattr(own, key) for key in ("exclude", "columns", "ocr") if getattr(own, key)}
    parts = {part: chosen} | {folder + name: options for name, options in own.parts.items()}
    parts = {name: {**parts.get(name, {}), **whole.parts.get(name, {})} for name in [*parts, *whole.parts]}
    around.excluded += excluded
    around.folders = folders | around.folders
    catalog.put_source(outer, replace(whole, parts=parts), around)
    _move_marks(inner, outer, inner.root, outer.root + folder, catalog)


def _excluded_in(source: Source, part: str, folder: str, catalog: Catalog) -> list[Excluded]:
    """Those of a part, with the names that they have if it is now `folder`."""
    within = (one for one in catalog.state(source).excluded if lies_in(one.name, part))
    return [replace(one, name=folder + one.name.removeprefix(part)) for one in within]


def _move_marks(source: Source, target: Source, old: str, new: str, catalog: Catalog) -> None:
    for mark in catalog.marks.all():
        if mark.source == source.location:
            catalog.marks.delete(mark)
            catalog.marks.put(moved := mark._replace(id=_moved(mark.id, old, new), source=target.location))
            if not mark.waiting:
                (catalog.delete if mark.kind == Kind.REMOVED else catalog.touch)(moved.id)


def _moved(path: str, old: str, new: str) -> str:
    return new + path.removeprefix(old) if lies_in(path, old) else path
