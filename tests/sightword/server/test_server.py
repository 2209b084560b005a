import base64
import errno
import http.client
import io
import json
import os
import socket
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from urllib.parse import quote

import httpx
import pytest
import schemathesis
from hypothesis import Phase, given, settings
from PIL import ExifTags, Image
from starlette.testclient import TestClient

from conftest import drawing, fill, ids, serving
from sightword import Document, Index, Query, Range, SightwordError
from sightword.cli import serving as command
from sightword.render.sheet import contact_sheet
from sightword.server import create_app, limits
from sightword.server.guard import is_write
from sightword_engine.store import previews

ODD_ID = "../a/b?c=%2F&\0\n\udcff\ud800<i>"


def found(reply):
    assert reply.status_code == 200, reply.text
    return [hit["id"] for hit in reply.json()["hits"]]


def encoded(name):
    return base64.b64encode(drawing(name).read_bytes()).decode()


def eventually(holds):
    deadline = time.monotonic() + 60
    while not holds():
        assert time.monotonic() < deadline
        time.sleep(0.05)


@pytest.mark.parametrize("text", ["bat", "a cup of coffee", 'Zibble -"the beach"', ""])
def test_get_gives_the_hits_of_the_python_interface(server, text):
    hits = server.reader.get("/api/search", params={"q": text, "top": 7}).json()["hits"]
    assert [(hit["id"], hit["score"]) for hit in hits] == [(h.id, h.score) for h in server.index.search(text, top=7)]


def test_get_takes_the_options_of_the_page(server):
    def search(query):
        return server.reader.get(f"/api/search?{query}")

    assert found(search('q="rocket" medium:photo&syntax=1&cutoff=1&fold=1')) == ["rocket"]
    assert found(search("q=rocket&where=medium=article&top=1")) == ["reaching-orbit"]
    assert search("q=a giraffe&cutoff=1").json()["matches_well"] is False
    assert search("q=expresso&suggest=1").json()["suggestion"] == "espresso"
    assert list(search("q=cat&brief=1").json()["hits"][0]) == ["id", "score"]
    assert search("q=espresso&explain=1&top=1").json()["hits"][0]["explanation"]["words"] == ["espresso"]


def test_post_takes_pictures_in_json_and_in_forms(server):
    options = {"top": 5, "unlike": ["snowman"], "avoid": ["a cave"]}
    where, plus = {"medium": ["drawing", Range(min="p")]}, Query(None, drawing("12"), 2)
    expected = ids(server.index.search("night", drawing("01"), where=where, plus=plus, **options))
    objects = {"where": {"medium": ["drawing", {"min": "p"}]}, "plus": {"image": encoded("12"), "weight": 2}}
    body = {"q": "night", "image": encoded("01"), **objects, **options}
    assert found(server.reader.post("/api/search", json=body)) == expected
    form = {"q": "night", **options} | {name: json.dumps(value) for name, value in objects.items()}
    assert found(server.reader.post("/api/search", data=form, files={"image": drawing("01").read_bytes()})) == expected
    assert server.reader.post("/api/explain", json=body | {"id": expected[0]}).json()["region"]


def test_words_senses_and_status(server):
    get, post = server.reader.get, server.reader.post
    annotation = post("/api/annotate", json={"id": "toy-beach", "regions": True}).json()
    assert annotation["words"][0]["word"] == "Zibble"
    assert max(map(max, annotation["patch_map"])) == len(annotation["regions"]) - 1
    assert post("/api/senses", json={"word": "bat", "image": encoded("02")}).json()["senses"][0]["name"] == "bat.n.01"
    assert "Zibble" in [entry["word"] for entry in get("/api/dictionary").json()["words"]]
    example = get("/api/dictionary/look?word=zibble").json()["terms"][0]["examples"][0]
    assert get(example["thumbnail"]).headers["content-type"] == "image/jpeg"
    assert get("/api/fields").json()["fields"]["medium"] == ["drawing", "photo", "article"]
    assert get("/api/status").json()["documents"] == len(server.index)


