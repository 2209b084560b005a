import io
import json
import os
import pty
import re
import shlex
import subprocess
import sys
from base64 import b64decode

import pytest
from lxml import html
from PIL import Image
from typer.testing import CliRunner

from conftest import drawing, fill, json_lines, sightword, write_rows
from sightword import Document, Index
from sightword.cli import app
from sightword.evaluation import assess, read_queries
from sightword_engine import wordnet
from sightword_engine.io.files import cache_folder


def test_parts_filters_and_syntax(sample):
    def found(*arguments):
        return [hit["id"] for hit in json_lines(sightword("search", *arguments, "--json", "--index", sample.path))]

    assert found("bat", "-baseball", "-night", "--kind", "text-only", "-n1") == ["echolocation"]
    assert found("snowman", "--and", f"9:{drawing('14')}", "--not", "coffee", "--self", "-n1") == ["sailing"]
    assert found("--where", "medium>drawing", "--where", "medium<z", "--tag", "garden") == ["dahlia"]


def test_an_absent_thing_is_said_to_be_absent(sample):
    result = sightword("search", "girafe", "espreso", "--kind", "bare", "--not", "coffee", "--index", sample.path)
    assert "Did you mean: giraffe espresso" in result.stderr
    result = sightword("search", "a giraffe", "--index", sample.path)
    assert (result.stdout, "Nothing matches well" in result.stderr) == ("", True)


def test_a_folder_is_searched_in_one_step_with_an_index_of_its_own(tmp_path, sample):
    folder = fill(tmp_path / "notes", {"two\nlines.txt": "oak tree", "copy.txt": "oak tree", "b.txt": "elm"})
    at = {"SIGHTWORD_CACHE": str(tmp_path / "cache"), "SIGHTWORD_INDEX": str(tmp_path / "users")}
    fill(tmp_path / "cache", {wordnet.FILE: cache_folder() / wordnet.FILE})
    search = ("search", "oak", "--in", folder, "--encoder", "classic", "--only", "lexical")
    assert sightword(*search, "-0", **at).stdout.split("\0") == [f"{folder}/copy.txt", f"{folder}/two\nlines.txt", ""]
    assert "(near-duplicates: 1)" in sightword(*search, **at).stdout
    assert (len(os.listdir(folder)), (tmp_path / "users").exists()) == (3, False)


def test_a_contact_sheet_holds_text_as_text_and_no_metadata(index, tmp_path):
    exif = Image.Exif()
    exif[0x010F] = "SecretCam"
    Image.open(drawing("14")).convert("RGB").save(tmp_path / "a.jpg", exif=exif, comment="SecretCam")
    index.add([Document("<i>a", image=tmp_path / "a.jpg", text="A boat <script>alert(1)</script>")])
    sightword("search", "boat", "--explain", "--html", tmp_path / "sheet.html", "--index", index.path)
    page = html.parse(tmp_path / "sheet.html")
    assert (page.xpath("//script | //i"), page.xpath("//mark/text()")) == ([], ["boat"])
    picture = b64decode(page.xpath("//img/@src")[0].partition(",")[2])
    assert (b"SecretCam" in picture, Image.open(io.BytesIO(picture)).format) == (False, "JPEG")
    refused = sightword("search", "boat", "--html", tmp_path / "a.jpg", "--index", index.path, check=False)
    assert "exists already" in refused.stderr


@pytest.mark.parametrize(("terminal", "mark"), [("xterm-kitty", b"\x1b_Ga=T"), ("xterm", b"\x1b[1mcrane\x1b[22m")])
def test_a_terminal_gets_pictures_if_it_can_show_them(sample, terminal, mark):
    reader, writer = pty.openpty()
    command = [
        sys.executable,
        "-m",
        "sightword",
        "search",
        "crane",
        "--kind=both",
        "--only=lexical",
        "--index",
        sample.path,
    ]
    environment = {
        name: value for name, value in os.environ.items() if name in ("HOME", "SIGHTWORD_CACHE", "PYTHONPATH")
    }
    with subprocess.Popen(command, stdout=writer, env=environment | {"TERM": terminal}):
        os.close(writer)
        shown = b""
        with pytest.raises(OSError, match="Input/output"):  # how a terminal ends
            while True:
                shown += os.read(reader, 1 << 16)
    os.close(reader)
    assert (mark in shown, b"\x1b_G" in shown) == (True, "kitty" in terminal)


