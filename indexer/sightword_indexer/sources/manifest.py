"""A manifest: a row for each document, in our own layout or in Hugging Face's, BEIR's or COCO's."""

import hashlib
import os
import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

from sightword_engine.documents import Document
from sightword_engine.errors import SightwordError, UnreadableError, blamed_on
from sightword_engine.io.files import extension
from sightword_engine.io.rows import TABLES, Row, read_rows, resolve_path, split_row
from sightword_engine.store.stamps import file_stamp
from sightword_indexer.sources.listing import Entry, Listing, Reading
from sightword_indexer.validation import checked, split_list

EXTENSIONS = {".jsonl", ".ndjson", ".json", *TABLES}
CONTENT = ("image", "images", "title", "text", "tags")
ROLES = ("id", *CONTENT)
BEIR_ID, HUGGING_FACE_IMAGE = "_id", "file_name"
TEXT_NAMES = ("caption", "captions", "description", "prompt")  # read as text beside `file_name`; elsewhere, hinted at
WRAPPERS = ("data", "documents", "items", "records", "rows")
SEVERAL_PATHS = re.compile(r"\.\w{3,4}['\"]?\s*[,;|\]]")


def list_manifest(listing: Listing) -> None:
    """Every usable row. A bad one is named by its line."""
    root, rows = listing.source.root, dict[str, tuple[str, Document]]()
    for place, document in documents(listing.source.location, listing):
        name = document.id.removeprefix(root)
        if name not in rows:
            rows[name] = place, document
        elif document.id == document.image:  # a row for each caption of one picture
            place, first = rows[name]
            rows[name] = (
                place,
                replace(
                    first,
                    text=f"{first.text}\n{document.text}".strip(),
                    tags=list(dict.fromkeys([*first.tags, *document.tags])),
                ),
            )
        else:
            cause = f"the id '{document.id}' is also at {rows[name][0]}; give each row its own"
            listing.failures.append(UnreadableError(place, cause))
    beyond: list[str] = []
    for name, (place, document) in rows.items():
        stamp = " ".join([digest(document, root), *(file_stamp(str(path)) for path in document.pictures)])
        listing.entries[name] = Entry(
            document.id, stamp, partial(_as_read, document), "", place, document.id == document.image
        )
        outside = (str(path) for path in document.pictures if not str(path).startswith(root))
        if listing.earlier.get(name, "").removesuffix("\nocr") != stamp:
            beyond += outside
    if beyond:
        listing.hints[f"{listing.source} names pictures outside its folder: {len(beyond):,}, such as {beyond[0]}"] = (
            None
        )
    if listing.failures and not listing.entries:
        raise SightwordError(f"No row of the manifest can be used. The first: {listing.failures[0]}")


def documents(path: str, listing: Listing) -> Iterator[tuple[str, Document]]:
    """The good rows, each with its place. The bad ones go to the listing's failures."""
    root, folder = listing.source.root, os.path.join(os.path.dirname(path), "")
    columns = listing.options.at(path.removeprefix(root)).columns
    if unknown := [role for role in columns if role not in ROLES]:
        raise SightwordError(f"A column cannot be the '{unknown[0]}'. Choose from: {', '.join(ROLES)}.")
    named = {name.strip().lower() for names in columns.values() for name in names.split(",")}
    unmet = set(named)
    for place, row in _expanded(read_rows(path, {*ROLES, BEIR_ID, HUGGING_FACE_IMAGE, *named}), path):
        try:
            if isinstance(row, UnreadableError):
                raise row
            unmet -= {key.strip().lower() for key in row} if unmet else unmet
            with blamed_on(place):
                document = _document(place, _renamed(row, columns), folder)
        except UnreadableError as error:
            listing.failures.append(error)
            if listing.source.kind == "manifest":
                id = split_row(_renamed(row, columns), ["id"])[0].get("id") if isinstance(row, dict) else None
                # A row that does not even tell its id may have stood for any document.
                listing.unseen.setdefault(str(id).removeprefix(root) if type(id) in (str, int) else "", error)
            continue
        for name in () if document.text else (name for name in document.fields if name.lower() in TEXT_NAMES):
            listing.hints[f"'{name}' in {path} is a field, for filters. To search it, add: --column text={name}"] = None
        if extension(path) in TABLES and not (document.pictures or document.title or document.text or document.tags):
            listing.hints[f"{place} has no picture and no text, and is left out."] = None  # a total, a footnote
            continue
        yield place, document
    if unmet:
        raise UnreadableError(path, f"it has no column '{min(unmet)}'; check the name given with --column")