def test_a_document_with_an_odd_id_is_added_changed_and_removed(server):
    url = f"/api/documents?id={quote(ODD_ID, errors='surrogatepass')}"
    document = {"id": ODD_ID, "text": "a quokka \ud800", "image": encoded("14"), "fields": {"year": 2021}}
    assert server.writer.post("/api/documents", content=json.dumps(document)).json() == {"documents": 1}
    assert found(server.reader.get("/api/search?q=quokka&top=1")) == [ODD_ID]
    server.writer.post("/api/tags", content=json.dumps({"name": "Skiff", "ids": ODD_ID}))
    changed = server.writer.patch(url, json={"title": "Regatta"}).json()
    assert (changed["tags"], server.reader.get("/api/tags").json()) == (["Skiff"], {"tags": {"Skiff": [ODD_ID]}})
    assert (changed["title"], changed["text"]) == ("Regatta", document["text"])
    assert server.reader.get(changed["thumbnails"][0]).headers["content-type"] == "image/jpeg"
    assert server.writer.delete(url).json() == {"documents": 1}
    assert server.reader.get(url).status_code == server.reader.get(changed["thumbnails"][0]).status_code == 404


def test_a_document_of_a_source_is_changed_only_there(server):
    reply = server.writer.patch("/api/documents?id=cat", json={"title": "Tom"})
    assert (reply.status_code, "corpus.jsonl. Change it there" in reply.json()["error"]) == (409, True)


def test_an_upload_is_kept_small_without_metadata_and_only_while_it_is_indexed(tmp_path):
    photo, stored = io.BytesIO(), tmp_path / previews.FILE
    Image.new("RGB", (2048, 64), "red").save(photo, "JPEG", comment="Secret")
    index = Index(tmp_path, encoder="classic")
    with TestClient(create_app(index, "t"), "http://localhost", headers={"authorization": "Bearer t"}) as client:
        for id in "ab":
            client.post("/api/documents", data={"id": id}, files={"image": photo.getvalue()})
        index.add(Document("from memory", Image.new("RGB", (64, 64), "blue")))
        assert client.get("/api/documents?id=from memory").json()["thumbnails"] == [None]
        index.remove("a")
        index.close()
        assert Image.open(io.BytesIO(client.get("/api/thumbnail?id=b&size=2048").content)).size == (1024, 32)
    assert (b"JFIF" in stored.read_bytes(), b"Secret" in stored.read_bytes()) == (True, False)
    index.remove("b")
    index.close()
    assert b"JFIF" not in stored.read_bytes()


def test_a_taught_name_is_learned_once_writes_have_paused(tmp_path, monkeypatch):
    index = Index(tmp_path, encoder="classic")
    index.add(Document(str(number), drawing(f"{number:02}")) for number in range(1, 13))
    monkeypatch.setattr("sightword_indexer.train.refit_policy.QUICK_REFIT", 0)  # as in a large index
    monkeypatch.setattr("sightword.server.backend.IDLE_SECONDS", 0.2)
    with TestClient(create_app(index, "t"), "http://localhost", headers={"authorization": "Bearer t"}) as client:
        client.post("/api/tags", json={"name": "Wug", "ids": "1"})
        assert index.dictionary() == []
        eventually(lambda: [entry.word for entry in index.dictionary()] == ["Wug"])


def test_learning_that_was_left_pending_is_taken_up_at_the_next_start(tmp_path, monkeypatch):
    index = Index(tmp_path, encoder="classic")
    index.add(Document(str(number), drawing(f"{number:02}")) for number in range(1, 13))
    monkeypatch.setattr("sightword_indexer.train.refit_policy.QUICK_REFIT", 0)  # as in a large index
    index.tag("1", "Wug")  # and the program ends without closing it
    later = Index(tmp_path)
    assert later.dictionary() == []
    with TestClient(create_app(later, "t"), "http://localhost"):
        eventually(lambda: [entry.word for entry in later.dictionary()] == ["Wug"])


