import dataclasses
import random

import numpy as np
import pytest
from PIL import Image, ImageDraw

from conftest import CORPUS, drawing, fill, ids, json_lines, names, sightword
from sightword import Document, Index, SightwordError
from sightword_engine import wordnet
from sightword_engine.io.rows import resolve_path
from sightword_engine.models.tagger.vocabulary import Vocabulary
from sightword_engine.wordnet.binding import bindings
from sightword_query.annotation import zero_shot

COLOURS = {"red": (220, 30, 30), "green": (30, 170, 50), "blue": (30, 60, 220), "yellow": (240, 220, 30)}


def test_a_taught_name_finds_the_untagged_pictures(sample):
    hits = sample.search("Zibble", top=5)
    assert {hit.id: hit.inferred for hit in hits} == {
        **{id: [] for id in ("toy-indoors", "toy-meadow", "toy-night")},
        **{id: ["Zibble"] for id in ("toy-beach", "toy-snow")},
    }
    assert sample.search("Zibble on the beach")[0].id == "toy-beach"
    assert sample.search("zibble in the snow")[0].id == "toy-snow"


@pytest.mark.parametrize("signal", ["learned", "dictionary"])
def test_a_model_of_whole_pictures_finds_the_untagged_ones(sample, signal):
    assert {"toy-beach", "toy-snow"} <= set(ids(sample.search("Zibble", only=signal, top=6)))


def test_the_translation_model_finds_them_once_the_backgrounds_have_words_of_their_own(index, sample):
    """Where a name is a picture's only word, its background takes the name too, and ties with the untagged toys."""
    scenes = {"night-flight": ["night"], "toy-night": ["night"], "garden-visitor": ["grass"], "toy-meadow": ["grass"]}
    documents = [hit.document for hit in sample.search("x", top=99)]
    index.add(dataclasses.replace(one, tags=[*one.tags, *scenes.get(one.id, [])]) for one in documents)
    found = ids(index.search("Zibble", only="translation", top=5))
    assert sorted(found) == ["toy-beach", "toy-indoors", "toy-meadow", "toy-night", "toy-snow"]


@pytest.mark.parametrize("signal", ["learned", "dictionary", "translation"])
def test_each_model_knows_the_name(sample, signal):
    assert sample.annotate(drawing("query-toy"), only=signal)[0].word == "Zibble"
    assert sample.search("unheard", only=signal) == []


def test_annotations_are_never_taken_for_the_users_text(sample):
    annotated = ids(sample.search("toy", annotated=["zibble"], top=99))
    assert {"toy-beach", "toy-snow"} <= set(annotated)
    assert "cat" not in annotated
    assert len(sample.search("Zibble", only="lexical")) == len(sample.search("x", phrases=["Zibble"])) == 3
    assert (sample.get("toy-snow").tags, next(e for e in sample.dictionary() if e.word == "Zibble").pictures) == ([], 3)


def test_a_few_tags_in_a_larger_collection_teach_during_a_sync(index, tmp_path):
    files = {f"{number}.png": drawing(f"{number:02}") for number in range(1, 16)}
    folder = fill(tmp_path / "files", files | {f"note{number}.txt": "Buy lentils" for number in range(40)})
    index.sync(folder)
    fill(folder, {"9.txt": "Bella", "10.txt": "Bella at home"})
    index.sync(folder)
    assert set(names(index.search("Bella", top=5))) == {f"{number}.png" for number in range(9, 14)}
    for caption in ("9.txt", "10.txt"):
        (folder / caption).unlink()
    index.sync(folder)
    assert index.dictionary() == []


def test_a_folder_name_teaches_only_if_its_pictures_look_alike(index, tmp_path):
    files = {f"Bella/{name}.png": drawing(name) for name in ("09", "10", "11", "12", "query-toy")}
    files |= {f"misc/{name}.png": drawing(name) for name in ("01", "03", "05", "07", "14")}
    files |= {f"{name}.png": drawing(name) for name in ("02", "04", "06", "08", "13", "15")}
    index.sync(fill(tmp_path / "files", files))
    assert {entry.word: entry.pruned for entry in index.dictionary()} == {"Bella": False, "misc": True}
    assert "13.png" in names(index.search("Bella", top=6))


