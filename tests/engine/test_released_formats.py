"""An index stored by any release must open, whole. Never remake these archives: add one for each new format."""

import shutil
import struct
from contextlib import closing
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

from conftest import drawing, execute, fill, ids, names, write_rows
from sightword import Document, Index, Range
from sightword_engine.encoders.prompts import prompt_vectors
from sightword_engine.store import encodings, migrations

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
    assert Index(tmp_path / "index").search(image=drawing("15"), include_examples=True)[0].id == "snowman"
    assert before == {path: path.read_bytes() for path in (tmp_path / "index").rglob("*") if path.is_file()}


def test_old_encodings_beside_a_new_catalog_are_repacked_even_after_an_interruption(tmp_path, monkeypatch, encoded):
    for archive, name in (ARCHIVES[0], "old"), (ARCHIVES[-1], "index"):
        shutil.unpack_archive(archive, tmp_path / name)
    file = shutil.copy(tmp_path / "old" / encodings.FILE, tmp_path / "index")
    old = dict(execute(file, "SELECT key, data FROM encodings"))
    batches = migrations._repacked_batches

    def interrupted(database):
        yield next(batches(database))
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(migrations, "BATCH", 2)
        patch.setattr(migrations, "_repacked_batches", interrupted)
        Index(tmp_path / "index").search(image=drawing("15"))
    assert len(old.items() - execute(file, "SELECT key, data FROM encodings")) == 2
    assert Index(tmp_path / "index").search(image=drawing("15"), include_examples=True)[0].id == "snowman"
    assert (Index(tmp_path / "index").check(), encoded) == ([], [])
    for key, data in execute(file, "SELECT key, data FROM encodings"):
        if len(old[key]) == 2 * 768:
            assert encodings.unpack_text(data) == pytest.approx(np.frombuffer(old[key], "<f2"), abs=0.005)
        else:
            picture = encodings.unpack_picture(data)
            assert picture.vector == pytest.approx(np.frombuffer(old[key], "<f2", 768, 4), abs=0.005)
            assert old[key].endswith(picture.patch_map.tobytes() + picture.regions.tobytes())


def test_an_old_cache_of_prompts_still_serves(tmp_path, monkeypatch):
    """One vector begins with a zero, as a picture now does."""
    monkeypatch.setenv("SIGHTWORD_CACHE", str(tmp_path))
    vectors = {"a bat": [0.5, -0.5, 0.5, 0.5], "a crane": [0, 0.6, 0.8, 0]}
    with closing(encodings.Encodings(tmp_path, "model", create=True)) as cache:
        cache.put({encodings.text_digest(text): struct.pack("<4e", *vector) for text, vector in vectors.items()})
    found = prompt_vectors(list(vectors), SimpleNamespace(reads_text=True), "model")
    assert found == pytest.approx(np.array(list(vectors.values())), abs=0.01)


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
