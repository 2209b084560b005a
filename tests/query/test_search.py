import io
import math

import pytest
from hypothesis import example, given
from hypothesis import settings as hypothesis_settings
from hypothesis import strategies as st
from PIL import Image

from conftest import CORPUS, drawing, ids
from sightword import Document, Index, Query, SightwordError
from sightword.evaluation import evaluate, read_qrels, read_queries


def test_words_find_bare_photos_and_articles_in_one_ranking(sample):
    assert set(ids(sample.search("a cup of coffee", top=2))) == {"coffee", "espresso"}


def test_words_in_another_language_find_a_bare_picture(sample):
    assert sample.search("ein Schneemann")[0].id == "snowman"


def test_a_picture_finds_pictures_and_text(sample):
    found = ids(sample.search(image=drawing("query-bat"), top=6))
    assert found[0] == "cave-dweller"
    assert "echolocation" in found


def test_a_mixed_query_honours_both_parts(sample):
    assert sample.search("in the snow", image=drawing("query-toy"))[0].id == "toy-snow"


def test_a_picture_may_be_a_path_bytes_or_a_pil_image(sample):
    path = drawing("14")
    for image in (path, str(path), path.read_bytes(), Image.open(io.BytesIO(path.read_bytes()))):
        assert sample.search(image=image, include_examples=True)[0].id == "sailing"


def test_the_sample_queries_are_answered_well(sample):
    scores = evaluate(sample, read_queries(CORPUS / "queries.jsonl"), read_qrels(CORPUS / "qrels.txt"))
    assert scores["nDCG@10"] > 0.9


def test_something_absent_scores_far_below_something_present(sample):
    assert sample.search("a giraffe drinking")[0].score < 0.1 < 0.5 < sample.search("a red motorcycle")[0].score


def test_only_selects_one_signal(sample):
    assert ids(sample.search("moth", only="lexical")) == ["echolocation"]
    assert sample.search("Motorrad", only="lexical") == sample.search("Motorrad", only="lsi") == []
    assert sample.search("Motorrad", only="embedding")[0].id == "motorcycle"
    assert sample.search(image=drawing("01"), only="lexical") == []
    assert "toy-snow" in ids(sample.search("Zibble", only="lsi", top=5))


def test_where_filters_before_the_cut_and_leaves_scores_alone(sample):
    everything = {hit.id: hit for hit in sample.search("a cat", top=100)}
    drawings = sample.search("a cat", top=3, where={"medium": "drawing"})
    assert drawings == [hit for hit in everything.values() if hit.document.fields["medium"] == "drawing"][:3]
    assert len(sample.search("a cat", top=100, where={"Medium": ["PHOTO", "article"]})) == 21
    assert ids(sample.search("a cat", where={"medium": "photo", "tags": "garden"})) == ["dahlia"]
    assert sample.search("a cat", where={"medium": "oil"}) == []


def test_numbers_and_their_spellings_are_one_value(index):
    index.add([Document("a", text="harbour", fields={"year": 2021, "ok": True}), Document("b", text="harbour")])
    for where in ({"year": 2021}, {"year": "2021"}, {"year": 2021.0}, {"ok": "true"}):
        assert ids(index.search("harbour", where=where)) == ["a"]


def test_phrases_need_their_words_in_a_row(sample):
    assert ids(sample.search("bat", phrases=["Upside Down"])) == ["echolocation"]
    assert sample.search("bat", phrases=["down upside"]) == []


@hypothesis_settings(max_examples=25)
@given(st.text(st.characters()))
@example('"unclosed AND (NOT title: *')
@example("\udcff\x00")
@example("word " * 5000)
def test_any_text_is_a_valid_query(sample, text):
    scores = [hit.score for hit in sample.search(text, top=50)]
    assert len(scores) == (36 if text.strip() else 0)
    assert scores == sorted(scores, reverse=True)
    assert all(0 < score <= 1 and math.isfinite(score) for score in scores)


def test_search_many_agrees_with_search(sample):
    many = list(sample.search_many(["a cat", Query("snow", drawing("09"))]))
    for hits, alone in zip(
        many, [sample.search("a cat"), sample.search("snow", drawing("09"), include_examples=True)], strict=True
    ):
        assert ids(hits) == ids(alone)
        assert [hit.score for hit in hits] == pytest.approx([hit.score for hit in alone], rel=1e-3)


def test_it_works_with_0_1_and_3_documents(index):
    assert index.search("boat") == index.search(image=drawing("14")) == []
    index.add([Document("boat", image=drawing("14"))])
    assert index.search("a sailing boat")[0].score > 0.3 > index.search("a tax form")[0].score
    index.add(
        [Document("soup", text="A recipe for lentil soup"), Document("toy", image=drawing("09"), tags=["Zibble"])]
    )
    for query, answer in (("a sailing boat", "boat"), ("dinner", "soup"), ("zibble", "toy"), ("purple monster", "toy")):
        assert index.search(query)[0].id == answer


@pytest.mark.parametrize(
    ("text", "query"),
    [
        ("Café Zoë", "CAFE zoe"),
        ("我的小狗在公园里", "小狗"),
        ("Straße", "STRASSE"),
        ("The Who", "the who"),
        ("Ann\u2019s", "ann"),
    ],
)
def test_case_accents_and_script_do_not_hide_a_word(index, text, query):
    index.add([Document("a", text=text), Document("b", text="something else")])
    assert ids(index.search(query, only="lexical")) == ["a"]


def test_a_word_deep_in_a_long_text_is_found(index):
    index.sync(CORPUS / "corpus.jsonl")
    index.add([Document("long", text="The committee met again and decided nothing. " * 500 + "Quorvath abstained.")])
    assert index.search("Quorvath")[0].id == "long"


def test_any_picture_of_a_document_finds_it(index):
    index.add([Document("album", image=drawing("14"), images=[drawing("15")]), Document("bat", image=drawing("01"))])
    assert index.search("a snowman")[0].id == index.search("a sailing boat")[0].id == "album"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({}, "nothing to search for"),
        ({"text": "x", "top": 0}, "top"),
        ({"text": "x", "only": "magic"}, "lexical"),
        ({"text": b"x"}, "must be a str"),
        ({"text": "x" * 200_000}, "100,000"),
        ({"image": "nowhere.jpg"}, "nowhere.jpg"),
        ({"image": b"not a picture"}, "not a picture"),
        ({"image": 7}, "path, bytes"),
    ],
)
def test_bad_queries_are_explained(sample, arguments, message):
    with pytest.raises(SightwordError, match=message):
        sample.search(**arguments)


def test_searching_a_missing_index_is_an_error_and_creates_nothing(tmp_path):
    with pytest.raises(SightwordError, match="no index"):
        Index(tmp_path / "none").search("x")
    assert not (tmp_path / "none").exists()
