"""Routes that read a form as they read JSON, and any id from a URL."""

import json
from collections.abc import Callable, Coroutine
from functools import cached_property
from typing import Any
from urllib.parse import parse_qsl

from fastapi import APIRouter
from fastapi.routing import APIRoute
from starlette.datastructures import Headers, QueryParams
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response

from sightword.server import limits
from sightword.server.replies import Failure

FORM = "multipart/form-data"


class _Incoming(Request):
    """To FastAPI, every body is JSON."""

    def __init__(self, sent: Request) -> None:
        super().__init__(sent.scope, sent.receive)

    @cached_property
    def headers(self) -> Headers:
        return Headers(raw=[(b"content-type", b"application/json"), *self.scope["headers"]])

    @cached_property
    def query_params(self) -> QueryParams:
        query = self.scope["query_string"].decode(errors="replace")
        try:
            return QueryParams(parse_qsl(query, keep_blank_values=True, errors="surrogatepass"))
        except UnicodeDecodeError:  # the bytes of a file name that is not UTF-8
            return QueryParams(parse_qsl(query, keep_blank_values=True, errors="surrogateescape"))

    async def json(self) -> Any:
        body = await self.body()

        async def again() -> dict[str, Any]:
            return {"type": "http.request", "body": body}

        sent = Request(self.scope, again)
        if sent.headers.get("content-type", "").lower().startswith(FORM):
            return await _members(sent)
        try:
            return json.loads(body)
        except (ValueError, RecursionError) as error:
            raise HTTPException(400, f"The body is not JSON ({error}). Send JSON, or {FORM}.") from error


async def _members(request: Request) -> dict[str, Any]:
    """A file gives its content, and a repeated name a list."""
    members: dict[str, list[str | bytes]] = {}
    async with request.form(max_part_size=limits.BODY_BYTES) as form:
        for name, value in form.multi_items():
            members.setdefault(name, []).append(value if isinstance(value, str) else await value.read())
    return {name: values if len(values) > 1 else values[0] for name, values in members.items()}


class _Route(APIRoute):
    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()

        async def handler(request: Request) -> Response:
            return await handle(_Incoming(request))

        return handler


def router(tag: str) -> APIRouter:
    """For one section of the reference."""
    refused: Any = {"4XX": {"model": Failure, "description": "Refused"}}
    return APIRouter(prefix="/api", tags=[tag], route_class=_Route, responses=refused)
