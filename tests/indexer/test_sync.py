import os
import shutil
from pathlib import Path

import pytest

from conftest import drawing, fill, ids, names, write_rows
from sightword import Document, Index, SightwordError
from sightword_indexer.sync import run


@pytest.fixture
def folder(tmp_path):
    files = {"a.png": drawing("14"), "a.txt": "Regatta at Quillby", "Oslo trip/b.PNG": drawing("15")}
    return fill(
        tmp_path / "files", files | {"MarekBirthday_02.png": drawing("03"), "note.txt": "Buy lentils", "x.xyz": ""}
    )


def test_a_folder_gives_pictures_captions_and_texts(index, folder):
    report = index.sync(folder)
    assert (report.added, report.ignored) == (4, {".xyz": 1})
    path, size = str(folder / "a.png"), {"width": 256, "height": 256}
    assert index.get(path) == Document(path, path, text="Regatta at Quillby", fields=size)
    assert index.status().kinds == {"picture": 2, "text": 1, "both": 1}


def test_a_name_is_found_in_a_caption_a_file_name_or_a_folder_name(index, folder):
    index.sync(folder)
    for name, file in (("Quillby", "a.png"), ("marek", "MarekBirthday_02.png"), ("oslo", "b.PNG")):
        assert names(index.search(name))[0] == file


def test_a_second_run_does_only_what_changed(index, folder, encoded):
    index.sync(folder)
    assert index.sync(folder).unchanged == 4
    (folder / "a.txt").write_text("Regatta at Vantorp")
    (folder / "note.txt").unlink()
    os.utime(folder / "MarekBirthday_02.png")
    fill(folder, {"new.png": drawing("query-toy")})
    report = index.sync(folder)
    assert (report.added, report.updated, report.removed, report.unchanged) == (1, 1, 1, 2)
    assert len(encoded) == 1
    assert names(index.search("Vantorp Quillby lentils", only="lexical")) == ["a.png"]
    assert index.search("Quillby", only="lexical") == []


def test_moved_and_copied_files_are_not_encoded_again(index, tmp_path, encoded):
    folder = fill(tmp_path / "files", {"one/a.png": drawing("query-toy"), "one/b.png": drawing("query-toy")})
    index.sync(folder)
    (folder / "one").rename(folder / "two")
    index.sync(folder)
    assert (len(encoded), len(index)) == (1, 2)


def test_bad_files_are_named_once_and_stop_nothing(index, folder):
    fill(folder, {"empty.jpg": b"", "page.jpg": "<html>", "binary.txt": b"\0\1\2\0\0\0\xff\0"})
    (folder / "dangling.jpg").symlink_to("nowhere")
    os.mkfifo(folder / "pipe.jpg")
    report = index.sync(folder)
    causes = {Path(problem.place).name: problem.cause for problem in report.skipped}
    assert causes.keys() == {"empty.jpg", "page.jpg", "binary.txt", "dangling.jpg", "pipe.jpg"}
    assert "empty" in causes["empty.jpg"]
    assert (report.added, index.sync(folder).skipped, len(index.status().skipped)) == (4, [], 5)
    fill(folder, {"empty.jpg": drawing("01")})
    (folder / "page.jpg").unlink()
    assert (index.sync(folder).added, len(index.status().skipped)) == (1, 3)


def test_odd_folders_and_names(index, tmp_path):
    folder = fill(tmp_path / "files", {"a/1.png": drawing("01"), os.fsdecode(b"caf\xe9.png"): drawing("14")})
    fill(folder, dict.fromkeys([".hidden/2.png", "._3.png", "@eaDir/4.png", "x.lrdata/5.png"], drawing("02")))
    (folder / "a/loop").symlink_to(folder)
    (folder / "linked").symlink_to(fill(tmp_path / "elsewhere", {"6.png": drawing("03")}))
    assert index.sync(folder).added == 3
    assert Path(index.search("a sailing boat")[0].id).exists()


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_captions_in_any_usual_encoding(index, tmp_path, encoding):
    folder = fill(tmp_path / "files", {"a.png": drawing("14"), "A.TXT": "Zoë in Köln\r\n".encode(encoding)})
    index.sync(folder)
    assert index.get(str(folder / "a.png")).text == "Zoë in Köln"


def test_one_file_is_a_source(index, folder):
    assert index.sync(folder / "a.png").added == 1
    assert index.search("Quillby")[0].id == str(folder / "a.png")


