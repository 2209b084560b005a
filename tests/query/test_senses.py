import numpy as np
import pytest

from conftest import drawing, ids, json_lines, sightword
from sightword import Document, Index, Query, SightwordError
from sightword_engine import wordnet

BASEBALL = {"birthday-present", "kit-by-the-door", "choosing-a-bat"}
ANIMAL = {"night-flight", "cave-dweller", "echolocation"}
CATS = [
    "A jaguar hunts caimans along the rivers of the rainforest.",
    "The jaguar is a big cat with a spotted coat.",
    "Jaguar cubs stay with their mother in the rainforest for two years.",
]
CARS = [
    "The new Jaguar has a V8 engine and leather seats.",
    "A used Jaguar coupe for sale at the dealer, low mileage.",
    "Jaguar sedan road test: the engine is quiet on the motorway.",
]


def by_name(senses):
    return {sense.name: sense.probability for sense in senses}


@pytest.mark.parametrize(
    ("word", "picture", "sense"),
    [
        ("bat", "02", "bat.n.01"),
        ("bats", "04", "bat.n.05"),
        ("mice", "05", "mouse.n.01"),
        ("Mouse", "06", "mouse.n.04"),
        ("crane", "07", "crane.n.05"),
        ("crane", "08", "crane.n.04"),
    ],
)
def test_a_picture_chooses_the_sense(sample, word, picture, sense):
    senses = sample.disambiguate(word, image=drawing(picture))
    assert senses[0].name == sense
    assert sum(by_name(senses).values()) == pytest.approx(1)


def test_context_chooses_the_sense_and_needs_no_index(tmp_path):
    index = Index(tmp_path / "none")
    assert index.disambiguate("mouse", context="Click the mouse to move the cursor")[0].name == "mouse.n.04"
    assert index.disambiguate("bat", context="he bought a baseball bat")[0].name == "bat.n.05"
    assert [sense.name for sense in index.disambiguate("baseball bats")] == ["baseball_bat.n.01"]
    with pytest.raises(SightwordError, match="spelling"):
        index.disambiguate("qzxv")
    assert not index.path.exists()


def test_combining_counts_the_prior_once(sample):
    def odds(**evidence):
        senses = by_name(sample.disambiguate("mouse", **evidence))
        return np.log(senses["mouse.n.04"] / senses["mouse.n.01"])

    picture, text = {"image": drawing("06")}, {"context": "a grey mouse with whiskers"}
    assert odds(**picture, **text) == pytest.approx(odds(**picture) + odds(**text) - odds(), abs=0.01)


def test_senses_that_no_picture_could_tell_apart_are_one_group(sample):
    assert any({sense.name, *sense.also} >= {"crane.n.01", "crane.n.02"} for sense in sample.disambiguate("crane"))


def test_senses_come_with_examples(sample):
    examples = {sense.name: set(sense.examples) for sense in sample.disambiguate("crane")}
    assert examples["crane.n.04"] == {"building-site", "tower-cranes"}
    assert examples["crane.n.05"] == {"marsh", "crane-migration"}


def test_a_mixed_query_leaves_out_the_other_sense(sample):
    hits = sample.search("bat", image=drawing("query-bat"), top=99)
    assert set(ids(hits[:3])) == ANIMAL
    assert BASEBALL.isdisjoint(ids(hits))
    assert [(choice.word, choice.sense.name) for choice in hits.choices] == [("bat", "bat.n.01")]
    assert set(ids(sample.search("bat", image=drawing("query-bat"), top=99, senses=False))) >= BASEBALL


def test_other_words_leave_out_the_other_sense(sample):
    assert {"night-flight", "echolocation"}.isdisjoint(ids(sample.search("baseball bat", top=99)))


def test_a_documents_own_picture_decides_what_its_text_means(sample):
    assert set(ids(sample.search("bat", sense="bat.n.01", top=3))) == ANIMAL
    assert set(ids(sample.search("bat", sense="bat.n.05", top=3))) == BASEBALL
    with pytest.raises(SightwordError, match="sightword senses bat"):
        sample.search("bat", sense="crane.n.04")


def test_a_run_weighs_senses_but_drops_nothing(sample):
    (hits,) = sample.search_many([Query("bat")], top=99, sense="bat.n.01")
    assert (set(ids(hits[:3])), len(hits)) == (ANIMAL, 36)


def test_a_split_query_shows_each_sense_and_a_plain_one_is_left_alone(sample):
    hits = sample.search("crane", top=2)
    assert {hit.sense for hit in hits} == {sense.name for sense in hits.senses} == {"crane.n.04", "crane.n.05"}
    grouped = [hit.sense for hit in sample.search("crane", top=4, group=True)]
    assert grouped[0] == grouped[1] != grouped[2] == grouped[3]
    for word in ("cat", "coffee", "rocket", "Zibble"):
        plain = sample.search(word)
        assert (plain, plain.senses) == (sample.search(word, senses=False), [])


