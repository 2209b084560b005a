"""Who may ask, and how much. All of it is settled before a request's body is read."""

import hmac
import ipaddress
from contextlib import suppress
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from starlette.datastructures import MutableHeaders
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from sightword.server import limits, tokens
from sightword.server.replies import failure
from sightword_engine.errors import SightwordError

POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' blob:; connect-src 'self'; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"
)
REFERENCE_POLICY = (  # Swagger UI has its icons in data URLs, and knows no trusted types
    "default-src 'none'; script-src 'self' 'sha256-{script}'; style-src 'self'; img-src 'self' blob: data:; "
    "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
)
SAFE_HEADERS = {
    "content-security-policy": POLICY,
    "x-content-type-options": "nosniff",
    "cross-origin-resource-policy": "same-origin",
    "referrer-policy": "no-referrer",
}
READING_POSTS = {"/api/search", "/api/explain", "/api/annotate", "/api/senses"}  # any other POST is a write
TOO_LARGE = (
    f"The body is larger than the limit of {limits.BODY_BYTES >> 20} MB. Send less at once, or smaller pictures."
)


def is_loopback(host: str | None) -> bool:
    """Whether a name or an address can only mean this machine."""
    with suppress(ValueError):
        return host == "localhost" or ipaddress.ip_address(host or "").is_loopback
    return False


def is_open(path: str) -> bool:
    """The page, the reference and the health check say nothing of the collection."""
    return not path.startswith("/api/") or path == "/api/health"


def is_write(method: str, path: str) -> bool:
    """Whether a request may change the index."""
    return method not in ("GET", "HEAD") and path not in READING_POSTS


@dataclass(frozen=True)
class Access:
    """Every request needs the token, in a header. A cookie would also go to whoever listens on another port."""

    token: str = field(repr=False)
    private: bool  # any host name is accepted
    anyone_reads: bool

    def __post_init__(self) -> None:
        if not tokens.FORM.fullmatch(self.token):
            raise SightwordError("A token must be ASCII without spaces, and not empty. Choose another.")
        if self.private and self.anyone_reads:
            raise SightwordError("--anyone-reads is only for loopback. Leave it out, or else --private and --host.")

    def needs_token(self, method: str, path: str) -> bool:
        """Whether a request is refused without it."""
        return not is_open(path) and (is_write(method, path) or not self.anyone_reads)

    def has_token(self, authorization: str) -> bool:
        """Whether an Authorization header holds it."""
        scheme, _, token = authorization.partition(" ")
        return scheme.lower() == "bearer" and hmac.compare_digest(token.strip().encode(), self.token.encode())


class Guard:
    """ASGI middleware."""

    def __init__(self, app: ASGIApp, access: Access) -> None:
        self._app, self._access = app, access

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        received = 0

        async def counted() -> Message:
            nonlocal received
            message = await receive()
            received += len(message.get("body", b""))
            if received > limits.BODY_BYTES:
                raise HTTPException(413, TOO_LARGE)
            return message

        async def secured(message: Message) -> None:
            if message["type"] == "http.response.start":
                for name, value in SAFE_HEADERS.items():
                    MutableHeaders(scope=message).setdefault(name, value)
            await send(message)

        refusal = self._refusal(scope)
        return await (failure(*refusal) if refusal else self._app)(scope, counted, secured)

    def _refusal(self, scope: Scope) -> tuple[int, str] | None:
        headers = {name.decode("latin-1"): value.decode("latin-1") for name, value in scope["headers"]}
        host, origin, access = headers.get("host", ""), headers.get("origin"), self._access
        path = scope["path"].removeprefix(scope.get("root_path", ""))
        if not access.private and not is_loopback(_name_in(host)):  # a site could point its own name at this machine
            return 403, "This server answers only as localhost. To reach it by another name, start it with --private."
        if is_open(path):
            return None
        is_foreign = headers.get("sec-fetch-site") in ("cross-site", "same-site")
        if is_foreign or origin not in (None, f"http://{host}", f"https://{host}"):
            return 403, "Pages of other sites may not use this server. Call it from your own backend."
        if access.needs_token(scope["method"], path) and not access.has_token(headers.get("authorization", "")):
            return 401, "This needs the token. Open the link that `serve` printed, or send Authorization: Bearer TOKEN."
        if len(scope["query_string"]) > limits.URL_BYTES:
            return 414, f"The URL is longer than the limit of {limits.URL_BYTES >> 10} KB. Shorten it, or use POST."
        length = headers.get("content-length", "")
        return (413, TOO_LARGE) if length.isdecimal() and float(length) > limits.BODY_BYTES else None


def _name_in(host: str) -> str | None:
    with suppress(ValueError):
        return None if "@" in host else urlsplit(f"//{host}").hostname
    return None