def digest(document: Document, root: str) -> str:
    """Changes with anything in a row, but not with where `root` lies."""
    return hashlib.blake2b(repr(document).replace(repr(root)[1:-1], "").encode(), digest_size=8).hexdigest()


def _as_read(document: Document) -> Reading:
    return document, []


def _renamed(row: Row, columns: Mapping[str, str]) -> Row:
    """With the user's columns, and those of the well-known layouts, under our names."""
    keys = {key.strip().lower(): key for key in row}
    implied = {"id": BEIR_ID, "image": HUGGING_FACE_IMAGE}
    if HUGGING_FACE_IMAGE in keys:
        implied["text"] = ",".join(TEXT_NAMES)
    renamed = dict(row)
    for role, names in ({role: names for role, names in implied.items() if role not in keys} | dict(columns)).items():
        own = [keys[name] for name in (name.strip().lower() for name in names.split(",")) if name in keys]
        values = [
            item
            for key in own
            for item in (row[key] if isinstance(row[key], list) else [row[key]])
            if item not in (None, "")
        ]
        if own:
            renamed = {key: value for key, value in renamed.items() if key not in (*own, keys.get(role))}
            renamed[role] = values[0] if len(values) == 1 else values or None
    return renamed


def _document(place: str, row: Row, folder: str) -> Document:
    known, fields = split_row(row, ROLES)
    if not any(key in known for key in CONTENT):
        raise UnreadableError(
            place, f"it has none of {', '.join(CONTENT)}; name one of {list(row)} with --column text=NAME"
        )
    for nested in ("fields", "metadata"):
        if isinstance(fields.get(nested), dict):
            fields |= fields.pop(nested)
    paths = [*_paths(place, known.pop("image", None), folder), *_paths(place, known.pop("images", None), folder)]
    id = known.pop("id", None)
    if id in (None, ""):
        id = paths[0] if paths else f"{folder}#{digest(checked(Document('-', fields=fields, **known), place), folder)}"
    return checked(Document(id, images=paths, fields=fields, **known), place)


def _paths(place: str, value: Any, folder: str) -> Iterator[str]:
    if isinstance(value, str) and SEVERAL_PATHS.search(value) and not os.path.exists(resolve_path(value, folder)):
        value = split_list(value)
    for path in filter(None, value if isinstance(value, list) else [value]):
        if not isinstance(path, str):
            raise UnreadableError(place, f"a picture must be a path, not a {type(path).__name__}")
        if "://" in path:
            raise UnreadableError(
                place, f"{path} is a link, and nothing is downloaded; save the picture and name the file"
            )
        yield resolve_path(path, folder)


def _expanded(
    rows: Iterator[tuple[str, Row | UnreadableError]], path: str
) -> Iterator[tuple[str, Row | UnreadableError]]:
    """A COCO file is one object, which stands for a row for each picture."""
    for place, row in rows:
        if isinstance(row, dict) and isinstance(row.get("images"), list) and isinstance(row.get("annotations"), list):
            yield from _coco(row, path)
        elif isinstance(row, dict) and (wrapped := _wrapped_rows(row)):
            yield from ((f"{path}, row {number}", inner) for number, inner in enumerate(wrapped, 1))
        else:
            yield place, row


def _wrapped_rows(row: Row) -> list[Row]:
    """Those of an export such as {"title": "...", "data": [{...}, ...]}."""
    lists = (value for key in WRAPPERS if isinstance(value := row.get(key), list) and "id" not in row)
    return next((rows for rows in lists if all(isinstance(inner, dict) for inner in rows)), [])


def _coco(content: Row, path: str) -> Iterator[tuple[str, Row | UnreadableError]]:
    captions: dict[str, list[Any]] = {}
    for note in content["annotations"]:
        if isinstance(note, dict) and note.get("caption"):
            captions.setdefault(str(note.get("image_id")), []).append(note["caption"])
    # annotations/captions_val2017.json describes the pictures in val2017/
    split = os.path.splitext(os.path.basename(path))[0].rpartition("_")[2]
    places = ("", split, "images", f"../{split}", "../images", f"../images/{split}")
    for number, picture in enumerate(content["images"], 1):
        place = f"{path}, picture {number}"
        if not isinstance(picture, dict) or not isinstance(name := picture.get("file_name"), str):
            yield place, UnreadableError(place, "it has no file_name; give it one")
            continue
        tries = [os.path.join(folder, name) for folder in places]
        image = next((one for one in tries if os.path.exists(os.path.join(os.path.dirname(path), one))), name)
        yield place, {"id": picture.get("id"), "image": image, "text": captions.get(str(picture.get("id")), "")}
