"""Tags that are given by hand."""

import unicodedata
from collections.abc import Iterable
from typing import NoReturn

from sightword_engine.errors import SightwordError
from sightword_engine.store.catalog import Catalog
from sightword_engine.store.marks import Kind
from sightword_engine.text.analysis import words
from sightword_indexer.marks.items import Item

MAX_NAME_CHARACTERS = 200


def give(catalog: Catalog, ids: Iterable[str], name: str) -> int:
    """Tag documents, and count those that did not have the tag."""
    name = checked_name(name)
    name = spellings(catalog).get(name.casefold(), name)
    return sum([attach(catalog, Item.indexed(id, catalog) or _missing(id), name) for id in dict.fromkeys(ids)])


def attach(catalog: Catalog, item: Item, name: str) -> bool:
    """Tag one, and say whether that is new."""
    if is_new := all(mark.tag != name for mark in catalog.marks.on(item.id)):
        catalog.marks.put(item.marked(Kind.TAG, name))
        catalog.touch(item.id)
    return is_new


def take(catalog: Catalog, ids: Iterable[str] | None, name: str) -> int:
    """Take a tag from these documents, or from all, and count those that had it. It no longer waits for them either."""
    name = checked_name(name).casefold()
    marks = [mark for mark in catalog.marks.of_kind(Kind.TAG) if mark.tag.casefold() == name]
    if ids is not None:
        known = {mark.id for mark in marks}
        chosen = {id if id in known or catalog.origin(id) else _missing(id) for id in ids}
        marks = [mark for mark in marks if mark.id in chosen]
    for mark in marks:
        catalog.marks.delete(mark)
        catalog.touch(mark.id)
    return len({mark.id for mark in marks})


def spellings(catalog: Catalog) -> dict[str, str]:
    """Each tag in use, by its folded form."""
    return {mark.tag.casefold(): mark.tag for mark in catalog.marks.of_kind(Kind.TAG)}


def checked_name(name: str) -> str:
    """A tag as it is stored."""
    if not isinstance(name, str) or len(name) > MAX_NAME_CHARACTERS or not words(name):
        raise SightwordError(f"A tag needs a word, and may have {MAX_NAME_CHARACTERS} characters. Give another name.")
    return unicodedata.normalize("NFC", " ".join(name.split()))


def _missing(id: str) -> NoReturn:
    raise SightwordError(f"There is no document '{id}', so no tag was changed. Give an id that a search has shown.")
