"""Tags that are given by hand, and how they follow their documents."""

import unicodedata
from collections import defaultdict
from collections.abc import Iterable

import numpy as np

from sightword_engine.analysis import words
from sightword_engine.errors import SightwordError
from sightword_engine.store.catalog import Catalog
from sightword_engine.store.encodings import Encodings, text_digest, unpack_picture
from sightword_engine.store.records import Record
from sightword_engine.store.tags import Tag

MAX_NAME_CHARACTERS = 200
RETOUCHED = 0.8  # the cosine from which a changed picture is taken for the same one


def give(catalog: Catalog, ids: Iterable[str], name: str) -> int:
    """Tag documents, and count those that did not have the tag."""
    name, records = checked_name(name), [_required(catalog, id) for id in dict.fromkeys(ids)]
    name = next((row.tag for row in catalog.tags.all() if row.tag.casefold() == name.casefold()), name)
    new = [record for record in records if name not in (row.tag for row in catalog.tags.of(record.document.id))]
    for record in new:
        _attach(catalog, record, name)
    return len(new)


def take(catalog: Catalog, ids: Iterable[str] | None, name: str) -> int:
    """Take a tag from these documents, or from all, and count those that had it."""
    name, chosen = checked_name(name), None if ids is None else {_required(catalog, id).document.id for id in ids}
    rows = [row for row in catalog.tags.all() if row.tag.casefold() == name.casefold()]
    rows = [row for row in rows if chosen is None or row.id in chosen]
    for row in rows:
        catalog.tags.delete(row)
        catalog.touch(row.id)
    return sum(not row.waiting for row in rows)


def follow(catalog: Catalog, encodings: Encodings) -> None:
    """After documents have changed, moved or gone. A tag whose document is nowhere waits for its return."""
    if not (rows := catalog.tags.unsettled()):
        return
    records = {row: catalog.get(row.id) for row in rows}
    strayed = [row for row, record in records.items() if not record or _content(record) != row.content]
    revisions = catalog.revisions()
    newest = int(revisions.max(initial=0))
    unseen = revisions[revisions > min((row.revision * row.waiting for row in strayed), default=newest)]
    sought, holders = {row.content for row in strayed}, defaultdict[str, list[tuple[int, Record]]](list)
    for revision, record in zip(unseen.tolist(), catalog.records(unseen), strict=True):
        if (content := _content(record)) in sought:
            holders[content].append((revision, record))

    for row in rows:
        catalog.tags.delete(row)
    for row, namesake in records.items():
        arrived = [record for revision, record in holders[row.content] if revision > row.revision]
        if namesake and (_content(namesake) == row.content or (not arrived and _is_edit(row, namesake, encodings))):
            _attach(catalog, namesake, row.tag)
        elif copies := arrived or [record for _, record in holders[row.content] if not row.waiting]:
            _attach(catalog, max(copies, key=lambda copy: _shared_ending(copy.document.id, row.id)), row.tag)
        else:
            catalog.tags.put(row._replace(revision=max(newest, row.revision), waiting=True))
        if namesake and not row.waiting:
            catalog.touch(row.id)
    catalog.commit()


def _attach(catalog: Catalog, record: Record, name: str) -> None:
    catalog.tags.put(Tag(record.document.id, name, _content(record), 0))
    catalog.touch(record.document.id)


def _content(record: Record) -> str:
    document = record.document
    return record.digests[0] if record.is_a_picture else text_digest(repr((document.title, document.text)))


def _is_edit(tag: Tag, record: Record, encodings: Encodings) -> bool:
    """A camera that uses a file name again does not inherit its tags."""
    if not (record.digests and (before := encodings.get(tag.content))):
        return True
    vectors = unpack_picture(before).vector, encodings.picture(record.digests[0]).vector
    return bool(np.dot(*np.array(vectors, "f4")) >= RETOUCHED)


def _shared_ending(first: str, second: str) -> int:
    return sum(one == other for one, other in zip(reversed(first), reversed(second), strict=False))


def _required(catalog: Catalog, id: str) -> Record:
    if record := catalog.get(id):
        return record
    raise SightwordError(f"There is no document '{id}', so no tag was changed. Give an id that a search has shown.")


def checked_name(name: str) -> str:
    """A tag as it is stored."""
    if not isinstance(name, str) or len(name) > MAX_NAME_CHARACTERS or not words(name):
        raise SightwordError(f"A tag needs a word, and may have {MAX_NAME_CHARACTERS} characters. Give another name.")
    return unicodedata.normalize("NFC", " ".join(name.split()))
