"""The routes that look after the index and the server."""

from fastapi import Request

from sightword.server import replies
from sightword.server.backend import Served
from sightword.server.replies import Json
from sightword.server.routing import router
from sightword_engine.store.reports import Status

routes = router("Upkeep")


@routes.get("/health", response_model=replies.Health, summary="Whether the server is up")
async def health() -> Json:
    """It needs no token, and waits for nothing."""
    return Json({"ok": True})


@routes.get("/status", response_model=Status, summary="What the index holds")
async def status(backend: Served) -> Json:
    """And what it skipped."""
    return await backend.reading.reply(backend.index.status)


@routes.post("/learn", response_model=replies.Count, summary="Fit the collection's models now")
async def learn(backend: Served) -> Json:
    """Without this they are fitted once writes have paused, if the changes call for it."""

    def write() -> dict[str, int]:
        backend.index.learn()
        return {"documents": len(backend.index)}

    return await backend.write(write)


@routes.get("/access", response_model=replies.Rights, summary="Whether this request may write")
async def access(backend: Served, request: Request) -> Json:
    """Whether it has the token."""
    return Json({"write": backend.access.has_token(request.headers.get("authorization", ""))})
