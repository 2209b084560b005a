"""The routes that read and change documents."""

from typing import Annotated, Any

from fastapi import Query
from starlette.exceptions import HTTPException

from sightword.server import limits, replies
from sightword.server.backend import Backend, Served
from sightword.server.replies import Json
from sightword.server.requests import Change, NewDocuments
from sightword.server.routes.pictures import thumbnail_url
from sightword.server.routing import router
from sightword_engine.documents import Document
from sightword_engine.store.sources import ADDED

routes = router("Documents")


@routes.get("/documents", response_model=replies.Document, summary="Read a document")
async def get(backend: Served, id: str) -> Json:
    """With its whole text."""
    return await backend.reading.reply(lambda: _row(backend, id))


@routes.post("/documents", response_model=replies.Count, summary="Add or replace documents")
async def add(backend: Served, new: NewDocuments) -> Json:
    """They are searchable when this returns. If one is bad, none is added. Of a picture, only a small copy is kept."""
    documents = [Document(one.id, None, one.title, one.text, one.tags, one.fields, one.image) for one in new.documents]

    def write() -> dict[str, int]:
        backend.index.add(documents, keep_copies=True)
        return {"documents": len({document.id for document in documents})}

    return await backend.write(write)


@routes.patch("/documents", response_model=replies.Document, summary="Change a document")
async def change(backend: Served, id: str, given: Change) -> Json:
    """`fields` are merged, and null deletes one. A document of a folder or a manifest is changed only there."""

    def write() -> dict[str, Any]:
        backend.record(id)
        with backend.index.resources.catalog() as catalog:
            if (origin := catalog.origin(id)) and origin[0] != ADDED:
                raise HTTPException(409, f"'{id}' follows {origin[0]}. Change it there and sync, or give it a tag.")
        backend.index.update(id, keep_copies=True, **{name: getattr(given, name) for name in given.model_fields_set})
        return _row(backend, id)

    return await backend.write(write)


@routes.delete("/documents", response_model=replies.Count, summary="Remove documents")
async def remove(backend: Served, id: Annotated[list[str], Query(max_length=limits.DOCUMENTS)]) -> Json:
    """Later syncs do not bring them back. No file is deleted."""
    return await backend.write(lambda: {"documents": backend.index.remove(id)})


def _row(backend: Backend, id: str) -> dict[str, Any]:
    record = backend.record(id)
    own = {name: getattr(record.document, name) for name in ("id", "title", "text", "tags", "fields")}
    return own | {"thumbnails": [thumbnail_url(backend, record, number) for number in range(len(record.digests))]}
