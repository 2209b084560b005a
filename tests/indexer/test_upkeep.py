import os
import shutil
import signal
import subprocess
import sys
import time

import pytest

from conftest import drawing, execute, fill, ids, json_lines, names, sightword, write_rows
from sightword import Document, Index, SightwordError
from sightword_engine.io.pictures import PictureData
from sightword_engine.store.lock import write_lock


@pytest.fixture
def folder(tmp_path):
    return fill(
        tmp_path / "Harbour", {"a.png": drawing("14"), "a.txt": "Quillby", "sub/b.png": drawing("15"), "c.txt": "Soup"}
    )


def test_a_moved_source_is_neither_encoded_again_nor_doubled(index, folder, encoded):
    index.sync(folder)
    index.remove(str(folder / "c.txt"))
    moved = folder.rename(folder.with_name("Vantorp"))
    assert index.sync(moved).added == 0
    assert index.status().sources == {str(moved): 2}
    assert (index.search("Quillby")[0].id, encoded) == (str(moved / "a.png"), [])
    assert (len(index.search("Vantorp", only="lexical")), index.search("Harbour", only="lexical")) == (2, [])


def test_a_copied_index_can_be_pointed_at_a_copied_source(index, folder, tmp_path):
    index.sync(write_rows(folder / "m.jsonl", [{"id": "boat", "image": "a.png"}]))
    copy, there = Index(shutil.copytree(index.path, tmp_path / "copy")), shutil.copytree(folder, tmp_path / "there")
    sightword("move", folder / "m.jsonl", there / "m.jsonl", "--index", copy.path)
    assert copy.search("a sailing boat")[0].document.image == str(there / "a.png")
    assert index.get("boat").image == str(folder / "a.png")
    assert (copy.remove_source(there / "m.jsonl"), len(copy)) == (1, 0)
    with pytest.raises(SightwordError, match="not a source"):
        copy.move_source(folder, there)


def test_exclusions_are_globs_and_are_remembered(index, folder):
    fill(
        folder, {"sub/deep/d.png": drawing("01"), "deep/e.TXT": "x", "A/1.png": drawing("02"), "B/1.PNG": drawing("03")}
    )
    index.sync(folder, exclude=["sub/deep", "*.txt", "/b/"])
    index.sync(folder)
    assert sorted(names(index.search("x"))) == ["1.png", "a.png", "b.png"]
    assert index.sync(folder, exclude=[]).added == 4


def test_a_file_that_vanishes_during_a_run_costs_only_itself(index, folder, monkeypatch):
    read = PictureData.__init__

    def vanish(self, image):
        if str(image).endswith("b.png"):
            os.unlink(image)
        read(self, image)

    monkeypatch.setattr(PictureData, "__init__", vanish)
    report = index.sync(folder)
    assert (report.added, ["No such file" in problem.cause for problem in report.skipped]) == (2, [True])


def flip_a_byte(path, at):
    data = bytearray(path.read_bytes())
    data[at] ^= 0xFF
    path.write_bytes(data)


@pytest.mark.parametrize(
    "damage",
    [
        lambda index: flip_a_byte(next(index.glob("derived/segment*")), -50),
        lambda index: next(index.glob("derived/models*")).unlink(),
        lambda index: (index / "derived/current.json").write_text("{"),
        lambda index: (index / "encodings.sqlite").unlink(),
        lambda index: flip_a_byte(index / "encodings.sqlite", 3),
        lambda index: execute(index / "encodings.sqlite", "DELETE FROM encodings WHERE rowid = 1"),
    ],
)
def test_check_finds_damage_and_mends_it(folder, tmp_path, damage):
    index = Index(tmp_path / "index", encoder="classic")
    index.sync(folder)
    before = index.search("Quillby", drawing("15"))
    assert index.check() == []
    index.close()
    damage(index.path)
    assert index.check() != []
    assert (index.search("Quillby", drawing("15")), index.check()) == (before, [])


def test_a_lost_catalog_costs_no_encoding(index, folder, encoded):
    index.sync(fill(folder, {"new.png": drawing("query-toy")}))
    (index.path / "catalog.sqlite").unlink()
    assert (Index(index.path).sync(folder).added, len(encoded)) == (4, 1)


def test_after_learn_a_removed_document_leaves_no_text(index):
    secret = [
        Document(f"s{n}", drawing(name), "Xylquor", "xylquor here", ["xylquor"], {"f": "xylquor"})
        for n, name in enumerate(["09", "10"])
    ]
    index.add([*secret, Document("other", drawing("14"), text="boat")])
    index.remove(["s0", "s1"])
    index.learn()
    assert [path for path in index.path.rglob("*") if path.is_file() and b"ylquor" in path.read_bytes()] == []
    assert len(list((index.path / "derived").iterdir())) == 3


