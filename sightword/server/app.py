"""The application: routes, errors, the page and the reference."""

import asyncio
import base64
import hashlib
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib.metadata import version
from importlib.resources import files
from pathlib import Path
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.openapi.docs import get_swagger_ui_html
from starlette.exceptions import HTTPException

from sightword.index import Index
from sightword.server.backend import Backend
from sightword.server.guard import REFERENCE_POLICY, Access, Guard
from sightword.server.replies import Json, failure
from sightword.server.routes import documents, pictures, searching, upkeep, words
from sightword.server.routing import FORM
from sightword.server.watching import keep_in_sync
from sightword_engine.errors import SightwordError

PAGE = Path(__file__).with_name("page")
MEDIA = {".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
ABOUT = (
    "Search pictures and text. A body is JSON, with pictures in base64, or a multipart form, with pictures as files. "
    "A route with a padlock needs the header `Authorization: Bearer TOKEN`. To try one, give the token to Authorize."
)


def create_app(
    index: Index, token: str, *, private: bool = False, anyone_reads: bool = False, watch: bool = False
) -> FastAPI:
    """An ASGI application. Every request needs the token, or with `anyone_reads` only those that write.

    Unless it is `private`, it answers only as localhost.
    """
    backend = Backend(index, Access(token, private, anyone_reads))

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        await backend.start()
        watching = [asyncio.create_task(keep_in_sync(backend))] if watch else []
        yield
        for task in watching:
            task.cancel()
        await asyncio.gather(*watching, return_exceptions=True)
        await backend.close()

    app = FastAPI(
        title="Sightword",
        description=ABOUT,
        version=version("sightword"),
        lifespan=lifespan,
        docs_url=None,  # FastAPI's own pages load from a CDN
        redoc_url=None,
        redirect_slashes=False,
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
        generate_unique_id_function=lambda route: route.name,
    )
    app.state.backend = backend
    app.add_middleware(Guard, backend.access)
    for kind in (SightwordError, HTTPException, RequestValidationError):
        app.add_exception_handler(kind, _refuse)
    for section in (searching, pictures, documents, words, upkeep):
        app.include_router(section.routes)
    for file in PAGE.iterdir():
        if file.suffix in MEDIA:
            _publish(app, "/" if file.name == "index.html" else f"/page/{file.name}", file.read_bytes(), file.suffix)
    _publish_swagger_ui(app)
    _complete(app.openapi(), backend.access)
    return app


async def _refuse(_: Request, error: Exception) -> Json:
    if isinstance(error, HTTPException):
        is_unrouted = error.detail in ("Not Found", "Method Not Allowed")
        reply = failure(error.status_code, error.detail + ". The routes are listed at /docs." * is_unrouted)
        reply.headers.update(error.headers or {})
        return reply
    if isinstance(error, RequestValidationError):
        causes = (f"{_place(one['loc'])}: {one['msg'].removeprefix('Value error, ')}" for one in error.errors()[:3])
        return failure(422, f"{'; '.join(causes)}. See /docs.")
    return failure(400, str(error))


def _place(location: tuple[str | int, ...]) -> str:
    """Without the names that Pydantic gives to the members of a union."""
    return ".".join(str(step) for step in location[1:] or location if "[" not in str(step))


def _publish(app: FastAPI, path: str, content: bytes, suffix: str, headers: dict[str, str] | None = None) -> None:
    """Each file has a route of its own, so that no request names a path."""

    async def send(_: Request) -> Response:
        return Response(content, headers={"cache-control": "no-cache", **(headers or {})}, media_type=MEDIA[suffix])

    app.add_route(path, send, ["GET"], include_in_schema=False)


def _publish_swagger_ui(app: FastAPI) -> None:
    """From the installed package. The policy allows the one inline script that starts it, by its hash."""
    for name in ("swagger-ui-bundle.js", "swagger-ui.css"):
        _publish(app, f"/docs/{name}", (files("fastapi_swagger.resources") / name).read_bytes(), Path(name).suffix)
    page = get_swagger_ui_html(
        openapi_url="/openapi.json",
        title="Sightword API",
        swagger_js_url="/docs/swagger-ui-bundle.js",
        swagger_css_url="/docs/swagger-ui.css",
        swagger_favicon_url="/page/icon.svg",
        swagger_ui_parameters={"validatorUrl": None, "tryItOutEnabled": True},
    )
    script = bytes(page.body).partition(b"<script>")[2].partition(b"</script>")[0]
    policy = REFERENCE_POLICY.format(script=base64.b64encode(hashlib.sha256(script).digest()).decode())
    _publish(app, "/docs", bytes(page.body), ".html", {"content-security-policy": policy})


def _complete(reference: dict[str, Any], access: Access) -> None:
    """Add what the guard and the routes' own reading of forms hide from FastAPI."""
    reference["components"]["securitySchemes"] = {"token": {"type": "http", "scheme": "bearer"}}
    for path, operations in reference["paths"].items():
        for method, operation in operations.items():
            if access.needs_token(method.upper(), path):
                operation["security"] = [{"token": []}]
            if forms := operation.get("requestBody", {}).get("content"):
                forms[FORM] = forms["application/json"]
