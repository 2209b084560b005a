"""The route that shows pictures."""

from functools import lru_cache
from typing import Annotated, Any
from urllib.parse import quote

from fastapi import Query, Request, Response
from starlette.exceptions import HTTPException

from sightword.render.thumbnails import thumbnail, unchanged
from sightword.server import limits
from sightword.server.backend import Backend, Served
from sightword.server.routing import router
from sightword_engine.io.pictures import PictureData
from sightword_engine.store.records import Record

routes = router("Pictures")
SIDE = 480
KEPT = 1000  # thumbnails of up to that size, in memory
VERSION = 12  # characters of a digest
JPEG: dict[int | str, Any] = {200: {"content": {"image/jpeg": {}}}, 304: {"description": "Not modified"}}


@routes.get("/thumbnail", response_class=Response, responses=JPEG, summary="A small copy of a picture")
async def show(
    backend: Served,
    request: Request,
    id: str,
    picture: Annotated[int, Query(ge=0, description="Which of the document's pictures.")] = 0,
    size: Annotated[int, Query(ge=limits.SMALLEST_SIDE, le=limits.LARGEST_SIDE, description="The longer side.")] = SIDE,
    v: Annotated[str, Query(description="The picture's version, with which a browser keeps it for good.")] = "",
) -> Response:
    """A JPEG without metadata. Only a file that still has the content that was indexed is shown."""

    def draw() -> Response:
        record = backend.pictured(id, picture)
        digest = record.digests[picture]
        keep = "max-age=31536000, immutable" if v == digest[:VERSION] else "no-cache"
        headers = {"etag": f'"{digest}-{size}"', "cache-control": f"private, {keep}"}
        if headers["etag"] in request.headers.get("if-none-match", ""):
            return Response(status_code=304, headers=headers)
        if isinstance(file := record.document.pictures[picture], str):
            drawn: bytes | None = (_kept if size <= SIDE else _drawn)(file, digest, size)
        elif not (drawn := thumbnail(backend.previews.get(digest), size)):
            raise HTTPException(404, "That picture has no file, and no copy of it was kept. Upload it to see it.")
        return Response(drawn, headers=headers, media_type="image/jpeg")

    return await backend.drawing.run(draw)


def thumbnail_url(backend: Backend, record: Record, number: int) -> str | None:
    """None for a picture that has no file and was not uploaded."""
    if number >= len(record.digests):
        return None
    if not (isinstance(record.document.pictures[number], str) or backend.previews.has(record.digests[number])):
        return None
    id = quote(record.document.id, errors="surrogatepass")
    return f"/api/thumbnail?id={id}&picture={number}&v={record.digests[number][:VERSION]}"


def as_indexed(file: str, digest: str) -> PictureData:
    """The content of a recorded file, or a refusal."""
    if data := unchanged(file, digest):
        return data
    raise HTTPException(404, f"{file} has changed or gone since it was indexed. Index it again.")


def _drawn(file: str, digest: str, size: int) -> bytes:
    if drawn := thumbnail(as_indexed(file, digest), size):
        return drawn
    raise HTTPException(404, f"{file} cannot be decoded here. Find out why with: sightword annotate FILE")


_kept = lru_cache(KEPT)(_drawn)
