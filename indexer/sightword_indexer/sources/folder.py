"""A folder of pictures, pages and texts."""

import os
from collections.abc import Iterable
from functools import partial
from importlib.util import find_spec

from sightword_engine.documents import MAX_TEXT_BYTES, Document
from sightword_engine.errors import SightwordError, UnreadableError, blamed_on
from sightword_engine.io.files import PICTURE_EXTENSIONS, RAW_EXTENSIONS, extension, read_text
from sightword_engine.store.stamps import file_stamp
from sightword_indexer.formats.description import Description
from sightword_indexer.sources import manifest
from sightword_indexer.sources.linked import PAGES
from sightword_indexer.sources.listing import Entry, Listing, Reading
from sightword_indexer.sources.photo_groups import SIDECARS, find_photo_groups, read_photo_group
from sightword_indexer.sources.walk import walk

TEXTS = {".txt", ".text", ".rst", ".pdf"}
READABLE = PICTURE_EXTENSIONS | RAW_EXTENSIONS | PAGES | TEXTS
METADATA_FILES = ("metadata.jsonl", "metadata.csv")  # Hugging Face's layout
NEEDS_RAW = 'Camera RAW files need the raw extra: pip install ".[raw]"'


def list_folder(listing: Listing) -> None:
    """Everything readable below a folder."""
    _list(listing, walk(listing))


def list_file(listing: Listing) -> None:
    """One file, with its sidecars or the pictures that it links to."""
    name = os.path.basename(listing.source.location)
    if extension(name) in PAGES:
        _list(
            listing,
            (
                (prefix, [file for file in files if extension(file) in PICTURE_EXTENSIONS or prefix + file == name])
                for prefix, files in walk(listing)
            ),
        )
    else:
        beside = (
            []
            if extension(name) in TEXTS
            else [file for file in os.listdir(listing.source.root) if extension(file) in SIDECARS]
        )
        _list(listing, [("", [name, *beside])])
    listing.entries = {name: listing.entries[name]} if name in listing.entries else {}
    for of_its_neighbours in (listing.failures, listing.unseen, listing.empty_folders, listing.ignored, listing.hints):
        of_its_neighbours.clear()
    listing.state.links = {}


def _list(listing: Listing, folders: Iterable[tuple[str, list[str]]]) -> None:
    root, entries, reads_raw = listing.source.root, listing.entries, find_spec("rawpy") is not None
    metadata: dict[str, tuple[str, Description]] = {}
    unreadable: list[str] = []
    for prefix, files in folders:
        folder, folder_names = root + prefix, listing.source.top + prefix
        used, failures = set(), len(listing.failures)
        for file in (file for file in METADATA_FILES if file in files):
            used.update([file] * _read_metadata(listing, folder + file, metadata))
            unreadable += [folder + file] * (len(listing.failures) > failures)
        for group in find_photo_groups(files):
            name, path = prefix + group.picture, folder + group.picture
            if not reads_raw and extension(name) in RAW_EXTENSIONS:
                listing.hints[NEEDS_RAW] = None
                listing.unseen[name] = UnreadableError(path, NEEDS_RAW)
                continue
            stamp, given = file_stamp(path), None
            if group.sidecars or metadata:
                row_stamp, given = metadata.get(path, ("", None))
                stamp = " ".join([stamp, row_stamp, *(file_stamp(folder + file) for file in group.sidecars)]).strip()
            entries[name] = Entry(
                path,
                stamp,
                partial(read_photo_group, folder, group, given),
                folder_names + group.picture.rpartition(".")[0],
            )
            listing.pictures[name] = bool(group.sidecars or given)
            used.update([group.picture], group.companions, group.sidecars)
        for file in (file for file in files if file not in used):
            names = folder_names + file.rpartition(".")[0]
            if extension(file) in PAGES:
                listing.pages[prefix + file] = names
            if extension(file) in PAGES | TEXTS:
                entries[prefix + file] = Entry(
                    folder + file, file_stamp(folder + file), partial(_read_text, folder + file), names
                )
            else:
                listing.ignored[extension(file) or "(none)"] += 1
    # Below a metadata file that cannot be read, pictures keep the words that they had.
    unread = tuple(os.path.dirname(path) + os.sep for path in unreadable)
    for name in [name for name in listing.pictures if (root + name).startswith(unread)] if unread else ():
        entries[name] = entries[name]._replace(
            stamp=listing.earlier.get(name, entries[name].stamp).removesuffix("\nocr")
        )


def _read_metadata(listing: Listing, path: str, metadata: dict[str, tuple[str, Description]]) -> bool:
    """Note what each row says of its picture. False if the file is not about pictures."""
    found = False
    try:
        with blamed_on(path):
            rows = list(manifest.documents(path, listing))
        for _, document in rows:
            found |= document.image is not None
            said = Description([document.title], [document.text], list(document.tags), dict(document.fields))
            stamp, earlier = metadata.get(str(document.image), ("", Description()))
            metadata[str(document.image)] = stamp + manifest.digest(document, listing.source.root), earlier + said
    except SightwordError as error:
        listing.failures.append(error if isinstance(error, UnreadableError) else UnreadableError(path, str(error)))
    return found


def _read_text(path: str) -> Reading:
    """A page is read without its pictures here. It gets them from `bind_pages`."""
    if extension(path) in PAGES:
        from sightword_indexer.formats.pages import read_page

        page = read_page(path)
        return Document(path, title=page.title, text=page.text), []
    if extension(path) == ".pdf":
        from sightword_indexer.formats.pdf import read_pdf

        failures: list[UnreadableError] = []
        return read_pdf(path, path, failures), failures
    return Document(path, text=read_text(path, MAX_TEXT_BYTES).strip()), []
