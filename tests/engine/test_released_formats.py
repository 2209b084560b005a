"""An index stored by any release must open, whole. Never remake these archives: add one for each new format."""

import shutil
from pathlib import Path

import pytest

from conftest import drawing, fill, ids, names, write_rows
from sightword import Document, Index, Range

ARCHIVES = sorted(Path(__file__).parent.with_name("indexes").glob("format-*.zip"))


@pytest.mark.parametrize("archive", ARCHIVES, ids=lambda path: path.stem)
def test_a_released_index_opens_whole(archive, tmp_path):
    """It holds a captioned boat, a bare snowman and a text, added from memory."""
    shutil.unpack_archive(archive, tmp_path / "index")
    index = Index(tmp_path / "index")
    assert (len(index), index.get("boat").fields, index.get("boat").tags) == (3, {"year": 2021}, ["sea"])
    for _ in ("as stored", "rebuilt"):
        assert [index.search(query)[0].id for query in ("Quillby", "a snowman", "lentils")] == [
            "boat",
            "snowman",
            "soup",
        ]
        assert index.search(image=drawing("15"), include_examples=True)[0].id == "snowman"
        assert ids(index.search("food", phrases=["lentil soup"])) == ["soup"]
        index.learn()
    index.add([Document("more", text="one more")])
    assert (len(index), index.check()) == (4, [])


def test_there_is_an_archive_for_the_present_format(sample):
    assert f"format-{sample.status().format}" in [archive.stem for archive in ARCHIVES]


def test_a_released_index_opens_on_a_read_only_disk(tmp_path, monkeypatch):
    shutil.unpack_archive(ARCHIVES[0], tmp_path / "index")
    before = {path: path.read_bytes() for path in (tmp_path / "index").rglob("*") if path.is_file()}
    monkeypatch.setattr("os.access", lambda *_: False)  # permissions do not stop root
    assert ids(Index(tmp_path / "index").search("Quillby", where={"year": Range(2020, 2022)})) == ["boat"]
    assert before == {path: path.read_bytes() for path in (tmp_path / "index").rglob("*") if path.is_file()}


def test_the_tags_and_removals_of_format_2_follow_their_files(tmp_path):
    """The index is of /srv/photos and a manifest in it. One tag was waiting, for a picture that had gone."""
    shutil.unpack_archive(Path(__file__).parent.with_name("indexes") / "tagged-format-2.zip", tmp_path / "index")
    index, pictures = Index(tmp_path / "index"), {"boat": "14", "snowman": "15", "bat": "01"}
    files = {f"{name}.png": drawing(number) for name, number in pictures.items()}
    folder = fill(tmp_path / "photos", files | {"note.txt": "Buy lentils", "secret.txt": "A", "private/tax.txt": "B"})
    rows = write_rows(folder / "rows.jsonl", [{"id": "one", "text": "oak"}, {"id": "two", "text": "elm"}])
    assert index.status().waiting == {"Wug": ["/srv/photos/gone.png"]}
    for old, new in ("/srv/photos", folder), ("/srv/photos/rows.jsonl", rows):
        index.move_source(old, new)
        assert index.sync(new).added == 0
    for name in ("boat.png", "snowman.png", "note.txt", "secret.txt"):
        (folder / name).rename(folder / f"my {name}")
    index.sync(fill(folder, {"back.png": drawing("03")}))
    assert sorted(names(index.search(tags="Wug"))) == ["back.png", "my boat.png", "my note.txt", "one"]
    assert (len(index), index.check()) == (5, [])