def test_the_commands_list_draw_and_never_overwrite(sample, tmp_path):
    at = {"SIGHTWORD_INDEX": str(sample.path)}
    rows = {row["id"]: row["words"] for row in json_lines(sightword("annotate", "--json", "--words", "2", **at))}
    assert (len(rows), len(rows["cat"]), rows["toy-snow"][0]["word"]) == (14, 2, "Zibble")
    assert rows["toy-snow"][0]["probability"] > 3 * rows["cat"][0]["probability"]
    (row,) = json_lines(sightword("annotate", "toy-meadow", "--overlay", tmp_path, "--json", **at))
    assert row["regions"][row["patch_map"][8][8]]["word"] == "Zibble"
    assert Image.open(tmp_path / "toy-meadow.regions.png").size == (720, 720)
    terms = json_lines(sightword("dictionary", "zibble", "--sheet", tmp_path / "sheet.png", "--json", **at))
    assert terms[0]["examples"][0]["id"].startswith("toy")
    assert "exists" in sightword("dictionary", "zibble", "--sheet", tmp_path / "sheet.png", check=False, **at).stderr


def test_with_no_text_the_words_come_from_wordnet(index, monkeypatch):
    monkeypatch.setattr(zero_shot, "NOUNS", 150)
    index.add([Document("cat", image=sample_photo("chelsea.png"))])
    ((id, words),) = index.annotate_all(1)
    assert (id, words[0].word) == ("cat", "cat")
    assert "cat" in {region.words[0].word for region in index.annotate_regions(sample_photo("chelsea.png"))}
    with pytest.raises(SightwordError, match="taught no words"):
        index.annotate(drawing("01"), only="dictionary")


def sample_photo(name):
    return resolve_path(f"package:skimage/data/{name}", "")


def test_without_wordnet_learning_and_search_still_work(index, monkeypatch):
    monkeypatch.setattr(wordnet, "compiled", lambda: None)
    monkeypatch.setattr(wordnet, "prepared", lambda *_, **__: None)
    index.sync(CORPUS / "corpus.jsonl")
    assert index.search("Zibble on the beach")[0].id == "toy-beach"


def test_adjectives_bind_to_their_nouns():
    found = bindings("A small brown dog in a red dress chases an orange tennis ball.", wordnet.compiled())
    assert found == [("small", "dog"), ("brown", "dog"), ("red", "dress"), ("orange", "ball")]


def two_patches(rng):
    """Two colours on grey. Which is the "lamp" and which the "rug" is chance, so only adjectives can tell."""
    left, right = rng.sample(list(COLOURS), 2)
    picture = Image.new("RGB", (112, 112), (rng.randint(120, 140),) * 3)
    for colour, start in ((left, 4), (right, 60)):
        ImageDraw.Draw(picture).rectangle(
            (start, rng.randint(10, 30), start + 48, rng.randint(80, 100)), COLOURS[colour]
        )
    lamp, rug = rng.sample([left, right], 2)
    return (
        picture,
        f"A {lamp} lamp and a {rug} rug, {rng.choice(['again', 'maybe', 'yesterday', 'perhaps'])}",
        lamp == left,
    )


@pytest.fixture(scope="module")
def patches(tmp_path_factory):
    rng = random.Random(0)
    made = [two_patches(rng) for _ in range(90)]
    tags = [[rng.choice(["F-16", "to do"])] * (number % 3 == 0) for number in range(90)]
    documents = [Document(str(n), made[n][0], text=made[n][1], tags=tags[n] + ["lamp", "rug"]) for n in range(80)]
    index = Index(tmp_path_factory.mktemp("patches") / "index", encoder="classic")
    index.add(documents + [Document(str(n), made[n][0]) for n in range(80, 90)])
    return index, made


