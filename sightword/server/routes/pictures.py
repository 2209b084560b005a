"""The route that shows pictures."""

from functools import lru_cache
from typing import Annotated, Any
from urllib.parse import quote

from fastapi import Query, Request, Response
from starlette.exceptions import HTTPException

from sightword.render.originals import Original, of_page, of_picture
from sightword.render.thumbnails import thumbnail, unchanged
from sightword.server import limits
from sightword.server.backend import Backend, Pool, Served
from sightword.server.routing import router
from sightword_engine.io.pictures import PictureData
from sightword_engine.store.records import Record

routes = router("Pictures")
SIDE = 480
KEPT = 1000  # thumbnails of up to that size, in memory
VERSION = 12  # characters of a digest
JPEG: dict[int | str, Any] = {200: {"content": {"image/jpeg": {}}}, 304: {"description": "Not modified"}}

_drawing_pdfs = Pool(1)  # PDFium draws one page at a time, and photos should not queue behind it


@routes.get("/thumbnail", response_class=Response, responses=JPEG, summary="A small copy of a picture or a page")
async def show(
    backend: Served,
    request: Request,
    id: str,
    picture: Annotated[int, Query(ge=0, description="Which of the document's pictures.")] = 0,
    page: Annotated[int | None, Query(ge=1, description="Or which page of a PDF, from 1.")] = None,
    size: Annotated[int, Query(ge=limits.SMALLEST_SIDE, le=limits.LARGEST_SIDE, description="The longer side.")] = SIDE,
    v: Annotated[str, Query(description="The picture's version, with which a browser keeps it for good.")] = "",
) -> Response:
    """A JPEG without metadata. Only a file that still has the content that was indexed is shown."""

    def find() -> tuple[Original | None, str]:
        if page is None:
            record = backend.pictured(id, picture)
            return of_picture(record, picture), record.digests[picture]
        if original := of_page(backend.record(id), page):
            return original, original.digest
        raise HTTPException(404, f"'{id}' has no picture of a page {page}. Name a page that a search has shown.")

    def draw() -> bytes:
        if original:
            return (_kept if size <= SIDE else _drawn)(original, size)
        if drawn := thumbnail(backend.previews.get(digest), size):
            return drawn
        raise HTTPException(404, "That picture has no file, and no copy of it was kept. Upload it to see it.")

    original, digest = await backend.reading.run(find)
    keep = "max-age=31536000, immutable" if v == digest[:VERSION] else "no-cache"
    headers = {"etag": f'"{digest}-{size}"', "cache-control": f"private, {keep}"}
    if headers["etag"] in request.headers.get("if-none-match", ""):
        return Response(status_code=304, headers=headers)
    pool = _drawing_pdfs if original and original.page else backend.drawing
    return Response(await pool.run(draw), headers=headers, media_type="image/jpeg")


def thumbnail_url(backend: Backend, record: Record, number: int) -> str | None:
    """None for a picture that has no file and was not uploaded."""
    if number < len(record.digests) and (of_picture(record, number) or backend.previews.has(record.digests[number])):
        return _url(record, f"picture={number}", record.digests[number])
    return None


def page_url(record: Record, number: int) -> str | None:
    """None for a page that has no picture."""
    return _url(record, f"page={number}", original.digest) if (original := of_page(record, number)) else None


def _url(record: Record, part: str, digest: str) -> str:
    return f"/api/thumbnail?id={quote(record.document.id, errors='surrogatepass')}&{part}&v={digest[:VERSION]}"


def as_indexed(file: str, digest: str) -> PictureData:
    """The content of a recorded file, or a refusal."""
    if data := unchanged(file, digest):
        return data
    raise _changed(file)


def _changed(file: str) -> HTTPException:
    return HTTPException(404, f"{file} has changed or gone since it was indexed. Index it again.")


def _drawn(original: Original, size: int) -> bytes:
    if not (content := original.content(size)):
        raise _changed(original.file)
    if drawn := thumbnail(content, size):
        return drawn
    raise HTTPException(404, f"{original.file} cannot be decoded here. Find out why with: sightword annotate FILE")


_kept = lru_cache(KEPT)(_drawn)
