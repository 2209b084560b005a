"""Other systems, networks and Pythons, by imitation."""

import ast
import io
import os
import shutil
import subprocess
import sys
import threading
import tomllib
import zipfile
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import faiss
import psutil
import pytest
from packaging.requirements import Requirement

from conftest import CORPUS, drawing
from sightword import Document, Index, SightwordError
from sightword.evaluation import evaluate, read_qrels, read_queries
from sightword_engine import wordnet
from sightword_engine.wordnet.compile import FILES

TINY_WORDNET = dict.fromkeys(FILES, "") | {
    "index.noun": "wug n 1 0 1 0 00000000\n",
    "data.noun": "00000000 05 n 01 wug 0 000 | a small bird\n",
}


@pytest.fixture
def site():
    """A local server that gives every request its `status` and `body`."""

    class Handler(BaseHTTPRequestHandler):
        def answer(self):
            self.send_response(server.status)
            self.end_headers()
            self.wfile.write(server.body)

        do_GET = do_HEAD = do_CONNECT = answer  # noqa: N815

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.status, server.body, server.url = 200, b"", f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


@pytest.fixture
def prepare(tmp_path, monkeypatch, site):
    """On a machine that has no WordNet, a proxy, and umask 002."""
    monkeypatch.setattr("nltk.data.path", [])
    monkeypatch.setattr("sightword_engine.wordnet.compile.DEBIAN_FOLDER", tmp_path)
    monkeypatch.setenv("SIGHTWORD_CACHE", str(tmp_path / "cache #1"))
    for name, value in {"http_proxy": site.url, "https_proxy": site.url, "no_proxy": ""}.items():
        monkeypatch.setenv(name, value)
    mask = os.umask(0o002)
    yield Index(tmp_path / "index", encoder="classic").prepare
    os.umask(mask)


def test_wordnet_comes_through_a_proxy_and_leaves_no_file_open(prepare, site, monkeypatch):
    def delete_as_windows_does(folder, **options):
        assert not [file for file in psutil.Process().open_files() if file.path.startswith(folder)]
        delete(folder, **options)

    delete, content = shutil.rmtree, io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        for name, text in TINY_WORDNET.items():
            archive.writestr(f"wordnet/{name}", text)
    site.body = content.getvalue()
    monkeypatch.setattr("sightword_engine.wordnet.compile.URL", "http://wordnet.invalid/")  # the proxy has no TLS
    monkeypatch.setattr(shutil, "rmtree", delete_as_windows_does)
    monkeypatch.setattr(Path, "as_uri", lambda path: f"file://nas{path}")  # as on a share
    prepare()
    assert wordnet.compiled().synset("wug.n.01").gloss == "a small bird"


def test_a_failed_download_of_wordnet_gives_its_cause(prepare, site, caplog):
    site.status = 407
    prepare()
    assert "407 Proxy Authentication Required" in caplog.text


@pytest.mark.parametrize(
    ("status", "said"),
    [(None, "HF_HUB_OFFLINE"), (401, "401.*private"), (403, "403, access is refused"), (404, "404, there is no such")],
)
def test_a_refusal_of_the_hub_is_not_blamed_on_the_connection(site, tmp_path, monkeypatch, status, said):
    site.status, template = status, site.url + "/{repo_id}/resolve/{revision}/{filename}"
    settings = {"HF_HUB_OFFLINE": not status, "HF_HUB_CACHE": str(tmp_path), "HUGGINGFACE_CO_URL_TEMPLATE": template}
    for name, value in settings.items():
        monkeypatch.setattr(f"huggingface_hub.constants.{name}", value)
    with pytest.raises(SightwordError, match=said) as raised:
        Index(tmp_path / "index", encoder="owner/model").prepare()
    assert "connection" not in str(raised.value)


@pytest.mark.parametrize(("system", "threads"), [("Darwin", {1}), ("Linux", set())])
def test_beside_torch_on_macos_faiss_starts_no_threads(index, monkeypatch, system, threads):
    asked = set()
    monkeypatch.setitem(sys.modules, "torch", None)
    monkeypatch.setattr("platform.system", lambda: system)
    monkeypatch.setattr(faiss, "omp_set_num_threads", asked.add)
    index.add(Document(name, drawing(name), tags=["toy"]) for name in ("11", "12", "13"))
    assert asked == threads


@pytest.mark.parametrize(
    ("system", "machine", "wanted"),
    [("linux", "aarch64", False), ("linux", "x86_64", True), ("darwin", "arm64", True), ("win32", "AMD64", True)],
)
def test_the_core_takes_ir_measures_only_where_it_has_wheels(system, machine, wanted):
    core = tomllib.loads((CORPUS.parent / "pyproject.toml").read_text())["project"]["dependencies"]
    (requirement,) = (one for one in map(Requirement, core) if one.name == "ir-measures")
    assert requirement.marker.evaluate({"sys_platform": system, "platform_machine": machine}) == wanted


def test_the_usual_measures_need_no_ir_measures(sample, monkeypatch):
    names = ["NDCG@10", "nDCG", "MAP", "AP(rel=2)@5", "MRR@3", "RPrec", "Precision(rel=1)@5", "Recall@9", "Success@1"]
    spelled = ["nDCG@10", "nDCG", "AP", "AP(rel=2)@5", "RR@3", "Rprec", "P@5", "R@9", "Success@1"]
    judged = dict([*read_queries(CORPUS / "queries.jsonl").items()][:1]), read_qrels(CORPUS / "qrels.txt")
    monkeypatch.setitem(sys.modules, "ir_measures", None)
    assert list(evaluate(sample, *judged, names)) == spelled
    with pytest.raises(SightwordError, match=r"'Bpref' without ir_measures.*\[measures\]"):
        evaluate(sample, *judged, ["Bpref"])


def test_other_measures_take_settings_on_python_3_14(sample, monkeypatch):
    monkeypatch.delitem(vars(ast), "Num", raising=False)
    monkeypatch.delitem(vars(ast), "__getattr__", raising=False)  # by which 3.12 and 3.13 still offer it
    names = ["Judged@2", "P(judged_only=True)@1"]
    assert evaluate(sample, {"1": "a cat"}, {"1": {"cat": 1}}, names, top=100)[names[1]] == 1


def test_whoosh_compiles_in_silence_inside_a_host_program():
    program = (
        "import sightword, importlib.util, pathlib\n"
        "source = pathlib.Path(importlib.util.find_spec('whoosh').origin).with_name('analysis') / 'filters.py'\n"
        "for name in (source, 'own.py'): compile(source.read_text(), name, 'exec')"
    )
    warned = subprocess.run([sys.executable, "-Wdefault", "-c", program], capture_output=True, text=True).stderr
    assert ("own.py" in warned, "filters.py" in warned) == (True, False)