def test_an_emptied_folder_does_not_empty_the_index(index, folder):
    index.sync(folder)
    shutil.rmtree(folder)
    with pytest.raises(SightwordError, match="mounted"):
        index.sync(folder)
    folder.mkdir()
    with pytest.raises(SightwordError, match="--force"):
        index.sync(folder)
    assert len(index) == 4
    assert (index.sync(folder, force=True).removed, index.search("boat")) == (4, [])


def test_a_remove_outlasts_later_syncs_until_restored(index, folder):
    index.sync(folder)
    assert index.remove([str(folder / "a.png"), "unknown"]) == 1
    (folder / "a.txt").write_text("changed")
    index.sync(folder)
    assert "a.png" not in names(index.search("a sailing boat"))
    assert index.sync(folder, restore=True).added == 1


def test_sources_keep_to_their_own_documents(index, folder, tmp_path):
    index.sync(folder)
    index.add([Document("mine", text="added by hand")])
    manifest = write_rows(tmp_path / "m.jsonl", [{"id": "row", "text": "from a manifest"}])
    index.sync(manifest)
    index.sync(folder)
    assert len(index) == 6
    with pytest.raises(SightwordError, match=r"'row' of Index\.add already belongs to .*m\.jsonl"):
        index.add([Document("row", text="x")])
    with pytest.raises(SightwordError, match=r"'mine' of .*m\.jsonl already belongs to Index\.add"):
        index.sync(write_rows(manifest, [{"id": "mine", "text": "x"}]))
    assert index.get("row").text == "from a manifest"


def test_manifest_rows_as_people_write_them(index, tmp_path):
    fill(tmp_path, {"pics/regatta.png": drawing("14")})
    rows = [
        {"ID": 7, "Image": "pics\\regatta.png", "Tags": "sea; summer", "place": "Quillby"},
        {"image": "pics/regatta.png"},
    ]
    manifest = write_rows(tmp_path / "m.jsonl", rows)
    manifest.write_bytes(b"\xef\xbb\xbf" + manifest.read_bytes().replace(b"\n", b"\r\n\r\n"))
    index.sync(manifest)
    picture = str(tmp_path / "pics/regatta.png")
    assert index.get("7") == Document("7", picture, tags=["sea", "summer"], fields={"place": "Quillby"})
    assert index.get(picture).image == picture
    assert index.search("regatta Quillby 7 pics", only="lexical") == []


def test_a_bad_row_is_named_and_loses_nothing(index, tmp_path):
    manifest = write_rows(tmp_path / "m.jsonl", [{"id": "a", "text": "one"}, {"id": "b", "text": "two"}])
    index.sync(manifest)
    lines = ['{"id": "a", "text": "one"}', '{"id": "b", "text": "tw', "[1]", '{"id": "a", "text": "again"}']
    lines += ['{"id": "c", "text": {"x": 1}}', '{"caption": "x"}', "[" * 100_000]
    manifest.write_text("\n".join(lines))
    assert [problem.place.split()[-1] for problem in index.sync(manifest).skipped] == list("234567")
    assert (index.get("a").text, index.get("b").text, len(index)) == ("one", "two", 2)


def test_a_missing_picture_costs_only_itself(index, tmp_path):
    fill(tmp_path, {"a.png": drawing("14")})
    rows = [{"id": "a", "image": "a.png", "text": "one"}, {"id": "b", "image": "b.png", "text": "two"}]
    manifest = write_rows(tmp_path / "m.jsonl", rows)
    assert len(index.sync(manifest).skipped) == 1
    (tmp_path / "a.png").rename(tmp_path / "b.png")
    index.sync(manifest)
    assert index.status().kinds["both"] == 2


def test_a_long_run_publishes_as_it_goes(index, tmp_path, monkeypatch):
    monkeypatch.setattr(run, "PUBLISH_SECONDS", -1)
    searchable, commit = [], run.Sync._commit

    def commit_and_look(self, finished):
        searchable.append(ids(Index(index.path).search("first", only="lexical")))
        commit(self, finished)

    monkeypatch.setattr(run.Sync, "_commit", commit_and_look)
    index.sync(write_rows(tmp_path / "m.jsonl", [{"id": "a", "text": "first"}, {"id": "b", "text": "second"}]))
    assert searchable[:2] == [[], ["a"]]


def test_a_failed_first_sync_creates_nothing(tmp_path):
    for source in (tmp_path / "nowhere", fill(tmp_path, {"m.jsonl": "nonsense"}) / "m.jsonl"):
        with pytest.raises(SightwordError, match=source.name):
            Index(tmp_path / "new").sync(source)
    assert not (tmp_path / "new").exists()