def test_searches_see_whole_snapshots_of_another_writer(server):
    def versions():
        hits = server.reader.get("/api/search?where=pair=yes").json()["hits"]
        return tuple(hit["fields"]["version"] for hit in hits)

    def search():
        seen = {versions()}
        while not done.wait(0.02):
            seen.add(versions())
        return seen | {versions()}

    done = threading.Event()
    with ThreadPoolExecutor() as pool:
        clients = [pool.submit(search) for _ in range(3)]
        try:
            for version in (1, 2):
                server.index.add(Document(id, fields={"pair": "yes", "version": version}) for id in "ab")
        finally:
            done.set()
    server.index.remove(["a", "b"])
    assert all({(2, 2)} <= client.result() <= {(), (1, 1), (2, 2)} for client in clients)


def test_thumbnails_show_only_what_was_indexed_and_no_metadata(server, tmp_path):
    photo, exif = tmp_path / "photo.jpg", Image.Exif()
    exif[ExifTags.Base.Make], exif.get_ifd(ExifTags.IFD.GPSInfo)[ExifTags.GPS.GPSMapDatum] = "Secret", "Secret"
    Image.open(drawing("14")).convert("RGB").save(photo, exif=exif, comment="Secret")
    server.index.add(Document(ODD_ID, photo, fields={"own": 1}))
    (hit,) = server.reader.get("/api/search?where=own=1").json()["hits"]
    small = server.reader.get(f"{hit['thumbnail']}&size=64")
    assert max(Image.open(io.BytesIO(small.content)).size) == 64
    exported = contact_sheet(server.index.search(where={"own": 1}), [None], "").split("base64,")[1].split('"')[0]
    assert photo.read_bytes().count(b"Secret") == 3
    assert b"Secret" not in small.content + base64.b64decode(exported)
    assert "immutable" in small.headers["cache-control"]
    assert server.reader.get(small.url, headers={"if-none-match": small.headers["etag"]}).status_code == 304

    photo.unlink()
    photo.symlink_to(drawing("15"))
    assert "has changed" in server.reader.get(hit["thumbnail"]).json()["error"]
    changed = server.writer.patch(hit["thumbnail"].replace("thumbnail", "documents"), json={"fields": {"n": 2}}).json()
    assert (changed["fields"], changed["thumbnails"]) == ({"own": 1, "n": 2}, [hit["thumbnail"]])
    server.index.remove(ODD_ID)
    assert server.reader.get(small.url).status_code == 404


def test_no_request_names_a_file(server, tmp_path):
    path = str(drawing("01"))
    (tmp_path / "link").symlink_to(drawing("01").parent)
    for picture in (path, f"file://{path}", f"{server.url}/page/icon.svg", "README"):
        for route, more in {"search": {}, "annotate": {}, "senses": {"word": "bat"}, "documents": {"id": "x"}}.items():
            assert server.writer.post(f"/api/{route}", json={"image": picture} | more).status_code in (400, 422)
    for route in ("thumbnail?id=", "documents?id=", "search?like=", "search?unlike="):
        assert server.reader.get(f"/api/{route}{path}").status_code == 404
    for query in (f"folder={tmp_path}/link", f"syntax=1&q=folder:{tmp_path}/link", "folder=~%00"):
        assert found(server.reader.get(f"/api/search?{query}")) == []
    assert server.index.search(folder=tmp_path / "link")
    assert found(server.reader.get("/api/search", params={"folder": str(Path(path).parent)}))
    assert server.reader.get("/page/%2e%2e/app.py").status_code == 404


