import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from conftest import CORPUS, drawing, fill

ROOT = Path(__file__).parents[1]
FILES = {"Pictures/b.png": drawing("15"), "a.jpg": drawing("14"), "cave.jpg": drawing("02")}


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text(), re.DOTALL)


@pytest.mark.parametrize(
    "page",
    [page for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))] if blocks(page, "python")],
    ids=os.path.basename,
)
def test_the_python_examples_run(page, index, tmp_path, monkeypatch, capsys):
    """A page's examples run in turn. A `print` that ends in a comment prints what that says."""
    if "qrels.txt" in "".join(blocks(page, "python")):
        index.sync(shutil.copytree(CORPUS, tmp_path, dirs_exist_ok=True) / "corpus.jsonl")
    index.path.rename(tmp_path / "photos.index")
    monkeypatch.chdir(fill(tmp_path, FILES))
    names = {}
    for example in blocks(page, "python"):
        exec(example.replace("~/", ""), names)
        printed = capsys.readouterr().out.splitlines()
        assert set(re.findall(r"print\(.*\)  # (.*)", example)) <= set(printed)


def test_every_link_leads_somewhere():
    for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")]:
        for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / (file or page.name)
            assert target.exists(), (page.name, file)
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE) if anchor else [""]
            assert anchor in [re.sub(r"[^\w -]", "", one).lower().replace(" ", "-") for one in headings], page.name


@pytest.mark.skipif(not shutil.which("curl"), reason="curl is not installed")
def test_the_http_examples_give_the_replies_shown(server, tmp_path):
    """In a reply, … stands for anything."""
    sessions = "".join(blocks(ROOT / "docs/server.md", "console"))
    examples = re.findall(r"^\$ (curl (?:.*\\\n)*.*)\n([^$\n].*)?", sessions, re.MULTILINE)
    assert len(examples) == sessions.count("curl ") > 5
    for command, shown in examples:
        script = command.replace("localhost:8000", server.url).replace("curl", "curl -sSf --noproxy '*'")
        environment = os.environ | {
            "AUTH": f"Authorization: Bearer {(server.index.path / 'token').read_text().strip()}"
        }
        reply = subprocess.check_output(script, shell=True, cwd=fill(tmp_path, FILES), env=environment, text=True)
        assert re.fullmatch(".*".join(map(re.escape, shown.split("…"))), reply), (command, reply)


def test_every_file_that_the_architecture_page_names_exists():
    """There, `query/pipeline.py` is short for `query/sightword_query/pipeline.py`."""
    named = re.findall(r"`([\w.]+/[\w./]*|\w+\.py)`", (ROOT / "docs/architecture.md").read_text())
    assert "query/pipeline.py" in named
    paths = [re.sub(r"^(query|indexer|engine)/(?!sightword_)(?=.)", r"\1/sightword_\1/", name) for name in named]
    assert [path for path in paths if not (ROOT / path).exists()] == []
