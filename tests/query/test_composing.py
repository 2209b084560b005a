"""Queries of several parts, feedback, the cut-off, explanations and near-duplicates."""

import io
import textwrap

import pytest
from PIL import Image, ImageDraw
from skimage import data

from conftest import CORPUS, drawing, ids
from sightword import Document, Query, SightwordError


def test_a_weight_decides_between_two_parts(sample):
    assert sample.search(Query("a snowman", weight=9), plus="a sailing boat")[0].id == "snowman"
    assert sample.search("a snowman", plus=Query("a sailing boat", weight=9))[0].id == "sailing"


def test_what_is_avoided_sinks(sample):
    options = {"kind": "picture", "senses": False, "top": 1}
    assert ids(sample.search("a mouse", avoid="a computer", **options)) == ["garden-visitor"]
    assert ids(sample.search("a mouse", avoid=Query(image=drawing("05")), **options)) == ["desk"]


def test_a_query_picture_is_no_hit_unless_asked(sample):
    hits = sample.search(image=drawing("12"))
    assert (hits.examples, "toy-beach" in ids(hits), hits[0].id[:3]) == (["toy-beach"], False, "toy")
    assert sample.search(image=drawing("12"), include_examples=True)[0].id == "toy-beach"


def test_a_page_is_found_by_its_own_picture(index):
    index.add([Document("page", image=drawing("14"), text="Long ago. " * 60), Document("other", image=drawing("15"))])
    assert index.search(image=drawing("14"))[0].id == "page"


def test_feedback_moves_the_ranking(sample):
    assert sample.search(like="toy-beach")[0].id.startswith("toy-")
    assert sample.search(like="cleaning-a-mouse", kind="text")[0].id == "desk"
    for liked, unliked, first in (
        ("marsh", "building-site", "crane-migration"),
        ("building-site", "marsh", "tower-cranes"),
    ):
        assert sample.search("crane", like=[liked], unlike=[unliked])[0].id == first


def test_something_absent_is_flagged_and_cut_off_on_request(sample):
    nearest, cut = sample.search("a giraffe"), sample.search("a giraffe", cutoff=True)
    assert (len(nearest), nearest.matches_well, cut, cut.hidden) == (10, False, [], 10)
    present = sample.search("a red motorcycle", cutoff=True)
    assert (present.matches_well, present[0].id) == (True, "motorcycle")
    assert len(present) < 5
    assert len(next(sample.search_many(["a giraffe"], top=100))) == 36


def test_a_filter_that_leaves_one_document_is_cut_off_like_any_other(sample):
    assert ids(sample.search("a giraffe", tags="garden", cutoff=True)) == []
    assert ids(sample.search("a flower", tags="garden", cutoff=True)) == ["dahlia"]


def test_an_explanation_names_what_counted(sample):
    why = sample.explain(sample.search("moth echo")[0])
    assert (why.words, why.region, sum(why.shares.values())) == (["moth", "echo"], None, pytest.approx(1))
    why = sample.explain(sample.search("Zibble", kind="bare")[0])
    assert (why.learned, next(iter(why.shares)), why.words) == (["Zibble"], "learned", [])
    assert next(iter(sample.explain(sample.search("a red motorcycle")[0]).shares)) == "embedding"


def test_the_region_is_where_the_thing_is(index):
    both = Image.new("RGB", (600, 300))
    both.paste(Image.fromarray(data.chelsea()).resize((300, 300)), (0, 0))
    both.paste(Image.fromarray(data.coffee()).resize((300, 300)), (300, 0))
    index.add([Document("both", image=both)])
    for text, on_the_left in (("a cat", True), ("a cup of coffee", False)):
        left, _, right, _ = index.explain(index.search(text)[0]).region.box
        assert (left + right < 1) == on_the_left


def test_near_duplicates_are_listed_and_folded(index):
    index.sync(CORPUS / "corpus.jsonl")
    smaller = io.BytesIO()
    Image.fromarray(data.coffee()).resize((400, 267)).save(smaller, "JPEG", quality=85)
    article = index.get("espresso")
    index.add(
        [
            Document("mailed", image=smaller.getvalue()),
            Document("draft", title=article.title, text=f"{article.text} Enjoy."),
        ]
    )
    assert index.duplicates() == [["coffee", "mailed"], ["draft", "espresso"]]
    folded = index.search("a cup of coffee", top=2, fold=True)
    assert sorted(sorted([hit.id, *ids(hit.duplicates)]) for hit in folded) == index.duplicates()


def test_two_pages_of_print_are_no_duplicates(index, sample):
    def scan(id):
        page = Image.new("RGB", (900, 1200), "white")
        ImageDraw.Draw(page).text((60, 60), textwrap.fill(sample.get(id).text * 6, 110), "black", font_size=14)
        return Document(id, image=page)

    index.add([scan("espresso"), scan("cat-naps")])
    assert index.duplicates() == []


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"like": "nobody"}, "no document 'nobody'"),
        ({"avoid": "x"}, "nothing to search for"),
        ({"offset": -1}, "offset"),
    ],
)
def test_bad_parts_are_explained(sample, options, message):
    with pytest.raises(SightwordError, match=message):
        sample.search(**options)


def test_punctuation_alone_matches_nothing_well(sample):
    assert not sample.search("???").matches_well


def test_beside_a_well_taught_word_a_right_example_lifts_its_neighbours_and_a_wrong_one_says_nothing(
    index, monkeypatch
):
    numbers = [f"{number:02}" for number in range(1, 16)]
    index.add(Document(number, drawing(number), tags=["toy"] * (number in ("09", "10", "11"))) for number in numbers)

    def odds(**feedback):
        hits = index.search("toy", top=99, senses=False, **feedback)
        return {hit.id: hit.score / (1 - hit.score) for hit in hits if hit.id != "10"}

    assert odds(unlike="10") != pytest.approx(odds())
    monkeypatch.setattr("sightword_query.request.feedback.MANY", 3)  # now three pictures teach a word well
    assert odds(unlike="10") == pytest.approx(odds())
    another_toy, desk = (odds(like="10")[id] / odds()[id] for id in ("12", "06"))
    assert another_toy > 1.5 * desk
