"""A document as an index holds it."""

import json
import os
from collections.abc import Collection
from dataclasses import dataclass, field, replace
from datetime import date, time
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from sightword_engine.documents import Document, EncodedPicture, ImageInput
from sightword_engine.text.analysis import apart, name_terms, terms
from sightword_engine.text.languages import language_of
from sightword_engine.text.passages import CAPTION_CHARACTERS, full_text


class Page(NamedTuple):
    """A page of a PDF."""

    start: int  # of its text in the document's. A page without text starts where the next does
    digest: str  # of its picture. A blank page has none


@dataclass(frozen=True)
class Record:
    """A document whose pictures have been encoded. Each is an absolute path or an `EncodedPicture`."""

    document: Document
    digests: list[str]  # one for each picture
    names: str = ""  # of its file and folders
    pages: list[Page] = field(default_factory=list)
    figure_pages: list[int] = field(default_factory=list)  # if it has pages: that of each picture, from 1
    checksum: str = ""  # of the file that the pages were drawn from

    @property
    def all_digests(self) -> list[str]:
        """Of its pictures and its pages."""
        return [*self.digests, *(page.digest for page in self.pages if page.digest)]

    @property
    def text(self) -> str:
        """Title, tags and text."""
        return full_text(self.document.title, self.document.text, self.document.tags)

    @property
    def file(self) -> str | None:
        """The file that it was read from. A row or an added document has none, whatever its id looks like."""
        return self.document.id if self.names else None

    @cached_property
    def language(self) -> str:
        """That of its title and text. Its tags are stemmed likewise."""
        return language_of(f"{self.document.title}\n{self.document.text}")

    def searchable_terms(self) -> dict[str, list[str]]:
        """The terms of the text, the title and the names, in order. The title, each tag and each name stand `apart`."""
        title, text = self.document.title, self.document.text
        runs = (
            terms(run, self.language) for run in ("" if text.startswith(title) else title, *self.document.tags, text)
        )
        return {"text": apart(runs), "title": terms(title, self.language), "names": name_terms(self.names)}

    @property
    def is_a_picture(self) -> bool:
        """One picture, with at most a caption. A page that shows a picture is more than that picture."""
        document = self.document
        is_page = bool(document.captions or self.pages) or len(document.text) > CAPTION_CHARACTERS
        return len(self.digests) == 1 and (document.id == document.image or not is_page)

    def without_pictures(self, numbers: Collection[int]) -> "Record":
        """Less those at these positions."""
        kept = [number for number in range(len(self.digests)) if number not in numbers]
        pictures, digests = [self.document.pictures[n] for n in kept], [self.digests[n] for n in kept]
        captions = [self.document.captions[n] for n in kept if self.document.captions]
        document = replace(self.document, image=next(iter(pictures), None), images=pictures[1:], captions=captions)
        figure_pages = [self.figure_pages[n] for n in kept if self.figure_pages]
        return replace(self, document=document, digests=digests, figure_pages=figure_pages)

    def to_json(self, root: str = "", top: str = "") -> str:
        """Everything but the id. Paths below `root` are written relative to it, and names without `top`."""
        document = self.document
        paths = [path.removeprefix(root) if isinstance(path, str) else None for path in document.pictures]
        body = {
            "title": document.title,
            "text": document.text,
            "tags": list(document.tags),
            "fields": dict(document.fields),
            "pictures": list(zip(paths, self.digests, strict=True)),
            "captions": list(document.captions),
            "names": self.names.removeprefix(top),
            "pages": self.pages,
            "figure_pages": self.figure_pages,
            "checksum": self.checksum,
        }
        return json.dumps({key: value for key, value in body.items() if value}, ensure_ascii=False, default=plain)

    @classmethod
    def from_json(cls, id: str, text: str, root: str = "", top: str = "") -> "Record":
        """The inverse of `to_json`."""
        body = json.loads(text)
        pictures, names = body.pop("pictures", []), body.pop("names", "")
        pages = [Page(*page) for page in body.pop("pages", [])]
        figure_pages, checksum = body.pop("figure_pages", []), body.pop("checksum", "")
        images: list[ImageInput] = [
            EncodedPicture(digest) if path is None else os.path.join(root, path) for path, digest in pictures
        ]
        document = Document(id, image=images[0] if images else None, images=images[1:], **body)
        return cls(document, [digest for _, digest in pictures], names and top + names, pages, figure_pages, checksum)


def plain(value: Any) -> Any:
    """The JSON form of the values that programs commonly put in fields."""
    if isinstance(value, date | time):
        return value.isoformat()
    if isinstance(value, np.generic | np.ndarray):
        return value.tolist()
    if isinstance(value, set | frozenset):
        return sorted(value, key=str)
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    raise TypeError(f"a {type(value).__name__} cannot be stored")
