import dataclasses
import datetime
import errno
import json
import os
import pickle
import random
import shutil
import threading

import pytest
import safetensors.numpy
from PIL import Image

from conftest import CORPUS, drawing, execute, fill, ids
from sightword import Document, Index, Range, SightwordError
from sightword_engine.store import packing, snapshot
from sightword_engine.store.packing import Blobs
from sightword_engine.store.segments import vectors
from sightword_indexer.build import publishing
from sightword_indexer.train import refit_policy


def test_add_replaces_by_id_and_get_returns_it(index):
    index.add([Document("a", text="first draft")])
    fields = {"day": datetime.date(2021, 5, 1)}
    index.add(Document("a", drawing("14"), "Title", "final copy", ["tag"], fields))
    assert index.get("a") == Document("a", str(drawing("14")), "Title", "final copy", ["tag"], {"day": "2021-05-01"})
    assert (len(index), index.get("b"), index.search("draft", only="lexical")) == (1, None, [])
    assert index.search("copy", where=fields)[0].document == index.get("a")


def test_a_picture_from_memory_survives_an_edit(index):
    index.add([Document("a", image=Image.open(drawing("14"))), Document("b", image=drawing("15").read_bytes())])
    index.add([dataclasses.replace(index.get("a"), tags=["holiday"])])
    assert (
        index.search("a sailing boat")[0].id
        == index.search(image=index.get("a").image, include_examples=True)[0].id
        == "a"
    )


@pytest.mark.parametrize(
    "bad", [Document("b", image="nowhere.png"), Document(""), Document("b", fields={"f": object()}), {"id": "b"}]
)
def test_add_takes_all_or_nothing(index, bad):
    with pytest.raises(SightwordError, match="Document"):
        index.add([Document("a", image=drawing("14")), bad])
    assert len(index) == 0


def test_any_run_of_changes_leaves_exactly_the_right_documents(index, monkeypatch):
    monkeypatch.setattr(refit_policy, "QUICK_REFIT", 0)
    rng, expected = random.Random(1), {}
    for _ in range(40):
        chosen = [str(rng.randrange(30)) for _ in range(rng.randint(1, 3))]
        if rng.random() < 0.3:
            index.remove(chosen)
            expected = {id: word for id, word in expected.items() if id not in chosen}
        else:
            word = rng.choice(["oak", "elm", "ash"])
            index.add(Document(id, text=word) for id in chosen)
            expected |= dict.fromkeys(chosen, word)
        found = index.search("oak", only="lexical", top=99)
        assert sorted(ids(found)) == sorted(id for id, word in expected.items() if word == "oak")
    assert sorted(ids(index.search("tree", top=99))) == sorted(expected)
    assert len(list((index.path / "derived").iterdir())) <= 7


def test_a_new_document_is_folded_into_the_lsi_space(index):
    index.sync(CORPUS / "corpus.jsonl")
    models = snapshot.load(index.path).contents.models
    index.add([Document("new", image=drawing("query-toy"))])
    assert snapshot.load(index.path).contents.models == models
    assert "new" in ids(index.search("Zibble", only="lsi", top=6))


def test_faiss_candidates_agree_with_scoring_everything(index, sample, monkeypatch):
    documents = [hit.document for hit in sample.search("x", top=99)]
    index.add(
        dataclasses.replace(document, id=f"{document.id}-{n}", fields={"n": n})
        for document in documents
        for n in range(30)
    )
    searches = [{"text": "a tabby cat"}, {"image": drawing("05")}, {"text": "bat", "where": {"n": list(range(15))}}]
    exact = [index.search(**search) for search in searches]
    monkeypatch.setattr(vectors, "EXHAUSTIVE_LIMIT", 100)
    monkeypatch.setattr("sightword_query.retrieval.scan.FEW_ALLOWED", 100)
    monkeypatch.setattr("sightword_query.retrieval.candidates.SAMPLE", 400)
    monkeypatch.setattr("sightword_engine.store.segments.nearest.VECTORS_PER_CELL", 40)
    index.learn()
    assert snapshot.load(index.path).parts[0].segment.pictures.searchable.nlist > 10
    for search, hits in zip(searches, exact, strict=True):  # the thirty copies of a document tie
        assert [id.rpartition("-")[0] for id in ids(index.search(**search))] == [
            id.rpartition("-")[0] for id in ids(hits)
        ]
    assert ids(index.search("a cat", where={"n": 7, "tags": "garden"})) == ["dahlia-7"]


