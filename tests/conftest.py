import json
import os
import shutil
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path
from types import SimpleNamespace

import pytest
from hypothesis import HealthCheck, settings

from sightword import Index
from sightword_engine.encoders.siglip.runtime import Siglip

settings.register_profile(
    "quick", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("quick")

CORPUS = Path(__file__).parents[1] / "sample_corpus"


def drawing(name):
    return CORPUS / "pictures" / f"{name}.png"


def ids(hits):
    return [hit.id for hit in hits]


def names(hits):
    return [Path(hit.id).name for hit in hits]


def write_rows(path, rows):
    path.write_text("".join(json.dumps(row, default=str) + "\n" for row in rows))
    return path


def fill(folder, files):
    """Write files: a Path is copied, and text or bytes are the content."""
    for name, content in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        data = content.read_bytes() if isinstance(content, Path) else content
        path.write_bytes(data.encode() if isinstance(data, str) else data)
    return folder


def sightword(*arguments, check=True, **environment):
    """Run the real command."""
    command = [sys.executable, "-m", "sightword", *map(str, arguments)]
    result = subprocess.run(command, capture_output=True, text=True, errors="replace", env=os.environ | environment)
    assert "Traceback" not in result.stderr, result.stderr
    assert (result.returncode == 0) == check, result.stderr
    return result


def json_lines(result):
    return [json.loads(line) for line in result.stdout.splitlines()]


@pytest.fixture(scope="session")
def sample(tmp_path_factory):
    """The sample corpus, indexed once. Tests only read it."""
    with Index(tmp_path_factory.mktemp("sample") / "index") as index:
        index.sync(CORPUS / "corpus.jsonl")
        yield index


@pytest.fixture
def index(tmp_path, sample):
    """An empty index that has already encoded the sample corpus, which keeps the tests quick."""
    opened = Index(tmp_path / "index")
    opened.add([])
    shutil.copy(sample.path / "encodings.sqlite", opened.path)
    return opened


@pytest.fixture
def encoded(monkeypatch):
    """The pictures that the real encoder is given from here on."""
    seen, encode = [], Siglip.picture
    monkeypatch.setattr(Siglip, "picture", lambda self, image: (seen.append(image), encode(self, image))[1])
    return seen


@contextmanager
def serving(*arguments):
    """The link that the real command prints. Ctrl-C must end it cleanly."""
    command = [sys.executable, "-m", "sightword", "serve", "--port", "0", *map(str, arguments)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield process.stdout.readline().strip()
        finally:
            process.send_signal(signal.SIGINT)
        assert process.wait(30) == 0


@pytest.fixture(scope="session")
def server(sample, tmp_path_factory):
    """A server on a copy of the sample index. Tests take out what they put in."""
    import httpx

    index = Index(shutil.copytree(sample.path, tmp_path_factory.mktemp("served") / "index"))
    with serving("--index", index.path) as link:
        url, token = link.split("/#token=")
        connect = partial(httpx.Client, base_url=url, timeout=60, trust_env=False)
        with connect(headers={"authorization": f"Bearer {token}"}) as owner, connect() as stranger:
            yield SimpleNamespace(
                index=index, link=link, url=url, token=token, reader=owner, writer=owner, stranger=stranger
            )


def execute(database, statement):
    with closing(sqlite3.connect(database)) as connection, connection:
        return connection.execute(statement).fetchall()
