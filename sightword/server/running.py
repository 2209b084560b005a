"""Running the server as a program."""

import gc
import socket
import sys
from contextlib import suppress
from typing import Any
from urllib.parse import quote

import uvicorn
from threadpoolctl import threadpool_limits
from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

from sightword.index import Index
from sightword.server import limits
from sightword.server.app import create_app
from sightword.server.guard import is_loopback
from sightword.server.tokens import kept_token
from sightword_engine.errors import SightwordError
from sightword_engine.system.reporting import printable

SWITCH_SECONDS = 0.0005  # a search takes the interpreter back hundreds of times from a busy writer
GRACE_SECONDS = 5


class _Http(HttpToolsProtocol):
    """httptools is quick, but would gather headers without end."""

    _gathered = 0  # bytes since the last piece of a body

    def data_received(self, data: Any) -> None:
        self._gathered += len(data)
        super().data_received(data)
        if self._gathered > limits.HEADER_BYTES and not self.transport.is_closing():
            self.send_400_response(f"The headers are longer than the limit of {limits.HEADER_BYTES >> 10} KB.")

    def on_body(self, body: bytes) -> None:
        self._gathered = 0
        super().on_body(body)

    def on_message_complete(self) -> None:
        self._gathered = 0
        super().on_message_complete()


def run(
    index: Index, host: str, port: int, token: str | None, *, private: bool, anyone_reads: bool, watch: bool
) -> None:
    """Serve until interrupted. The link is printed once requests are accepted."""
    with _bound(host, port) as listener:
        address, port = listener.getsockname()[:2]
        token, private = token or kept_token(index), private or not is_loopback(address)
        app = create_app(index, token, private=private, anyone_reads=anyone_reads, watch=watch)
        if len(index):
            index.search("a first search loads the model")
        else:
            print(printable(f"{index.path} is empty. Fill it with: sightword index FOLDER"), file=sys.stderr)
        if not is_loopback(address):
            print(
                "Other machines can reach this server. Traffic is not encrypted: put HTTPS in front.", file=sys.stderr
            )
        sys.setswitchinterval(SWITCH_SECONDS)
        threadpool_limits(1, "blas")  # idle BLAS threads spin, on cores that other searches need
        gc.freeze()
        listener.listen()
        print(_link(address, port, token), flush=True)
        config = uvicorn.Config(
            app,
            http=_Http,
            ws="none",
            log_level="warning",
            access_log=False,
            proxy_headers=False,
            server_header=False,
            timeout_keep_alive=75,
            timeout_graceful_shutdown=GRACE_SECONDS,
        )
        with suppress(KeyboardInterrupt):
            uvicorn.Server(config).run([listener])
    if index.resources.has_unlearned_writes:
        print("Learning from the changes, if they call for it. They are saved, so Ctrl-C is safe.", file=sys.stderr)


def _link(address: str, port: int, token: str) -> str:
    """The token is in the fragment, which a browser sends nowhere."""
    name = socket.gethostname() if address in ("0.0.0.0", "::") else f"[{address}]" if ":" in address else address
    return f"http://{name}:{port}/#token={quote(token, safe='')}"


def _bound(host: str, port: int) -> socket.socket:
    """asyncio turns Nagle's delay off only on a socket that names its protocol, as this one does."""
    try:
        family, kind, protocol, _, address = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
        listener = socket.socket(family, kind, protocol)
        listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, sys.platform != "win32")
        listener.bind(address)
    except (OSError, UnicodeError) as error:
        cause = getattr(error, "strerror", None) or error
        raise SightwordError(
            f"Cannot listen on {host}, port {port}: {cause}. Give another --port or --host."
        ) from error
    return listener
