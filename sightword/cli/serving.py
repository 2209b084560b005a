"""The command that serves an index over HTTP."""

from importlib.util import find_spec
from typing import Annotated

import typer

from sightword.cli.options import IndexFolder, TextModelName, open_index
from sightword_engine.errors import SightwordError

NEEDED = ("fastapi_swagger", "fastapi", "httptools", "uvicorn", "python_multipart", "watchfiles")


def serve(
    port: Annotated[int, typer.Option(min=0, max=65535, metavar="N", help="0 takes any free one.")] = 8000,
    host: Annotated[str, typer.Option(metavar="ADDRESS", help="Where to listen.")] = "127.0.0.1",
    token: Annotated[
        str | None, typer.Option("--token", envvar="SIGHTWORD_TOKEN", help="By default, the one kept with the index.")
    ] = None,
    private: Annotated[bool, typer.Option("--private", help="Accept any host name, as behind a proxy.")] = False,
    anyone_reads: Annotated[
        bool, typer.Option("--anyone-reads", help="Let every user of this machine read without the token.")
    ] = False,
    watch: Annotated[bool, typer.Option("--watch", help="Keep the index in sync with its sources.")] = False,
    text_model: TextModelName = None,
    folder: IndexFolder = None,
) -> None:
    """Serve a search page and an HTTP API, and print a link that carries the token.

    For a new token, delete the file `token` in the index and start again.

    Example: sightword serve --port 8000 --watch
    """
    if not all(map(find_spec, NEEDED)):
        raise SightwordError('The server needs the serve extra: pip install ".[serve]"')
    from sightword.server.running import run

    with open_index(folder, text_model=text_model, progress=False) as index:
        if index.resources.asked_text_model and index.resources.exists():
            with index.resources.writer():  # which records the choice. The texts are read while the server answers
                pass
        run(index, host, port, token, private=private, anyone_reads=anyone_reads, watch=watch)
