"""Finding an indexed picture or page again, in the file that it came from."""

import base64
from contextlib import suppress
from typing import TYPE_CHECKING, Literal, NamedTuple

from sightword_engine.errors import UnreadableError, blamed_on
from sightword_engine.io.files import extension
from sightword_engine.store.records import Record

if TYPE_CHECKING:
    from sightword_engine.io.pictures import PictureData
    from sightword_query.results.hits import Hit


class Original(NamedTuple):
    """A picture's own file, a picture written into a web page, or a figure or a page of a PDF."""

    kind: Literal["file", "inline", "figure", "page"]
    file: str
    digest: str
    page: int = 0
    checksum: str = ""

    def content(self, side: int) -> "PictureData | None":
        """None unless the file still has it. A page is drawn with a shorter edge of `side` pixels."""
        from sightword_engine.io.pictures import PictureData

        with suppress(UnreadableError), blamed_on(self.file):
            if self.page:
                from sightword_engine.io.pdf import PdfData

                pdf = PdfData.unchanged(self.file, self.checksum)
                if self.kind == "figure":
                    return pdf.figure(self.page, self.digest)
                return PictureData(pdf.render(self.page, side))
            candidates = map(PictureData, _written_into(self.file) if self.kind == "inline" else [self.file])
            return next((data for data in candidates if data.digest() == self.digest), None)
        return None


def of_picture(record: Record, number: int) -> Original | None:
    """None if the document has no such picture, or if that came from memory."""
    if number >= len(record.digests):
        return None
    picture, digest = record.document.pictures[number], record.digests[number]
    if isinstance(picture, str):
        return Original("file", picture, digest)
    if record.file and record.pages:
        return Original("figure", record.file, digest, record.figure_pages[number], record.checksum)
    return Original("inline", record.file, digest) if record.file and extension(record.file) != ".pdf" else None


def of_page(record: Record, number: int) -> Original | None:
    """None if the document has no such page, or if that has no picture."""
    if record.file and number <= len(record.pages) and (digest := record.pages[number - 1].digest):
        return Original("page", record.file, digest, number, record.checksum)
    return None


def page_shown(hit: "Hit") -> int | None:
    """A PDF is shown by the hit's page, or else by its first, unless the hit is a figure."""
    return (hit.page or 1) if hit.record.pages and hit.picture_number is None else None


def _written_into(file: str) -> list[bytes]:
    from sightword_indexer.formats.pages import read_page

    pictures = []
    for link, _ in read_page(file).figures:
        with suppress(ValueError):
            pictures += [base64.b64decode(link.partition(",")[2])] if link.startswith("data:image/") else []
    return pictures
