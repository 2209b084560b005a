"""The routes that read and change documents."""

from dataclasses import replace
from typing import Annotated, Any

from fastapi import Query
from starlette.exceptions import HTTPException

from sightword.server import limits, replies
from sightword.server.backend import Backend, Served
from sightword.server.pictures import as_indexed, thumbnail_url
from sightword.server.replies import Json
from sightword.server.requests import Change, NewDocuments
from sightword.server.routing import router
from sightword_engine.documents import Document
from sightword_engine.store.catalog import ADDED

routes = router("Documents")


@routes.get("/documents", response_model=replies.Document, summary="Read a document")
async def get(backend: Served, id: str) -> Json:
    """With its whole text."""
    return await backend.reading.reply(lambda: _row(backend, id))


@routes.post("/documents", response_model=replies.Count, summary="Add or replace documents")
async def add(backend: Served, new: NewDocuments) -> Json:
    """They are searchable when this returns. If one is bad, none is added. Of a picture, only a small copy is kept."""
    documents = [_changed(Document(given.id), given) for given in new.documents]
    return await backend.write(lambda: {"documents": _store(backend, documents)})


@routes.patch("/documents", response_model=replies.Document, summary="Change a document")
async def change(backend: Served, id: str, given: Change) -> Json:
    """Only one that was added: a document of a folder or a manifest follows its source."""

    def write() -> dict[str, Any]:
        record = backend.record(id)
        with backend.index._handle.catalog() as catalog:
            if (source := catalog.owner(id)) not in (ADDED, None):
                raise HTTPException(409, f"'{id}' follows {source}. Change it there and sync, or give it a tag.")
        taught = {name for name, ids in backend.index.taught().items() if id in ids}  # these are kept apart
        own = replace(record.document, tags=[tag for tag in record.document.tags if tag not in taught])
        document = _changed(own, given)
        for picture, digest in zip(document.pictures, record.digests, strict=False):
            if isinstance(picture, str):  # it is read again, and must not bring in another file
                as_indexed(picture, digest)
        _store(backend, [document])
        return _row(backend, id)

    return await backend.write(write)


@routes.delete("/documents", response_model=replies.Count, summary="Remove documents")
async def remove(backend: Served, id: Annotated[list[str], Query(max_length=limits.DOCUMENTS)]) -> Json:
    """Later syncs do not bring them back. No file is deleted."""
    return await backend.write(lambda: {"documents": backend.index.remove(id)})


def _store(backend: Backend, documents: list[Document]) -> int:
    backend.index.add(documents)
    backend.previews.keep(one for document in documents for one in document.pictures if isinstance(one, bytes))
    return len({document.id for document in documents})


def _changed(document: Document, given: Change) -> Document:
    changes = {name: getattr(given, name) for name in given.model_fields_set}
    if "image" in changes:
        changes |= {"image": next(iter(given.image), None), "images": given.image[1:], "captions": []}
    return replace(document, **changes)


def _row(backend: Backend, id: str) -> dict[str, Any]:
    record = backend.record(id)
    own = {name: getattr(record.document, name) for name in ("id", "title", "text", "tags", "fields")}
    return own | {"thumbnails": [thumbnail_url(backend, record, number) for number in range(len(record.digests))]}
