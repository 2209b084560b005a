"""Long texts are found by their passages, beside notes and photos. The texts are model-written."""

import shutil
from itertools import pairwise

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from articles import SUBJECTS, article
from conftest import drawing, fill, ids
from pdfs import pdf
from sightword import Document, Index
from sightword_engine.text.passages import LONGEST_PASSAGE
from sightword_query.request.options import EXTENTS

FACT = (
    "The caretaker keeps bees on the roof of the town hall. His six hives gave forty kilos of honey last summer, "
    "which was sold in jars at the front desk. He has been stung twice, and now wears a veil when he opens them."
)
ASIDES = {"council": FACT, "law": "Counsel came late, by motorcycle.", "music": "The soloist was Ilse Quarnstrom."}
NOTES = {"visit": "The doctor examined my knee.", "shopping": "Buy milk, eggs and rice.", "car": "Fix a tyre."}
PHOTOS = ["cat", "coffee", "motorcycle", "astronaut", "bricks", "lawn", "temple"]


@pytest.fixture(scope="module")
def library(sample, tmp_path_factory):
    """Articles, some with an aside in the middle; notes; photos without words; and a PDF."""
    with Index(tmp_path_factory.mktemp("library") / "index") as index:
        index.add([])
        shutil.copy(sample.path / "encodings.sqlite", index.path)
        texts = {subject: article(subject, 1) for subject in SUBJECTS}
        texts |= {one: f"{article(one, 3)}\n\n{aside} {article(one, 2, seed=1)}" for one, aside in ASIDES.items()}
        documents = [Document(id, text=text) for id, text in (texts | NOTES).items()]
        documents += [Document(id, sample.get(id).pictures[0]) for id in PHOTOS]
        index.add(documents)
        yield index


@pytest.fixture(scope="module")
def unread(tmp_path_factory):
    """Cutting needs no model."""
    with Index(tmp_path_factory.mktemp("unread") / "index", encoder="classic") as index:
        yield index


def passages_of(index, id, **options):
    """In the order of the text. Each has the title, so each is a hit."""
    hits = index.search(index.get(id).title, passages=True, within=id, top=1000, senses=False, **options)
    return sorted(hits, key=lambda hit: hit.start)


def assert_covered_once(text, hits):
    assert "".join("".join(hit.passage for hit in hits).split()) == "".join(text.split())
    assert all(hit.passage == text[hit.start : hit.end] == hit.passage.strip() for hit in hits)
    assert all(first.end <= second.start for first, second in pairwise(hits))


pieces = st.sampled_from(
    ["word ", "x", "It ends. ", "\n", "\n\n", "\n# Part\n", " ", "слово ", "文。", "字", "🙂", "\xa0"]
)
texts = st.lists(st.builds(str.__mul__, pieces, st.integers(1, 700)), max_size=6).map("".join).filter(str.strip)


@settings(max_examples=12)
@given(texts)
@example("word " * 600 + "字" * 1200)
def test_passages_hold_all_of_any_text_once_and_are_short(unread, text):
    unread.add(Document("any", title="Heading", text=text))
    hits = passages_of(unread, "any")
    assert_covered_once(unread.get("any").text, hits)
    assert max(len(hit.passage.encode()) for hit in hits) <= LONGEST_PASSAGE


def test_no_passage_crosses_a_page(unread, tmp_path):
    lines = [
        [f"page{number} line {line} of the whole book" for line in range(count)]
        for number, count in enumerate((2, 55, 1), 1)
    ]
    unread.sync(fill(tmp_path, {"lines.pdf": pdf(*lines)}))
    hits = sorted(unread.search("line", passages=True, type="pdf", senses=False), key=lambda hit: hit.start)
    assert_covered_once(hits[0].document.text, hits)
    assert [hit.page for hit in hits] == [1, 2, 2, 3]
    assert all(hit.passage.count("page") == hit.passage.count(f"page{hit.page}") for hit in hits)
    pages = unread.search("line", passages=True, type="pdf", senses=False, extent="page")
    assert all(hit.passage.split() == " ".join(lines[hit.page - 1]).split() for hit in pages)


def test_a_fact_deep_in_a_long_text_is_found_by_a_paraphrase(library):
    hit = library.search("how much did the beekeeper harvest")[0]
    assert (hit.id, FACT in hit.passage) == ("council", True)
    assert hit.document.text[hit.start : hit.end] == hit.passage
    assert hit.start > LONGEST_PASSAGE


def test_length_alone_earns_nothing(index):
    paragraph = article("bread", 1)
    texts = {"once": paragraph, "often": "\n\n".join([paragraph] * 8), "padded": f"{paragraph}\n\n{article('law')}"}
    index.add(Document(id, text=text) for id, text in (texts | {"other": article("music", 1)}).items())
    for query in ("how to bake a loaf", "dough"):
        scores = {hit.id: hit.score for hit in index.search(query, senses=False)}
        assert scores["once"] >= max(scores["often"], scores["padded"]) > scores["other"]


@pytest.mark.parametrize(("within", "extent"), [(None, None), *(("council", extent) for extent in EXTENTS)])
def test_pages_of_passages_neither_repeat_nor_skip(library, within, extent):
    def places(**options):
        hits = library.search("budget deficit", passages=True, within=within, **options)
        assert all(hit.passage == hit.document.text[hit.start : hit.end] for hit in hits)
        return [(hit.id, hit.start, hit.end) for hit in hits]

    whole, plain = places(top=100, extent=extent), places(top=100)
    assert [
        one for offset in range(0, len(whole) + 3, 3) for one in places(top=3, offset=offset, extent=extent)
    ] == whole
    assert len(set(plain)) == len(plain) == len(whole)
    assert {id for id, _, _ in whole} == ({within} if within else {*SUBJECTS, *NOTES, *PHOTOS})
    for (id, start, end), (_, first, last) in zip(whole, plain, strict=True):
        if extent == "snippet":
            assert first <= start <= end <= min(last, start + 400)
        else:
            assert (start, end) == ((0, len(library.get(id).text)) if extent == "document" else (first, last))


@pytest.mark.parametrize(
    ("query", "best"), [("motorcycle", "motorcycle"), ("Quarnstrom", "music"), ("physician", "visit")]
)
def test_photos_notes_and_articles_are_ranked_together(library, query, best):
    hits = library.search(query)
    assert (hits[0].id, hits.matches_well) == (best, True)


def test_a_picture_finds_the_article_on_its_subject(library):
    assert library.search(image=drawing("14"), kind="text")[0].id == "sailing"


@pytest.mark.parametrize(
    ("present", "options"),
    [("a cat", {"kind": "photo"}), ("orchestra", {"within": "music"}), ("a cup of coffee", {"within": "coffee"})],
)
def test_an_absent_thing_does_not_match_among_few_documents(library, present, options):
    assert library.search(present, cutoff=True, **options)
    for absent in ("giraffe", "a volcano erupting at night"):
        hits = library.search(absent, cutoff=True, **options)
        assert (ids(hits), hits.matches_well) == ([], False)


def test_without_works_beside_long_texts(library):
    hits = library.search("a motorcycle without a rider", cutoff=True)
    assert hits[0].id == "motorcycle"
