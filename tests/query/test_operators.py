"""AND, OR, NOT and "without", over what pictures show."""

import pytest

from conftest import ids
from sightword import Document
from sightword_query.request.negation import split_negation


def found(index, query, **options):
    return ids(index.search(query, syntax=True, top=50, **options))


@pytest.mark.parametrize(
    ("query", "first", "absent"),
    [
        ("motorcycle OR cat", {"motorcycle", "cat"}, {"coffee", "snowman"}),
        ("(red motorcycle) OR (cup of coffee)", {"motorcycle", "coffee"}, {"cat"}),
        ("man AND camera", {"photographer"}, {"cat", "motorcycle"}),
        ("(man AND camera) OR (woman AND spacesuit)", {"photographer", "astronaut"}, {"cat"}),
        ("(motorcycle OR cat) AND NOT kitten", {"motorcycle"}, {"cat"}),
        ("(motorcycle OR snowman) AND medium:drawing", {"snowman"}, {"motorcycle"}),
        ('"motorcycle" OR cat', {"cat"}, {"motorcycle"}),
        ("motorc* OR cat", {"cat"}, {"motorcycle"}),
        ("espresso (motorcycle OR coffee)", {"coffee"}, {"cat"}),
    ],
)
def test_bare_pictures_meet_operators_by_what_they_show(sample, query, first, absent):
    hits = found(sample, query, kind="bare")
    assert set(hits[: len(first)]) == first
    assert absent.isdisjoint(hits)


@pytest.mark.parametrize("query", ["motorcycle AND coffee", "title:(motorcycle OR snowman)", "unicorn OR walrus"])
def test_nothing_matches_what_no_picture_shows(sample, query):
    hits = sample.search(query, syntax=True, cutoff=True)
    assert (hits, hits.matches_well) == ([], False)


def test_a_text_must_have_the_words_and_a_captioned_picture_need_not(sample):
    assert found(sample, "kitten OR motorcycle", kind="text-only") == []
    assert "cat-naps" in found(sample, "cat OR motorcycle")
    assert found(sample, "Greek AND money", kind="both") == ["coins"]


def test_pictures_that_meet_operators_are_paged_sorted_and_explained(sample):
    query = "motorcycle OR cat OR snowman"
    every = found(sample, query)
    assert [sample.search(query, syntax=True, top=1, offset=n)[0].id for n in range(len(every))] == every
    assert sorted(found(sample, query, sort="medium")) == sorted(every)
    assert sample.explain(sample.search(query, syntax=True, kind="bare")[0]).shares


@pytest.mark.parametrize("cue", ["without", "with no", "but no"])
def test_without_ranks_pictures_away_from_a_thing(sample, cue):
    assert ids(sample.search("a person with a camera", kind="bare"))[0] == "photographer"
    assert ids(sample.search(f"a person {cue} camera", kind="bare"))[0] == "astronaut"


def test_without_leaves_texts_to_the_whole_sentence(index, sample):
    texts = {"vegan": "A cake without eggs.", "plain": "A cake of flour and butter.", "omelette": "Beat three eggs."}
    index.add([sample.get("coffee"), *(Document(id, text=text) for id, text in texts.items())])
    assert ids(index.search("cake without eggs"))[0] == "vegan"


@pytest.mark.parametrize(
    ("text", "rest", "absent"),
    [
        ("a man Without a hat on a beach", "a man on a beach", ["a hat"]),
        ("street with no cars or people", "street", ["cars", "people"]),
        ("a dog but without a lead, running", "a dog , running", ["a lead"]),
        ("without people", "without people", []),
        ("a room with nothing in it", "a room with nothing in it", []),
        ("life without it", "life without it", []),
    ],
)
def test_the_scope_of_a_negation(text, rest, absent):
    assert split_negation(text) == (rest, absent)
