"""A folder of pictures and text files."""

import os
from collections import deque
from collections.abc import Iterator
from functools import partial

from sightword_engine.documents import MAX_TEXT_BYTES, Document
from sightword_engine.errors import UnreadableError
from sightword_engine.files import read_text
from sightword_engine.store.catalog import FILE as CATALOG_FILE
from sightword_engine.store.catalog import Source
from sightword_indexer.sources.listing import Entry, Listing, file_stamp

PICTURES = {".jpg", ".jpeg", ".jpe", ".jfif", ".png", ".webp", ".gif", ".tif", ".tiff", ".bmp"}
PICTURES |= {".heic", ".heif", ".avif"}
TEXTS = {".txt", ".text", ".md", ".markdown", ".rst"}
CACHE_FOLDERS = ("@eadir", ".lrdata", "__macosx", "$recycle.bin", "#recycle")


def list_folder(source: Source) -> Listing:
    """Every picture and text file below a folder. `a.txt` and `a.jpg.txt` caption `a.jpg`."""
    listing = Listing(source)
    for prefix, files in _walk(listing):
        _list_files(listing, prefix, files)
    return listing


def list_file(source: Source) -> Listing:
    """One picture with its caption, or one text."""
    listing, name = Listing(source), os.path.basename(source.location)
    is_picture = extension(name) in PICTURES
    captions = [file for file in os.listdir(source.root) if extension(file) == ".txt"] if is_picture else []
    _list_files(listing, "", [name, *captions])
    listing.entries = {name: listing.entries[name]}
    return listing


def extension(name: str) -> str:
    """In lower case, with its dot."""
    dot = name.rfind(".")
    return name[dot:].lower() if dot > 0 else ""


def _walk(listing: Listing) -> Iterator[tuple[str, list[str]]]:
    """Each folder once, with its files. Links are followed last, so a folder is known by its own name."""
    waiting, linked, seen = deque([""]), deque[str](), set()
    while waiting or linked:
        prefix = (waiting or linked).popleft()
        path = listing.source.root + prefix
        try:
            status = os.stat(path)
            if (status.st_dev, status.st_ino) in seen:
                continue
            seen.add((status.st_dev, status.st_ino))
            children = sorted(os.scandir(path), key=lambda child: child.name)
        except OSError as error:
            listing.failures.append(UnreadableError(path, f"{error.strerror}; check the folder's permissions"))
            listing.unseen.append(prefix)
            continue
        if any(child.name == CATALOG_FILE for child in children) and os.path.isdir(path + "derived"):
            continue  # an index
        files = []
        for child in children:
            if child.name.startswith(".") or child.name.lower().endswith(CACHE_FOLDERS):
                continue
            if child.is_dir(follow_symlinks=False):
                waiting.append(prefix + child.name + os.sep)
            elif child.is_symlink() and os.path.isdir(child.path):
                linked.append(prefix + child.name + os.sep)
            else:
                files.append(child.name)
                if child.is_symlink():  # perhaps to a folder on a drive that is not mounted
                    listing.unseen.append(prefix + child.name + os.sep)
        yield prefix, files


def _list_files(listing: Listing, prefix: str, files: list[str]) -> None:
    folder = listing.source.root + prefix
    folder_names = os.path.basename(listing.source.root.rstrip(os.sep)) + os.sep + prefix
    captions: dict[str, list[str]] = {}
    for file in files:
        if extension(file) == ".txt":
            captions.setdefault(file[:-4].casefold(), []).append(file)

    def add(file: str, picture: str | None, texts: list[str]) -> None:
        paths = [folder + text for text in texts]
        stamp = " ".join(map(file_stamp, [picture, *paths] if picture else paths))
        read = partial(_read, folder + file, picture, paths)
        listing.entries[prefix + file] = Entry(folder + file, stamp, read, folder_names + file.rpartition(".")[0])

    used = set()
    for file in files:
        if extension(file) in PICTURES:
            stem = file.rpartition(".")[0]
            own = captions.get(stem.casefold(), []) + captions.get(file.casefold(), [])
            own = [caption for caption in own if caption[:-4] in (stem, file)] or own  # `A.jpg` beside `a.jpg`
            add(file, folder + file, own)
            used.update(own)
    for file in files:
        if extension(file) in TEXTS and file not in used:
            add(file, None, [file])
        elif extension(file) not in PICTURES and file not in used:
            listing.ignored[extension(file) or "(none)"] += 1


def _read(id: str, picture: str | None, texts: list[str]) -> Document:
    return Document(id, image=picture, text="\n".join(read_text(path, MAX_TEXT_BYTES).strip() for path in texts))
