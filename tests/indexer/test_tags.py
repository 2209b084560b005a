import shutil

import pytest
from PIL import Image

from conftest import CORPUS, drawing, fill, ids, json_lines, names, sightword
from sightword import Index, SightwordError
from sightword_indexer.train import refit_policy


@pytest.fixture
def folder(tmp_path, index):
    files = {"a.png": drawing("01"), "b.png": drawing("query-bat"), "note.txt": "A note about tea."}
    index.sync(fill(tmp_path / "photos", files))
    return tmp_path / "photos"


def tagged(index):
    assert sorted(ids(index.search(tags="Wug"))) == index.taught().get("Wug", [])
    return sorted(names(index.search(tags="Wug")))


def test_tags_survive_rescans_edits_and_moves(index, folder):
    before = (folder / "a.png").read_bytes()
    assert index.tag([folder / "a.png", folder / "note.txt"], "Wug") == 2
    assert index.tag(str(folder / "a.png"), "wug") == 0
    assert (folder / "a.png").read_bytes() == before
    Image.open(drawing("01")).convert("RGB").resize((200, 200)).save(folder / "a.png")
    (folder / "note.txt").write_text("A note about coffee.")
    index.sync(folder)
    assert tagged(index) == ["a.png", "note.txt"]

    (folder / "a.png").rename(folder / "c.png")
    (folder / "b.png").rename(folder / "a.png")
    index.sync(folder)
    assert tagged(index) == ["c.png", "note.txt"]

    index.sync(moved := folder.rename(folder.with_name("moved")))
    assert index.taught() == {"Wug": [str(moved / "c.png"), str(moved / "note.txt")]}
    index.remove_source(moved)
    assert index.taught() == {}
    index.sync(moved)
    assert tagged(index) == ["c.png", "note.txt"]


def test_another_picture_under_the_same_name_does_not_inherit_a_tag(index, folder):
    index.tag(str(folder / "a.png"), "Wug")
    Image.effect_noise((64, 64), 80).save(folder / "a.png")
    index.sync(folder)
    assert tagged(index) == []
    shutil.copy(drawing("01"), folder / "back.png")
    index.sync(folder)
    assert tagged(index) == ["back.png"]


def test_a_bad_request_changes_nothing(index, folder):
    for chosen, name in (([str(folder / "a.png"), "nowhere"], "Wug"), (str(folder / "a.png"), " - ")):
        with pytest.raises(SightwordError):
            index.tag(chosen, name)
    assert index.taught() == {}


@pytest.mark.parametrize("learned", [True, False])
def test_a_name_finds_the_pictures_that_were_not_tagged(index, sample, monkeypatch, learned):
    monkeypatch.setattr(refit_policy, "QUICK_REFIT", 200 if learned else 0)
    monkeypatch.setattr(refit_policy, "REFIT_SHARE", 1)
    index.sync(CORPUS / "corpus.jsonl")
    examples, alike = ids(sample.search(tags="Zibble")), ids(sample.search("Zibble", top=5))
    index.tag(examples, "Wug")
    found = ids(index.search("wug", top=7))
    assert set(alike) <= set(found)
    assert set(found[: len(examples)]) == set(examples)
    assert all(hit.document.image for hit in index.search("wug", top=5))
    assert index.untag(None, "Wug") == len(examples)
    assert not index.search(tags="Wug")
    assert not set(ids(index.search("wug", top=3))) >= set(examples)


def test_the_command_exports_what_it_can_import(index, folder, tmp_path):
    def tag(*arguments):
        return sightword("tag", *arguments, "--index", index.path)

    assert tag("Wug", folder / "a.png").stdout == "Tagged 1.\n"
    exported = tag("--export")
    assert [(row["id"], row["tags"]) for row in json_lines(exported)] == [(str(folder / "a.png"), ["Wug"])]
    assert tag("wug", "--remove").stdout == "Untagged 1.\n"
    (tmp_path / "tags.jsonl").write_text(exported.stdout + exported.stdout.replace("Wug", "?"))
    refused = sightword("tag", "--import", tmp_path / "tags.jsonl", "--index", index.path, check=False)
    assert ("line 2: A tag needs a word" in refused.stderr, index.taught()) == (True, {})
    (tmp_path / "tags.jsonl").write_text(exported.stdout)
    tag("--import", tmp_path / "tags.jsonl")
    assert tagged(Index(index.path)) == ["a.png"]


def test_an_accent_is_one_however_it_was_typed(index, folder):
    composed, decomposed = "Zo\u00eb", "Zoe\u0308"
    assert [index.tag(str(folder / "a.png"), name) for name in (decomposed, composed)] == [1, 0]
    assert [names(index.search(tags=name)) for name in (decomposed, composed)] == [["a.png"]] * 2