@pytest.mark.parametrize(
    ("route", "headers", "status"),
    [
        ("GET /api/status", {"host": "photos.example"}, 403),
        ("GET /", {"host": "localhost.example"}, 403),
        ("GET /api/status", {"host": "[::1]:80"}, 401),
        ("GET /api/search?q=cat", {}, 401),
        ("POST /api/search", {}, 401),
        ("GET /api/thumbnail?id=cat", {}, 401),
        ("GET /api/health", {}, 200),
        ("GET /api/status", {"origin": "http://localhost:1"}, 403),
        ("GET /api/status", {"origin": "null"}, 403),
        ("GET /api/thumbnail?id=cat", {"sec-fetch-site": "cross-site"}, 403),
        ("POST /api/documents", {}, 401),
        ("PATCH /api/documents?id=cat", {}, 401),
        ("DELETE /api/documents?id=cat", {"authorization": "Bearer wrong"}, 401),
        ("POST /api/tags", {}, 401),
        ("POST /api/learn", {}, 401),
    ],
)
def test_who_may_ask(server, route, headers, status):
    reply = server.stranger.request(*route.split(), headers=headers)
    assert reply.status_code == status
    assert reply.headers["x-content-type-options"] == "nosniff"
    assert "default-src 'none'" in reply.headers["content-security-policy"]


def test_beyond_loopback_any_name_is_answered_and_only_the_token_admits(tmp_path):
    with serving("--host", "0.0.0.0", "--token", "s3cret", "--index", tmp_path / "none") as link:
        assert link.endswith("/#token=s3cret")
        url = f"http://127.0.0.1:{httpx.URL(link).port}"
        with httpx.Client(base_url=url, headers={"host": "photos.example"}, trust_env=False) as client:
            assert client.get("/api/access", headers={"authorization": "Bearer s3cret"}).json() == {"write": True}
            assert not client.cookies
            assert [client.get(path).status_code for path in ("/", "/api/health", "/api/status")] == [200, 200, 401]
    assert not (tmp_path / "none").exists()


def test_reading_is_open_only_by_choice_and_only_on_loopback(sample):
    assert TestClient(create_app(sample, "t"), "http://localhost").get("/api/status").status_code == 401
    client = TestClient(create_app(sample, "t", anyone_reads=True), "http://localhost")
    assert (client.get("/api/status").status_code, client.post("/api/learn").status_code) == (200, 401)
    assert client.get("/api/status", headers={"host": "photos.example"}).status_code == 403
    for options in ({"private": True}, {"host": "0.0.0.0"}):
        with pytest.raises(SightwordError, match="only for loopback"):
            command.serve(port=0, token="t", anyone_reads=True, folder=sample.path, **options)


@pytest.fixture
def token_of(monkeypatch, capsys):
    """The token in the link of a server that ends at once."""
    for setting in ("uvicorn.Server.run", "sys.setswitchinterval", "gc.freeze"):
        monkeypatch.setattr(setting, lambda *_: None)

    def start(folder):
        command.serve(port=0, folder=folder)
        link, notes = capsys.readouterr()
        return link.strip().split("#token=")[1], notes

    return start


def test_the_token_is_kept_for_its_owner_even_before_there_is_an_index(tmp_path, token_of):
    file = tmp_path / "new/token"
    first, _ = token_of(file.parent)
    assert (file.read_text().strip(), file.stat().st_mode & 0o777) == (first, 0o600)
    Index(file.parent, encoder="classic").add(Document("a", text="oak"))
    assert token_of(file.parent)[0] == first
    file.unlink()
    second, _ = token_of(file.parent)
    file.chmod(0o644)
    assert len({first, second, token_of(file.parent)[0]}) == 3
    assert file.stat().st_mode & 0o777 == 0o600


def test_an_index_on_a_read_only_disk_is_served(tmp_path, token_of, monkeypatch):
    def read_only(path, flags, *rest, **options):
        if flags & os.O_CREAT and Path(path).parent == tmp_path:
            raise OSError(errno.EROFS, "Read-only file system")
        return opening(path, flags, *rest, **options)

    opening = os.open
    Index(tmp_path, encoder="classic").add(Document("a", text="oak"))
    monkeypatch.setattr(os, "open", read_only)
    token, notes = token_of(tmp_path)
    assert len(token) > 30
    assert "Read-only file system. For a link that lasts, set SIGHTWORD_TOKEN" in notes