def test_the_commands_say_what_was_chosen(sample):
    at = {"SIGHTWORD_INDEX": str(sample.path)}
    assert "--sense mouse.n.04" in sightword("search", "mouse", **at).stderr
    assert "by the picture" in sightword("search", "bat", "--image", drawing("02"), "--explain", **at).stderr
    assert json_lines(sightword("senses", "crane", "--image", drawing("08"), "--json", **at))[0]["name"] == "crane.n.04"


@pytest.mark.parametrize("has_wordnet", [True, False])
def test_a_sense_that_wordnet_lacks_is_induced(index, monkeypatch, has_wordnet):
    if not has_wordnet:
        monkeypatch.setattr(wordnet, "compiled", lambda: None)
    index.add(
        Document(f"{kind}{n}", text=text)
        for kind, texts in (("cat", CATS), ("car", CARS))
        for n, text in enumerate(texts)
    )
    car, cat = index.disambiguate("jaguar", context="I drove my jaguar down the motorway")
    assert car.name.startswith("jaguar.engine")
    assert cat.name.startswith("jaguar.n.01" if has_wordnet else "jaguar.rainforest")
    assert set(ids(index.search("jaguar", sense=car.name, top=3))) == set(car.examples) == {"car0", "car1", "car2"}


def test_senses_of_a_made_up_word_are_induced_from_pictures(index):
    pictures = {"toy": ["09", "10", "12"], "bat": ["01", "02"]}
    index.add(Document(f"{kind}{name}", drawing(name), text="Blorp") for kind in pictures for name in pictures[kind])
    for kind in pictures:
        best = index.disambiguate("blorp", image=drawing(f"query-{kind}"))[0]
        assert set(best.examples) == {f"{kind}{name}" for name in pictures[kind]}


def test_unambiguous_synonyms_teach_the_translation_model_a_sense(index):
    """No encoder would link these drawings to "bike": only the collection's own hyponyms do."""
    pictures = {"minibike": ["09", "10", "11", "12"], "safety bicycle": ["01", "02", "query-bat"]}
    index.add([Document("other", drawing("14"))])
    before = by_name(index.disambiguate("bike", image=drawing("13")))["motorcycle.n.01"]
    index.add(Document(name, drawing(name), tags=[tag]) for tag in pictures for name in pictures[tag])
    after = by_name(index.disambiguate("bike", image=drawing("13")))["motorcycle.n.01"]
    assert after / (1 - after) > 1.5 * before / (1 - before)


def test_a_text_that_gives_no_hint_is_kept_for_every_sense(index):
    index.add([Document("plain", text="A bat.")])
    assert [ids(index.search("bat", sense=name)) for name in ("bat.n.01", "bat.n.05")] == [["plain"]] * 2


def test_hits_are_labelled_only_where_the_sense_matters(sample):
    assert {hit.sense for hit in sample.search("a cup of coffee")} == {None}
    assert {hit.id for hit in sample.search("bat", sense="bat.n.01") if hit.sense} == ANIMAL


def test_every_listed_sense_can_be_asked_for(sample):
    for phrase in ("bird of prey", "hot air balloon", "baseball bats"):
        name = sample.disambiguate(phrase)[0].name
        assert sample.search(phrase, sense=name).choices[0].sense.name == name
    hits = sample.search("bat", sense="baseball_bat.n.01")
    assert set(ids(hits[:3])) == {hit.id for hit in hits if hit.sense} == BASEBALL
    assert sample.search("baseball bat").choices[0].sense.name == "bat.n.05"


def test_a_long_text_is_judged_by_the_passage_that_has_the_word(index, monkeypatch):
    """Each opens with the other's subject. With no picture anywhere, the encoder is not loaded."""
    birds = "Herons and storks wade through the marsh, where they nest and feed their chicks. "
    works = "Builders hoist steel beams and concrete up the tower with heavy machinery. "
    index.add(
        [
            Document("bird", text=f"{works * 12}\n\n{birds * 10}So does the crane."),
            Document("machine", text=f"{birds * 11}\n\n{works * 11}They use a crane."),
        ]
    )
    monkeypatch.setattr(index.resources, "encoder", lambda **_: pytest.fail("The encoder was loaded."))
    examples = {sense.name: sense.examples for sense in index.disambiguate("crane")}
    assert (examples["crane.n.05"], examples["crane.n.04"]) == (["bird"], ["machine"])
    hits = index.search("crane", sense="crane.n.05")
    assert (hits[0].id, hits[0].sense) == ("bird", "crane.n.05")


def test_without_a_text_model_shared_words_choose_the_sense(tmp_path):
    index = Index(tmp_path / "index", encoder="classic")
    assert index.disambiguate("crane", context="a wading bird of the marshes")[0].name == "crane.n.05"
    index.add([Document("bird", text="A crane is a wading bird."), Document("device", text="The crane lifts objects.")])
    assert ids(index.search("crane", sense="crane.n.05"))[0] == "bird"


def test_a_picture_chooses_the_sense_in_a_collection_of_texts(index):
    index.add([Document("plain", text="A crane.")])
    assert index.disambiguate("crane", image=drawing("07"))[0].name == "crane.n.05"
    assert index.disambiguate("crane", image=drawing("08"))[0].name == "crane.n.04"