def test_the_shell_completes_signals():
    words = {"_SIGHTWORD_COMPLETE": "complete_bash", "COMP_WORDS": "sightword search --only le", "COMP_CWORD": "3"}
    assert sightword(**words).stdout.split() == ["lexical", "learned"]


@pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/full")
@pytest.mark.parametrize(
    ("ending", "status", "said"),
    [("--html /dev/stdout", 0, "<figure>"), (">/dev/full", 1, "No space left"), (">&- 2>&-", 0, "")],
)
def test_unusual_outputs(sample, ending, status, said):
    search = shlex.join([sys.executable, "-m", "sightword", "search", "--tag", "Zibble", "--index", str(sample.path)])
    done = subprocess.run(f"{search} {ending}", shell=True, capture_output=True, text=True, timeout=60)
    assert (done.returncode, said in done.stdout + done.stderr, "Traceback" in done.stderr) == (status, True, False)


@pytest.fixture(scope="module")
def films(tmp_path_factory):
    with Index(tmp_path_factory.mktemp("films") / "index", encoder="classic") as index:
        index.add(Document(text, text=text) for text in ("2001", "101", "0", "5", "oak"))
        return ["--index", str(index.path)]


@pytest.mark.parametrize("text", ["2001: A Space Odyssey", "101: Dalmatians", "101:Dalmatians", "0:x", "-5 degrees"])
@pytest.mark.parametrize("option", [None, "--and"])
def test_a_leading_number_is_a_word_unless_it_is_a_weight(films, text, option):
    arguments = ["elm", option, text] if option else [text]
    printed = CliRunner().invoke(app, ["search", *arguments, "--only", "lexical", "--json", *films]).stdout
    is_weight = option and text == "101:Dalmatians"
    assert [json.loads(line)["id"] for line in printed.splitlines()] == re.findall(r"\d+", text) * (not is_weight)


@pytest.mark.parametrize(
    "command",
    [
        "search oak --html - --json",
        "search oak --paths --json",
        "search oak -0 --explain",
        "search oak --json --thumbnails",
        "search oak --html - --no-thumbnails",
        "search oak --in nowhere",
        "eval --json --worst 3",
        "eval --details --markdown",
    ],
)
def test_options_that_cannot_go_together_are_refused(films, command):
    result = CliRunner().invoke(app, [*command.split(), *films])
    assert (result.exit_code, "cannot go with" in result.stderr) == (2, True)


def test_ids_stay_apart_in_a_run_and_beir_drops_the_query_itself(tmp_path):
    index = Index(tmp_path / "index", encoder="classic")
    index.add(Document(id, text=text) for id, text in {"1": "oak elm", "a b": "oak", "a%20b": "oak ash"}.items())

    def run(key):
        queries = write_rows(tmp_path / "queries.jsonl", [{key: "1", "text": "oak elm"}])
        printed = CliRunner().invoke(app, ["run", str(queries), "--only=lexical", "--index", str(index.path)]).stdout
        qrels, outside = {"1": {"a b": 1}}, {"theirs": {"1": {"1": 2.0, "a%20b": 1.0}}}
        report = assess(index, read_queries(queries), qrels, ["RR"], runs=outside, only="lexical")
        return printed.split()[2::6], [system.means["RR"] for system in report.systems.values()]

    assert run("id") == (["1", "a%20b", "a%2520b"], [0.5, 0.5])
    assert run("_id") == (["a%20b", "a%2520b"], [1, 1])
    index.remove("a b")
    assert assess(index, {"q": "ash"}, {"q": {"a%20b": 1}}, ["RR"], only="lexical").means == {"RR": 1}
