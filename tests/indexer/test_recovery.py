"""Whatever was restored, copied or cut short."""

import shutil
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path, PureWindowsPath

import pytest

from conftest import drawing, execute, fill, ids, names, sightword
from sightword import Document, Index, SightwordError
from sightword_engine.store.database import connect, uri
from sightword_indexer.train import refit_policy


@pytest.fixture
def quick(tmp_path):
    index = Index(tmp_path / "quick", encoder="classic")
    index.add(Document("first", text="oak"))
    return index


def test_a_restored_catalog_never_answers_with_what_it_does_not_hold(quick, tmp_path):
    quick.sync(folder := fill(tmp_path / "files", {"keep.txt": "elm"}))
    saved = shutil.copy(quick.path / "catalog.sqlite", tmp_path)
    quick.sync(fill(folder, {"a.txt": "ash"}))
    shutil.copy(saved, quick.path)
    (folder / "a.txt").unlink()
    quick.sync(fill(folder, {"b.txt": "yew"}))
    assert (names(quick.search("ash yew", only="lexical")), quick.check()) == (["b.txt"], [])


@pytest.mark.parametrize("name", ["catalog.sqlite", "derived"])
def test_check_finds_files_of_another_moment(quick, tmp_path, name):
    saved = shutil.copytree(quick.path, tmp_path / "saved")
    quick.add(Document("second", text="oak"))
    shutil.copytree(
        saved, quick.path, dirs_exist_ok=True, ignore=lambda at, own: set(own) - {name} if at == str(saved) else ()
    )
    assert (quick.check(), quick.check()) == (["The search files did not agree with the catalog"], [])
    assert len(quick.search("oak")) == len(quick)


def test_check_finds_a_row_that_changed_behind_its_back(quick):
    execute(quick.path / "catalog.sqlite", """UPDATE documents SET body = CAST('{"text": "elm"}' AS BLOB)""")
    assert (bool(quick.check()), ids(quick.search("elm", only="lexical"))) == (True, ["first"])


@pytest.mark.parametrize("pages", [1, 2, 4, 5, 30, None], ids=lambda pages: f"{pages} pages old")
def test_check_mends_a_catalog_that_was_copied_in_the_middle_of_a_write(quick, pages):
    path, text = quick.path / "catalog.sqlite", "oak " * 200
    quick.add(Document(f"old {n}", text=text) for n in range(100))
    quick.tag("first", "Wug")
    before = path.read_bytes()
    quick.add(Document(f"new {n}", text=text) for n in range(100))
    after, cut = path.read_bytes(), 4096 * (pages or 0)
    path.write_bytes(before[:cut] + after[cut:] if pages else after[: len(before)])
    quick.check()
    quick.add(Document("more", text="oak"))
    assert (quick.check(), quick.taught()) == ([], {"Wug": ["first"]})
    assert len(quick.search("oak", top=999)) == len(quick) > 100


def test_an_upload_is_encoded_again_from_its_copy(quick):
    quick.add([Document(name, drawing(name).read_bytes()) for name in ("14", "15")], keep_copies=True)
    (quick.path / "encodings.sqlite").write_text("rubbish" * 99)
    assert len(quick.check()) == 2
    quick.learn()
    assert quick.search(image=drawing("15"), include_examples=True)[0].id == "15"
    assert len(execute(quick.path / "previews.sqlite", "SELECT * FROM previews")) == 2


@pytest.mark.parametrize(
    "damage",
    [
        Path.unlink,
        lambda path: path.write_text("rubbish" * 99),
        lambda path: execute(path, "UPDATE previews SET jpeg = x'00'"),
    ],
)
def test_check_names_an_upload_that_has_lost_its_copy(quick, damage):
    upload = Document("boat", drawing("14").read_bytes())
    quick.add(upload, keep_copies=True)
    damage(quick.path / "previews.sqlite")
    assert "'boat' has lost the copy of its picture" in quick.check()[-1]
    quick.add(upload, keep_copies=True)
    assert quick.check() == []


def test_a_backup_of_a_live_index_is_whole(quick, tmp_path):
    def write():
        number = 0
        while not done.is_set():
            quick.add(Document(f"{number}{side}", text="oak") for side in "ab")
            number += 1

    done = threading.Event()
    with ThreadPoolExecutor() as pool:
        writing = pool.submit(write)
        try:
            for number in range(5):
                quick.backup(tmp_path / str(number))
        finally:
            done.set()
    writing.result()
    for copy in (Index(tmp_path / str(number)) for number in range(5)):
        assert (copy.check(), len(copy) % 2, len(copy.search("oak", top=999))) == ([], 1, len(copy))
        assert copy.path.stat().st_mode & 0o077 == 0


def test_the_command_backs_up_everything_and_replaces_nothing(quick, tmp_path):
    quick.add(Document("boat", drawing("14").read_bytes()), keep_copies=True)
    quick.tag("boat", "Wug")
    sightword("backup", target := tmp_path / "disk/backup", "--index", quick.path)
    for place, said in (target, "exists already"), (quick.path / "in", "within the index"):
        with pytest.raises(SightwordError, match=said):
            quick.backup(place)
    shutil.rmtree(quick.path)
    shutil.copytree(target, quick.path)
    assert (quick.check(), ids(quick.search("Wug", top=1)), quick.taught()) == ([], ["boat"], {"Wug": ["boat"]})


def test_a_forgotten_name_is_out_of_use_before_the_next_fit(index, monkeypatch):
    index.add(Document(name, drawing(name), tags=["sea"] * (name == "14")) for name in ("01", "02", "03", "14"))
    index.tag(["01", "02"], "Wug")
    monkeypatch.setattr(refit_policy, "QUICK_REFIT", 0)  # as in a large index
    monkeypatch.setattr(refit_policy, "REFIT_SHARE", 1)
    index.untag(None, "Wug")
    later = Index(index.path)
    assert ([entry.word for entry in later.dictionary()], later.search("Wug", only="learned")) == (["sea"], [])
    assert "Wug" not in [word.word for word in later.annotate(drawing("01"))]


def test_a_refit_replaces_no_file_that_a_reader_may_have_mapped(quick, monkeypatch):
    def as_on_windows(self, target, replace=Path.replace):
        if target.suffix == ".safetensors" and target.exists():
            raise PermissionError(13, "Access is denied")
        return replace(self, target)

    monkeypatch.setattr(Path, "replace", as_on_windows)
    for _ in range(2):
        quick.learn()
    assert ids(quick.search("oak")) == ["first"]


def test_a_windows_share_gives_a_uri_that_sqlite_takes(tmp_path, monkeypatch):
    """Elsewhere, a path may start with two slashes too."""
    share = PureWindowsPath(f"/{tmp_path}/my index.sqlite")
    assert share.drive
    monkeypatch.setattr("sightword_engine.store.database.uri", lambda _, query: uri(share, query))
    connect(tmp_path / "my index.sqlite", "CREATE TABLE t (c)").close()
    assert execute(tmp_path / "my index.sqlite", "SELECT * FROM t") == []