def test_a_segment_built_in_pieces_by_other_processes_is_the_same(index, monkeypatch):
    index.sync(CORPUS / "corpus.jsonl")
    index.add(Document(f"zz{n}", text=f"golden gate {n}", fields={"n": n}) for n in range(30))
    monkeypatch.setattr(publishing, "TRAINING_DOCUMENTS", 50)

    def answers():
        index.learn()
        searches = [{"text": "Zibble"}, {"text": "gate", "phrases": ["golden gate 7"]}, {"where": {"n": Range(5, 25)}}]
        return [{hit.id: hit.score for hit in index.search(top=99, **search)} for search in searches]

    whole, outcomes, build = answers(), [], publishing.build_apart
    monkeypatch.setattr(publishing, "SUBSEGMENT", 25)
    monkeypatch.setattr(
        publishing, "build_apart", lambda *given, **more: outcomes.append(build(*given, **more)) or outcomes[-1]
    )
    assert answers() == [pytest.approx(scores, abs=0.02) for scores in whole]
    assert outcomes == [True] * 3
    assert not list(index.path.glob("derived/piece*"))

    def disk_full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr("sys.executable", "")  # the pieces are then built in this process
    monkeypatch.setattr(publishing, "finish_segment", disk_full)
    with pytest.raises(SightwordError, match="No space left"):
        index.learn()
    assert not list(index.path.glob("derived/piece*"))


def test_readers_see_whole_states_while_two_writers_work(index):
    index.add(Document(f"0{part}", text="oak") for part in "ab")

    def write(start):
        for number in range(start, start + 5):
            Index(index.path).add(Document(f"{number}{part}", text="oak") for part in "ab")

    threads = [threading.Thread(target=write, args=[start]) for start in (10, 20)]
    for thread in threads:
        thread.start()
    while any(thread.is_alive() for thread in threads):
        assert len(index.search("oak", only="lexical", top=99)) % 2 == 0
    assert len(index.search("oak", only="lexical", top=99)) == 22


def test_derived_files_are_rebuilt_without_the_pictures(index, tmp_path):
    index.sync(fill(tmp_path / "files", {"a.png": drawing("14"), "b.png": drawing("15")}))
    before = index.search("a sailing boat")
    shutil.rmtree(tmp_path / "files")
    for damage in (
        lambda: os.truncate(next(index.path.glob("derived/segment*")), 999),
        lambda: shutil.rmtree(index.path / "derived"),
    ):
        index.close()
        damage()
        with pytest.raises(SightwordError, match="sightword check"):
            index.search("a sailing boat")
        assert index.check()
        assert index.search("a sailing boat") == before


def test_on_a_full_disk_a_saved_removal_holds_and_an_addition_follows_once_there_is_room(index, monkeypatch):
    index.add([Document("a", text="oak"), Document("c", text="oak")])

    def full(_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", full)
        for change in (lambda: index.add([Document("b", text="oak")]), lambda: index.remove("c")):
            with pytest.raises(SightwordError, match=r"is saved.*No space left"):
                change()
        assert ids(index.search("oak", only="lexical")) == ["a"]
    assert ids(Index(index.path).search("oak", only="lexical")) == ["a", "b"]


def test_searching_writes_nothing(sample):
    def state():
        return {path: path.stat().st_mtime_ns for path in [sample.path, *sample.path.rglob("*")]}

    before = state()
    with Index(sample.path) as reader:
        assert reader.search("bat", drawing("01"), phrases=["a bat"]) and reader.get("cat") and reader.status()
    assert state() == before


def test_only_its_owner_can_read_an_index(sample):
    assert [path for path in [sample.path, *sample.path.rglob("*")] if path.stat().st_mode & 0o077] == []


def test_an_index_never_settles_among_other_files(tmp_path):
    folder = fill(tmp_path / "mine", {"a.txt": "keep"})
    with pytest.raises(SightwordError, match="other files"):
        Index(folder).add([])
    assert os.listdir(folder) == ["a.txt"]


def test_a_newer_format_and_a_damaged_catalog_are_refused_by_name(index):
    execute(index.path / "catalog.sqlite", "PRAGMA user_version = 99")
    with pytest.raises(SightwordError, match="format 99"):
        index.search("x")
    (index.path / "catalog.sqlite").write_text("rubbish" * 99)
    with pytest.raises(SightwordError, match="damaged"):
        index.search("x")


def test_a_planted_whoosh_file_is_never_unpickled(index, monkeypatch):
    index.add([Document("a", text="golden gate"), Document("b", text="gate golden")])
    (part,) = snapshot.load(index.path).parts
    real = part.segment.phrases
    planted = Blobs.of(pickle.dumps("planted") for _ in range(len(real.archives)))
    forged = dataclasses.replace(part.segment, phrases=dataclasses.replace(real, archives=planted))
    packing.save(index.path / "derived" / part.file, forged)
    assert ids(Index(index.path).search("gate", phrases=["golden gate"])) == ["a"]


def test_derived_files_are_plain_safetensors(sample):
    contents = json.loads((sample.path / "derived/current.json").read_text())
    arrays = safetensors.numpy.load_file(sample.path / "derived" / next(iter(contents["segments"])))
    assert arrays["pictures.codes"].shape == (27, 768)
