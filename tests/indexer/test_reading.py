"""Which text model reads a collection, and when."""

import json
import logging
import shutil
import signal
import threading
from pathlib import Path

import pytest

from conftest import drawing, execute, fill, ids, names
from pdfs import pdf
from sightword import Document, Index, SightwordError
from sightword_engine.encoders import sentence
from sightword_engine.encoders.siglip.runtime import Siglip
from sightword_engine.store import catalog

ARTICLE = "The physician prescribed antibiotics for the infection. " * 9
GERMAN = ["Ein Hund läuft über die Wiese", "Zwei Kinder spielen am Strand", "Eine Frau liest ein Buch im Garten"]


@pytest.fixture
def read(monkeypatch):
    """The passages that a real text model is given from here on."""
    seen, encode = [], sentence.TextModel.passage
    monkeypatch.setattr(sentence.TextModel, "passage", lambda self, text: (seen.append(text), encode(self, text))[1])
    return seen


@pytest.fixture
def offline(tmp_path, monkeypatch):
    """No text model is in the cache, and none can be downloaded."""
    with monkeypatch.context() as patch:
        patch.setattr("sightword_engine.encoders.sentence.choice.cache_folder", lambda: tmp_path / "cache")
        patch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path / "hub"))
        patch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
        yield patch


def state(index):
    return index.status().text_model, index.status().awaits_reading


def released(name, tmp_path):
    shutil.unpack_archive(Path(__file__).parents[1] / "indexes" / name, tmp_path / "old")
    return Index(tmp_path / "old")


def test_photos_need_no_text_model_and_texts_wait_for_one(index, offline, tmp_path, caplog):
    folder = fill(tmp_path / "files", {f"{n}.png": drawing(f"{n:02}") for n in range(1, 16)})
    index.sync(folder)
    assert (names(index.search("a snowman"))[0], caplog.text) == ("15.png", "")
    index.add(Document("note", text=ARTICLE))
    assert caplog.text.count("Then run: sightword learn") == 1
    index.sync(fill(folder, {"soup.txt": "Lentil soup"}))
    assert (state(index), len(index), index.search("antibiotics")[0].id) == ((None, True), 17, "note")
    offline.undo()
    index.sync(folder)
    assert (state(index), index.search("doctor gave medicine")[0].id) == (("english", False), "note")


@pytest.mark.parametrize("name", ["nonsense", "nobody/nothing", "multilingual"])
def test_a_model_that_cannot_be_had_changes_nothing(index, name, request):
    index.add(Document("note", text=ARTICLE))
    offline = request.getfixturevalue("offline")
    with pytest.raises(SightwordError, match=r"no text model|Cannot download"):
        Index(index.path, text_model=name).learn()
    offline.undo()
    assert state(index) == ("english", False)


def test_captions_that_turn_foreign_ask_for_the_multilingual_model(index, monkeypatch, caplog):
    """The English model's files stand in for it."""
    monkeypatch.setattr(sentence, "MULTILINGUAL", sentence.TextModelChoice("other", sentence.ENGLISH.key))
    caplog.set_level(logging.INFO, "sightword")
    index.add([Document(f"{n}", drawing("01"), text="a bat" * (n == 0)) for n in range(40)])
    assert state(index) == ("english", False)
    index.add([Document(text, text=text) for text in GERMAN])
    assert state(index) == ("other", False)
    index.learn()
    assert caplog.text.count("largely not English") == 1


def test_check_learn_and_backup_keep_the_passage_vectors(index, read, tmp_path):
    index.add(Document("note", text=ARTICLE))
    index.backup(tmp_path / "copy")
    shutil.rmtree(tmp_path / "copy" / "derived")
    assert Index(tmp_path / "copy").check()
    Index(tmp_path / "copy").learn()
    assert (state(Index(tmp_path / "copy")), len(read)) == (("english", False), 1)


def test_small_writes_leave_the_texts_of_an_old_index_to_a_sync(tmp_path, read, caplog):
    with released("format-2.zip", tmp_path) as index:
        (index.path / "fusion.json").write_text(json.dumps({"text": {}}))
        index.remove("snowman")
        assert index.search("lentils")[0].id == "soup"
        index.add(Document("note", text=ARTICLE))
        assert index.search("antibiotics")[0].id == "note"
    assert (read, state(index), caplog.text.count("tuned weights")) == ([], (None, True), 1)
    index.sync(fill(tmp_path / "files", {"boat.png": drawing("14")}))
    assert (len(read), state(index)) == (3, ("english", False))


def test_migrated_pages_are_read_again(index, tmp_path):
    pages = {"trip.md": "# Trip\n\n![Quillby](boat.png)", "plain.md": "# No picture"}
    folder = fill(tmp_path / "files", {"boat.png": drawing("14"), **pages})
    index.sync(folder)
    old = released("format-2.zip", tmp_path)
    file = old.path / catalog.FILE
    execute(file, f"INSERT INTO sources (key, kind, location) VALUES (9, 'folder', CAST('{folder}' AS BLOB))")
    for row in execute(
        index.path / catalog.FILE, "SELECT key + 99, hex(id), hex(name), stamp, hex(body) FROM documents"
    ):
        values = "{}, x'{}', 9, x'{}', '{}', x'{}'".format(*row)
        execute(file, f"INSERT INTO documents (revision, id, source, name, stamp, body) VALUES ({values})")
    assert (old.sync(folder).skipped, old.check()) == ([], [])
    assert str(folder / "trip.md") in ids(old.search("Quillby"))


def test_an_interruption_does_not_wait_for_a_long_pdf(index, tmp_path, monkeypatch):
    folder = fill(tmp_path / "files", {"long.pdf": pdf(*([f"Page {n}"] for n in range(200)))})
    seen, encode, first = [], Siglip.picture, threading.Lock()

    def picture(self, image):
        seen.append(encoding := encode(self, image))
        if first.acquire(blocking=False):
            signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
        return encoding

    monkeypatch.setattr(Siglip, "picture", picture)
    with pytest.raises(KeyboardInterrupt):
        index.sync(folder)
    assert len(seen) < 50
