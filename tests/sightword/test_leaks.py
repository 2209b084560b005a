"""Nothing leaves the machine, and output shows only what was indexed."""

import os
import shutil
import signal
import subprocess
import sys

import httpx
import numpy as np
import pytest
from PIL import Image
from typer.testing import CliRunner

from conftest import CORPUS, drawing, fill, write_rows
from sightword import Document
from sightword.cli import app
from sightword_engine.io.files import cache_folder

# Each attempt is logged and then fails, so even a faulty run sends nothing.
TRACER = "strace -DfqqA --seccomp-bpf -e trace=connect -e inject=connect:error=ENETUNREACH -o"
HOST_THAT_CAME_FIRST = """
import onnxruntime
from huggingface_hub import constants

onnxruntime.disable_telemetry_events = lambda: print("off")
import sightword
print(constants.HF_HUB_DISABLE_TELEMETRY)
"""


def command(index, *arguments):
    result = CliRunner().invoke(app, [*map(str, arguments), "--index", str(index.path)], catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result


def test_a_new_user_makes_no_connection_and_gets_no_file_of_a_stranger(index, tmp_path):
    """Connections are seen only where strace can trace."""
    home, log, photos = tmp_path / "home", tmp_path / "log", fill(tmp_path / "photos", {"a.png": drawing("14")})
    home.mkdir()
    tracer = [*TRACER.split(), log]
    can_trace = shutil.which("strace") and subprocess.run([*tracer, "true"]).returncode == 0 and log.exists()
    start = [*(tracer if can_trace else []), sys.executable, "-m", "sightword"]
    environment = {name: value for name, value in os.environ.items() if name.endswith(("PATH", "_THREADS"))}
    environment |= {"HOME": home, "TMPDIR": home, "SIGHTWORD_CACHE": cache_folder(), "SIGHTWORD_INDEX": index.path}
    options = {"env": environment, "cwd": home, "stdout": subprocess.PIPE, "text": True}

    subprocess.run([*start, "index", photos], check=True, **options)
    assert "a.png" in subprocess.run([*start, "search", "a sailing boat"], **options).stdout
    with subprocess.Popen([*start, "serve", "--port", "0"], **options) as server:
        try:
            url, token = server.stdout.readline().strip().split("#token=")
            reply = httpx.get(f"{url}api/search?q=boat", headers={"authorization": f"Bearer {token}"}, trust_env=False)
        finally:
            server.send_signal(signal.SIGINT)
    assert "a.png" in reply.text
    assert list(home.rglob("*")) == []
    assert not can_trace or "AF_INET" not in log.read_text()


def test_libraries_that_the_host_loaded_first_are_told_too():
    environment = {name: value for name, value in os.environ.items() if name != "HF_HUB_DISABLE_TELEMETRY"}
    printed = subprocess.check_output([sys.executable, "-c", HOST_THAT_CAME_FIRST], env=environment, text=True)
    assert printed.split() == ["off", "True"]


def test_paths_are_files_and_never_ids(index, tmp_path):
    rows = [{"id": "/products/red-shoe", "image": drawing("14"), "text": "oak"}, {"id": "home", "text": "oak"}]
    index.sync(write_rows(tmp_path / "rows.jsonl", rows))
    index.sync(fill(tmp_path / "notes", {"a.txt": "oak"}))
    printed = command(index, "search", '"oak"', "-0").stdout
    assert sorted(printed.split("\0")) == sorted(["", str(drawing("14")), str(tmp_path / "notes/a.txt")])


def test_a_sheet_on_stdout_cannot_steer_a_terminal(index):
    index.add(Document("\x1b]0;id\a", title="\x9b2J\r", text="oak \x1b[2J\a\x7f"))
    printed = command(index, "search", "oak", "--all", "--html", "-").stdout
    assert r"\x1b[2J\x07" in printed
    assert printed.replace("\n", "").isprintable()


@pytest.mark.parametrize("swapped", [False, True])
def test_a_picture_is_shown_only_as_it_was_indexed(index, tmp_path, swapped):
    corpus = shutil.copytree(CORPUS, tmp_path / "corpus")
    index.sync(corpus / "corpus.jsonl")
    words = command(index, "annotate", "toy-beach").stdout
    for picture in corpus.glob("pictures/*") if swapped else ():
        Image.new("RGB", (64, 64), "red").save(picture)

    search = "search", "--tag", "Zibble"
    command(index, "dictionary", "Zibble", "--sheet", tmp_path / "sheet.png")
    assert command(index, "annotate", "toy-beach", "--overlay", tmp_path / "drawn").stdout.startswith(words)
    queries = write_rows(tmp_path / "queries.jsonl", [{"id": "1", "text": "a sailing boat"}])
    qrels = fill(tmp_path, {"qrels.txt": "1 0 toy-beach 1\n"}) / "qrels.txt"
    command(index, "eval", queries, qrels, "--where", "medium=drawing", "--html", tmp_path / "report.html")
    shown = {
        "report": "<img" in (tmp_path / "report.html").read_text(),
        "contact sheet": "<img" in command(index, *search, "--html", "-").stdout,
        "terminal": "\x1b" in command(index, *search, "--thumbnails").stdout,
        "dictionary": bool(np.ptp(np.asarray(Image.open(tmp_path / "sheet.png")), axis=2).any()),
        "overlay": (tmp_path / "drawn").exists(),
    }
    assert shown == dict.fromkeys(shown, not swapped)