def test_a_second_writer_says_who_it_waits_for(index, folder):
    with write_lock(index.path, index.resources.reporter):
        command = [sys.executable, "-m", "sightword", "index", folder / "c.txt", "--index", index.path]
        second = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)
        assert f"process {os.getpid()}" in second.stderr.readline()
        assert len(index) == 0
    assert (second.communicate()[0], second.returncode, len(index)) == (None, 0, 1)


@pytest.mark.parametrize("stop", [signal.SIGKILL, signal.SIGINT])
def test_a_stopped_run_leaves_an_index_that_answers_and_resumes(tmp_path, stop):
    """benchmarks/kills.py does this 200 times, at random moments."""
    index = Index(tmp_path / "index", encoder="classic")
    index.add([Document("first", text="oak")])
    folder = fill(tmp_path / "files", {f"{n}.png": drawing("14").read_bytes() + bytes(n) for n in range(60)})
    script = "import signal; signal.signal(2, signal.default_int_handler); "  # a background job ignores Ctrl-C
    script += "from sightword_indexer import sync; sync.COMMIT_SECONDS = 0; from sightword.__main__ import main; main()"
    run = subprocess.Popen(
        [sys.executable, "-c", script, "index", folder, "--index", index.path], stderr=subprocess.PIPE
    )
    while len(index) < 3:
        time.sleep(0.005)
    run.send_signal(stop)
    assert b"Traceback" not in run.communicate()[1]
    assert run.returncode != 0
    kept = len(index) - 1
    assert ids(index.search("oak", only="lexical")) == ["first"]
    (report,) = json_lines(sightword("index", folder, "--json", "--index", index.path))
    assert (report["unchanged"], report["added"], index.status().searchable) == (kept, 60 - kept, 61)


@pytest.fixture
def quick(tmp_path):
    return Index(tmp_path / "quick", encoder="classic")


def test_an_unrelated_source_never_takes_over_an_unmounted_one(quick, tmp_path):
    quick.sync(fill(tmp_path / "drive", {"m.csv": "id,text\n1,oak\n2,elm"}) / "m.csv")
    (tmp_path / "drive").rename(tmp_path / "away")
    with pytest.raises(SightwordError, match="already belongs"):
        quick.sync(fill(tmp_path / "other", {"m.csv": "id,text\n1,car\n2,van"}) / "m.csv")
    assert (quick.sync(tmp_path / "away/m.csv").unchanged, quick.get("1").text) == (2, "oak")


def test_options_and_removals_follow_their_files(quick, folder):
    quick.sync(fill(folder, {"private/x.txt": "secret"}), exclude=str(folder / "private"))
    quick.remove(str(folder / "sub/b.png"))
    (folder / "sub").rename(folder / "renamed")
    quick.sync(folder.rename(folder.with_name("moved")))
    assert len(quick) == 2


def test_a_source_is_not_doubled_by_a_link_or_a_new_name(quick, folder, tmp_path):
    (tmp_path / "link").symlink_to(folder / "sub")
    for source in (folder / "sub", tmp_path / "link", folder / "c.txt"):
        quick.sync(source)
    quick.sync((folder / "c.txt").rename(folder / "d.txt"))
    assert (len(quick), names(quick.search("soup"))[0]) == (2, "d.txt")
    assert (quick.sync(folder).added, quick.status().sources) == (1, {str(folder): 3})


def test_an_empty_mount_point_or_a_swapped_drive_loses_nothing(quick, tmp_path):
    folder = fill(
        tmp_path / "files", {f"{place}/{n}.txt": f"{place} {n}" for place in ("nas", "own") for n in range(10)}
    )
    quick.sync(folder)
    shutil.rmtree(folder / "nas")
    (folder / "nas").mkdir()
    assert (quick.sync(folder).removed, len(quick)) == (0, 20)
    shutil.rmtree(folder)
    with pytest.raises(SightwordError, match="lost 20 of its 20"):
        quick.sync(fill(folder, {f"{n}.jpg": b"" for n in range(15)}))


def test_check_gives_up_no_picture_unasked(quick, folder):
    quick.sync(folder)
    (quick.path / "encodings.sqlite").unlink()
    shutil.rmtree(folder)
    with pytest.raises(SightwordError, match="check --force"):
        quick.check()
    assert quick.get(str(folder / "a.png")).image
    assert any("left without" in finding for finding in quick.check(force=True))


def test_an_empty_exclude_clears_the_list_from_any_working_folder(index, tmp_path, monkeypatch):
    folder = fill(tmp_path / "files", {"a.txt": "oak", "inner/b.txt": "elm"})
    index.sync(folder, exclude=["a.txt"])
    monkeypatch.chdir(folder / "inner")
    index.sync(folder, exclude=[""])
    assert len(index) == 2
