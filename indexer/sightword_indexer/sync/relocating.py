"""Sources that move, merge or are removed. What the user said of their files goes with them. The caller commits."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from sightword_engine.errors import SightwordError
from sightword_engine.store.catalog import Catalog
from sightword_engine.store.marks import Kind
from sightword_engine.store.records import Record
from sightword_engine.store.sources import Source, lies_in
from sightword_indexer.sources.excludes import Globs, lies_hidden
from sightword_indexer.sources.listing import places_of


def place_in(named: Source, catalog: Catalog) -> tuple[Source, str]:
    """The source that has a folder or a file, by whatever links it was named, and which part of that it is."""
    known = catalog.known_sources()
    for source in [*known, *catalog.known_sources(removed=True)]:
        if source.kind == named.kind and (source == named or source.real == named.real):
            return source, ""
    outer = ((source, part) for source in known for part in _names_in(source, named, catalog))
    return next(outer, (named, ""))


def id_of(name: str, catalog: Catalog) -> str:
    """A name as it is or, if only that is known, as the index spells the path of that file."""

    def spellings() -> Iterator[str]:
        yield from (name, os.path.abspath(name))
        source, part = place_in(Source("file", os.path.abspath(name)), catalog)
        yield source.root + part if part else source.location

    with suppress(ValueError):  # it cannot be a path
        return next((id for id in spellings() if catalog.origin(id) or catalog.marks.has_any(id)), name)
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
    if catalog.stamps(new):
        catalog.delete_source(old)
        own = catalog.options(new)
        exclude = list(dict.fromkeys([*options.exclude, *own.exclude]))
        catalog.put_source(new, replace(own, exclude=exclude, parts={**options.parts, **own.parts}), catalog.state(new))
    else:
        catalog.delete_source(new)
        try:
            catalog.move_source(old, new)
        except sqlite3.IntegrityError as error:
            raise SightwordError(f"Another source already has documents from {new}. Remove those first.") from error
        catalog.put_source(new, options, state)
    _move_marks(old, new, *((old.location, new.location) if old.kind == "file" else (old.root, new.root)), catalog)


def remove(source: Source, part: str, catalog: Catalog) -> None:
    """Drop the documents of a source, or of a part. What the user said of them waits for their return."""
    for id in catalog.ids(source, {name for name in catalog.stamps(source) if lies_in(name, part)}) if part else ():
        catalog.delete(id)
    if not part:
        options, state = catalog.options(source), catalog.state(source)
        catalog.delete_source(source)
        catalog.put_source(source, options, state, removed=True)
        for mark in catalog.marks.all():
            if mark.source == source.location:
                catalog.marks.delete(mark)
                catalog.marks.put(mark._replace(waiting=True))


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
        excluded = {one.name for one in state.excluded if one.name and one.glob in globs}
        for link, target in {"": outer.real, **state.links}.items():
            name = link + real.removeprefix(target)
            is_named = any(place.rstrip(os.sep) in excluded for place in places_of(name))
            if name and lies_in(real, target) and not (lies_hidden(name) or globs.cover(name) or is_named):
                yield name


def _absorb(inner: Source, outer: Source, part: str, catalog: Catalog) -> None:
    folder = part[: part.rfind(os.sep) + 1]
    stamps, own, state = catalog.stamps(inner), catalog.options(inner), catalog.state(inner)
    records = {name: catalog.get(inner.root + name, tagged=False) for name in stamps}
    catalog.delete_source(inner)
    for name, record in ((name, record) for name, record in records.items() if record):
        body = record.to_json(inner.root, inner.top)
        moved = Record.from_json(outer.root + folder + name, body, outer.root + folder, outer.top + folder)
        catalog.put(outer, folder + name, stamps[name], moved)
    whole, around = catalog.options(outer), catalog.state(outer)
    chosen = {key: getattr(own, key) for key in ("exclude", "columns", "ocr") if getattr(own, key)}
    parts = {part: chosen} | {folder + name: options for name, options in own.parts.items()}
    around.excluded += [replace(one, name=one.name and folder + one.name) for one in state.excluded]
    catalog.put_source(outer, replace(whole, parts={**parts, **whole.parts}), around)
    _move_marks(inner, outer, inner.root, outer.root + folder, catalog)


def _move_marks(source: Source, target: Source, old: str, new: str, catalog: Catalog) -> None:
    for mark in catalog.marks.all():
        if mark.source == source.location:
            catalog.marks.delete(mark)
            catalog.marks.put(moved := mark._replace(id=_moved(mark.id, old, new), source=target.location))
            if not mark.waiting:
                (catalog.delete if mark.kind == Kind.REMOVED else catalog.touch)(moved.id)


def _moved(path: str, old: str, new: str) -> str:
    return new + path.removeprefix(old) if lies_in(path, old) else path
