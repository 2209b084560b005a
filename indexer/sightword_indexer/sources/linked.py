"""Pages in a folder, with the pictures that they link to."""

import base64
import json
import os
import posixpath
from collections import Counter
from collections.abc import Callable, Collection
from contextlib import suppress
from functools import partial
from urllib.parse import unquote

from sightword_engine.documents import MAX_PICTURES, Document, ImageInput
from sightword_engine.errors import UnreadableError, blamed_on
from sightword_engine.store.stamps import file_stamp
from sightword_engine.text.passages import full_text
from sightword_indexer.sources.listing import Entry, Listing, Reading
from sightword_indexer.validation import checked

PAGES = {".md", ".markdown", ".html", ".htm", ".xhtml"}
WIKI = "wiki:"  # how a page marks its ![[name]] links
SITE_ROOTS = ("", "static", "public", "assets")  # where site builders keep what a link that starts with / means
SHARED_BY = 5  # pages. A picture on more is a logo or a banner, and stays a document of its own
MIN_INLINE_CHARACTERS = 2000  # a smaller picture written into the page is an icon or a placeholder


def list_pages(listing: Listing, pages: dict[str, str], pictures: Collection[str]) -> set[str]:
    """Add an entry for each page, given with its names. Returns the `pictures` that now belong to a page.

    A link can only mean one of `pictures`, so it never reaches the network or leaves the source.
    """
    if not pages:
        return set()
    root, resolve = listing.source.root, _resolver(pictures, listing.source.root)
    stamps = {page: file_stamp(root + page) for page in pages}
    links = {page: _links(root + page, stamps[page], listing.earlier.get(page, "")) for page in pages}
    targets = {page: {link: found for link in links[page] if (found := resolve(page, link))} for page in pages}
    uses = Counter(picture for own in targets.values() for picture in set(own.values()))
    taken: set[str] = set()
    for page, names in pages.items():
        first = set([one for one in dict.fromkeys(targets[page].values()) if uses[one] <= SHARED_BY][:MAX_PICTURES])
        own = {link: picture for link, picture in targets[page].items() if picture in first}
        taken.update(own.values())
        # The stamp carries the links, so that an unchanged page need not be parsed to find them.
        stamp = "\n".join(
            [
                stamps[page],
                json.dumps(links[page]),
                *(json.dumps(name) + file_stamp(root + name) for name in own.values()),
            ]
        )
        picture_names = [os.path.splitext(os.path.basename(picture))[0] for picture in own.values()]
        read = partial(_read, root + page, {link: root + picture for link, picture in own.items()})
        listing.entries[page] = Entry(root + page, stamp, read, "\n".join([names, *picture_names]))
    return taken


def _links(path: str, stamp: str, earlier: str) -> list[str]:
    if earlier.startswith(f"{stamp}\n["):
        return list(json.loads(earlier.split("\n")[1]))
    from sightword_indexer.formats.pages import read_page

    with suppress(UnreadableError), blamed_on(path):  # it is named when the page is read
        return list(dict.fromkeys(link for link, _ in read_page(path).figures if not link.startswith("data:")))
    return []


def _resolver(pictures: Collection[str], root: str) -> Callable[[str, str], str | None]:
    inside = os.path.join(os.path.realpath(root), "")
    exact = {picture.replace(os.sep, "/"): picture for picture in pictures}
    folded = {path.casefold(): picture for path, picture in exact.items()}
    file_names = Counter(map(posixpath.basename, folded))
    unique = {
        posixpath.basename(path): picture
        for path, picture in folded.items()
        if file_names[posixpath.basename(path)] == 1
    }

    def resolve(page: str, link: str) -> str | None:
        is_wiki, link = link.startswith(WIKI), link.removeprefix(WIKI)
        if "://" in link or link.startswith("//"):
            return None
        path, folder = (
            unquote(link.strip().partition("#")[0].partition("?")[0]).replace("\\", "/"),
            page.replace(os.sep, "/").split("/")[:-1],
        )
        bases = ["/".join(folder)]
        if path.startswith("/"):
            bases = [posixpath.join(*folder[:depth], top) for depth in range(len(folder), -1, -1) for top in SITE_ROOTS]
        tries = [posixpath.normpath(posixpath.join(base, path.lstrip("/"))) for base in bases]
        found = (exact.get(name) or folded.get(name.casefold()) for name in tries)
        # A notebook's ![[name]] means that picture wherever it lies.
        picture = next(filter(None, found), unique.get(path.casefold()) if is_wiki else None)
        return picture if picture and os.path.realpath(root + picture).startswith(inside) else None

    return resolve


def _read(path: str, files: dict[str, str]) -> Reading:
    from sightword_indexer.formats.pages import read_page

    page = read_page(path)
    figures: dict[ImageInput, str] = {}
    for link, caption in page.figures:
        if link in files:
            if files[link] not in figures:
                own = _embedded_words(files[link])
                figures[files[link]] = f"{own}. {caption}" if own else caption
                page.text += f"\n{own}" * bool(own)
        elif link.startswith("data:image/") and "svg" not in link[:20] and len(link) >= MIN_INLINE_CHARACTERS:
            with suppress(ValueError):
                figures.setdefault(base64.b64decode(link.partition(",")[2]), caption)
    shown = dict(list(figures.items())[:MAX_PICTURES])
    return checked(
        Document(path, None, page.title, page.text, page.tags, page.fields, list(shown), list(shown.values())), path
    ), page.failures


def _embedded_words(path: str) -> str:
    """A picture keeps its own caption and keywords when it becomes part of a page."""
    from sightword_engine.io.pictures import PictureData
    from sightword_indexer.formats.embedded import read_embedded

    with suppress(UnreadableError), blamed_on(path):  # it is named when it is encoded
        return full_text(*read_embedded(PictureData(path)).without_boilerplate(os.path.basename(path)).as_text())
    return ""
