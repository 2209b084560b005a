import io
import os
import pty
import shlex
import subprocess
import sys
from base64 import b64decode

import pytest
from lxml import html
from PIL import Image

from conftest import drawing, fill, json_lines, sightword
from sightword import Document
from sightword_engine import wordnet
from sightword_engine.files import cache_folder


def test_parts_filters_and_syntax(sample):
    def found(*arguments):
        return [hit["id"] for hit in json_lines(sightword("search", *arguments, "--json", "--index", sample.path))]

    assert found("bat", "-baseball", "-night", "--kind", "text-only", "-n1") == ["echolocation"]
    assert found("snowman", "--and", f"9:{drawing('14')}", "--not", "coffee", "--self", "-n1") == ["sailing"]
    assert found("--where", "medium>drawing", "--where", "medium<z", "--tag", "garden") == ["dahlia"]


def test_an_absent_thing_is_said_to_be_absent(sample):
    result = sightword("search", "girafe", "espreso", "--kind", "bare", "--not", "coffee", "--index", sample.path)
    assert "Did you mean: girafe espresso" in result.stderr
    result = sightword("search", "a giraffe", "--index", sample.path)
    assert (result.stdout, "Nothing matches well" in result.stderr) == ("", True)


def test_a_folder_is_searched_in_one_step_with_an_index_of_its_own(tmp_path, sample):
    folder = fill(tmp_path / "notes", {"two\nlines.txt": "oak tree", "copy.txt": "oak tree", "b.txt": "elm"})
    at = {"SIGHTWORD_CACHE": str(tmp_path / "cache"), "SIGHTWORD_INDEX": str(tmp_path / "users")}
    fill(tmp_path / "cache", {wordnet.FILE: cache_folder() / wordnet.FILE})
    search = ("search", "oak", "--in", folder, "--encoder", "classic", "--only", "lexical")
    assert sightword(*search, "-0", **at).stdout.split("\0") == [f"{folder}/copy.txt", f"{folder}/two\nlines.txt", ""]
    assert "(and 1 like it)" in sightword(*search, **at).stdout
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
    environment = {name: value for name, value in os.environ.items() if name in ("HOME", "SIGHTWORD_CACHE")}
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