@pytest.mark.parametrize(
    ("query", "status", "said"),
    [
        ("q=a&top=1001", 422, "top: Input should be less than or equal to 1000"),
        (f"q={'a' * (limits.QUERY_CHARACTERS + 1)}", 422, "10,000 characters"),
        (f"q={'a' * limits.URL_BYTES}", 414, "32 KB"),
        ("q=a&cutof=1", 422, "cutof"),
        ("q=a&only=smell", 400, "There is no signal 'smell'"),
        ("where=year", 400, "year=2021"),
        ("", 400, "nothing to search for"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_bad_input_is_named(server, query, status, said):
    reply = server.reader.get(f"/api/search?{query}")
    assert (reply.status_code, said in reply.json()["error"]) == (status, True), reply.text


def test_a_large_body_is_refused_before_it_ends(server):
    megabyte = b"100000\r\n" + b" " * (1 << 20) + b"\r\n"
    for header, start in (
        (("content-length", limits.BODY_BYTES + 1), b""),
        (("transfer-encoding", "chunked"), megabyte * (limits.BODY_BYTES >> 20) + b"1\r\n \r\n"),
    ):
        connection = http.client.HTTPConnection(server.url.removeprefix("http://"), timeout=30)
        connection.putrequest("POST", "/api/search")
        connection.putheader("authorization", f"Bearer {server.token}")
        connection.putheader(*header)
        connection.endheaders(start)
        reply = connection.getresponse()
        assert (reply.status, b"32 MB" in reply.read()) == (413, True)
        connection.close()
    assert server.reader.post("/api/search", content="[" * 100_000).status_code == 400


def test_endless_headers_are_cut_off(server):
    with socket.create_connection(("127.0.0.1", httpx.URL(server.url).port), timeout=30) as connection:
        connection.sendall(b"GET / HTTP/1.1\r\nname: ".ljust(limits.HEADER_BYTES + 1, b"a"))
        assert connection.recv(100).startswith(b"HTTP/1.1 400")


def test_generated_requests_get_the_documented_replies(server):
    """The writes are left out: each would refit the index."""
    reference = schemathesis.openapi.from_dict(server.reader.get("/openapi.json").json())
    operations = [result.ok() for result in reference.get_all_operations()]
    assert [one.path for one in operations if "security" not in one.definition.raw] == ["/api/health"]
    reads = [one for one in operations if not is_write(one.method.upper(), one.path)]
    assert len(reads) > 10
    for operation in reads:

        @given(operation.as_strategy())
        @settings(max_examples=5, phases=[Phase.generate])
        def check(case):
            checks = schemathesis.checks.not_a_server_error, schemathesis.checks.response_schema_conformance
            case.call_and_validate(
                base_url=server.url, headers={"authorization": f"Bearer {server.token}"}, checks=checks
            )

        check()


def test_watching_follows_a_folder(tmp_path):
    folder = fill(tmp_path / "notes", {"a.txt": "oak", "b.txt": "elm"})
    index = Index(folder / "index", encoder="classic")
    index.sync(folder)
    fill(folder, {"c.txt": "ash"})

    def texts():
        return {hit["passage"] for hit in client.get("/api/search?kind=text").json()["hits"]}

    with TestClient(create_app(index, "token", anyone_reads=True, watch=True), "http://localhost") as client:
        eventually(lambda: texts() == {"oak", "elm", "ash"})
        (folder / "a.txt").unlink()
        fill(folder, {"deeper/d.txt": "yew"})
        eventually(lambda: texts() == {"elm", "ash", "yew"})


def test_what_keeps_the_server_from_starting(tmp_path, monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as taken, pytest.raises(SightwordError, match="another --port"):
        command.serve(port=taken.getsockname()[1], folder=tmp_path)
    with pytest.raises(SightwordError, match="token must be ASCII"):
        command.serve(port=0, token="two words", folder=tmp_path)
    monkeypatch.setitem(sys.modules, "fastapi", None)
    with pytest.raises(SightwordError, match="serve extra"):
        command.serve(folder=tmp_path)


def test_the_command_line_starts_without_the_server():
    program = "import sys, sightword.cli; sys.exit('fastapi' in sys.modules or 'uvicorn' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", program]).returncode == 0