def test_the_classic_encoder_learns_words_without_a_download(patches):
    index, made = patches
    for id, words in index.annotate_all(99):
        colours = [word.word for word in words if word.word in COLOURS]
        assert set(colours[:2]) == set(made[int(id)][1].split()) & COLOURS.keys()
    assert all("blue" in made[int(hit.id)][1] for hit in index.search("blue", top=30))
    assert index.search(image=made[85][0], include_examples=True)[0].id == "85"


def test_colours_are_visual_and_filler_is_pruned_but_a_tag_never_is(patches):
    entries = {entry.word: entry for entry in patches[0].dictionary()}
    filler = [entries[word] for word in ("maybe", "yesterday", "perhaps")]
    assert min(entries[colour].visualness for colour in COLOURS) > max(entry.visualness for entry in filler)
    assert [entry.pruned for entry in filler] == [True] * 3
    assert (entries["F-16"].pruned, entries["F-16"].origin, entries["F-16"].reliability < 0.2) == (False, "tag", True)
    with pytest.raises(SightwordError, match="pruned"):
        patches[0].look_up("maybe")


def test_an_adjective_tells_which_region_its_noun_names(patches):
    index, made = patches

    def share_right(caption_of):
        right = []
        for picture, caption, lamp_is_left in made[80:]:
            regions = index.annotate_regions(picture, 99, caption=caption_of(caption))
            left, other = (next(region for region in regions if region.mask[14, column]) for column in (7, 21))
            lamp = [next(word.probability for word in region.words if word.word == "lamp") for region in (left, other)]
            right.append((lamp[0] > lamp[1]) == lamp_is_left)
        return np.mean(right)

    assert share_right(str) == 1
    assert share_right(lambda _: "A lamp and a rug") < 0.9


def test_a_query_names_whole_tags_stems_and_parts_of_tags():
    vocabulary = Vocabulary.of(["New York", "cars", "car", "Bella Smith", "f-16"], [0] * 5, [1] * 5)
    assert list(vocabulary.found_in("a car and cars in new york")) == [0, 2, 1]
    assert list(vocabulary.found_in("Bella's F-16")) == [4, 3]
    assert vocabulary.found_in("a new day") == {}


def retagged(index, sample, tag):
    documents = [hit.document for hit in sample.search("x y z w", top=99)]
    index.add(dataclasses.replace(one, tags=[tag], text="") if "Zibble" in one.tags else one for one in documents)
    return index


def test_a_word_of_a_longer_name_does_not_take_over(index, sample):
    retagged(index, sample, "Captain Snow")
    assert index.search("captain snow on the beach")[0].id == "toy-beach"
    assert all(hit.inferred == [] for hit in index.search("snow", top=99))


def test_a_chinese_name_is_learned_whole(index, sample):
    retagged(index, sample, "小火龙")
    assert {"toy-beach", "toy-snow"} <= {hit.id for hit in index.search("小火龙", top=5) if hit.score > 0.5}
    assert index.search("小火龙在海滩上")[0].id == "toy-beach"
    assert all(hit.inferred == [] for hit in index.search("火箭", top=99))


def test_one_new_tag_is_learned_and_a_removed_one_forgotten(index):
    index.sync(CORPUS / "corpus.jsonl")
    with index:
        index.add(Document(tag, drawing("query-toy"), tags=[tag]) for tag in ("C++", "C#"))
    assert {"C++", "C#"} <= {entry.word for entry in index.dictionary()}
    index.remove("C#")
    assert "C#" not in {entry.word for entry in index.dictionary()}


def test_regions_are_unsure_where_the_picture_shows_no_known_word(sample):
    assert max(region.words[0].probability for region in sample.annotate_regions(sample_photo("chelsea.png"))) < 0.3
