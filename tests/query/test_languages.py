"""Texts in other languages than English. All of them are model-written."""

import pytest

from conftest import ids
from sightword import Document, Index

TEXTS = {
    "de": "Herr Müller hat die alten Häuser an der Ecke gekauft und zahlt dafür eine hohe Gebühr.",
    "ru": "Мы купили новую машину в Москве, потому что старая сломалась.",
    "ar": "زرت المستشفى والمكتبة الجمـــيلة",
    "corn": "Grill the corn until it is brown.",
    "hat": "A man with a hat waits for the train.",
}


@pytest.fixture(scope="module")
def texts(tmp_path_factory):
    with Index(tmp_path_factory.mktemp("languages") / "index", encoder="classic") as index:
        index.add(Document(id, text=text) for id, text in TEXTS.items())
        yield index


@pytest.mark.parametrize(
    ("query", "id", "marked"),
    [
        ("Haus", "de", "Häuser"),
        ("Mueller", "de", "Müller"),
        ("Москва", "ru", "Москве"),
        ("новый", "ru", "новую"),
        ("جميلة", "ar", "الجمـــيلة"),
    ],
)
def test_a_word_finds_its_other_forms(texts, query, id, marked):
    hit = texts.search(query, only="lexical")[0]
    assert (hit.id, [hit.passage[start:stop] for start, stop in hit.highlights]) == (id, [marked])
    assert len(texts.explain(hit).words) == 1


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ('"altes Haus"', ["de"]),
        ('"Haus altes"', []),
        ('"новая машина" OR corn', ["corn", "ru"]),
        ("Haus AND Gebühren", ["de"]),
        ("(Haus OR машина) -Москва", ["de"]),
        ("Häus*", ["de"]),
        ('"corner"', []),  # its German stem is "corn"
    ],
)
def test_the_syntax_works_in_each_language(texts, query, expected):
    assert sorted(ids(texts.search(query, syntax=True, only="lexical"))) == expected


def test_function_words_are_those_of_the_query(texts):
    assert texts.explain(texts.search("wer hat das Haus gekauft", only="lexical")[0]).words == ["haus", "gekauft"]
    assert texts.explain(texts.search("man with hat", only="lexical")[0]).words == ["man", "hat"]
