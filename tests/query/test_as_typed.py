"""Codes, kinds and types of file, and did-you-mean over bare pictures."""

import pytest
from PIL import Image

from conftest import drawing, fill, ids, names, sightword
from sightword import Document, Index

ROWS = [
    Document("c", text="Notes on pointers in C for the parser."),
    Document("cpp", text="Notes on templates in C++ for the parser."),
    Document("cs", text="Notes on generics.", tags=["C#"]),
    Document("sku-12", text="A kettle.", fields={"ean": 4006381333931, "colour": "mauve", "year": 2021, "stock": 37}),
    Document("sku-1-2", text="A lamp.", fields={"parts": [{"number": "AB-1234/X"}], "made": "03-May-1987"}),
    Document("manual", text="Before you start the pump, replace the seal ZX-77/B and then tighten all of the bolts."),
    Document("pieces", text="Sku 12. AB 1234 X. ZX 77 B."),
]


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    with Index(tmp_path_factory.mktemp("shop") / "index") as index:
        index.add(ROWS)
        yield index


@pytest.mark.parametrize(
    ("query", "id"),
    [
        ("C", "c"),
        ("c++", "cpp"),
        ("C#", "cs"),
        ("SKU-12", "sku-12"),
        ("4006381333931", "sku-12"),
        ("AB-1234/X", "sku-1-2"),
        ("ZX-77/B", "manual"),
    ],
)
def test_a_code_is_found_as_typed(shop, query, id):
    hits = shop.search(query)
    assert (hits[0].id, hits.matches_well, hits.suggestion) == (id, True, None)
    assert set(ids(shop.search(f'"{query}"', syntax=True))) - {"pieces"} == {id}


@pytest.mark.parametrize("value", ["mauve", "2021", "37", "03-May-1987"])
def test_other_values_are_only_for_filters(shop, value):
    assert not shop.search(phrases=[value])


def test_photos_documents_and_types(index, tmp_path):
    files = {
        "a.png": drawing("01"),
        "b.md": "A bat. ![a bat](shown.png)",
        "shown.png": drawing("03"),
        "c.txt": "A bat.",
    }
    folder = fill(tmp_path / "mixed", files)
    for name in ("d.JPEG", "scan.pdf"):
        Image.open(drawing("02")).convert("RGB").save(folder / name)
    index.sync(folder)

    def found(*query, **options):
        return sorted(set(names(index.search(*query, **options, syntax=True))) - {"shown.png"})

    assert found(kind="photo") == found("kind:photo") == ["a.png", "d.JPEG"]
    assert found(kind="document") == ["b.md", "c.txt", "scan.pdf"]
    assert found(type=["jpg", ".PDF"]) == found("type:jpeg OR type:pdf") == ["d.JPEG", "scan.pdf"]
    assert found("bat -type:md kind:document") == ["c.txt", "scan.pdf"]
    listed = sightword("search", "--type", "txt", "--index", index.path).stdout
    assert ("c.txt" in listed, "b.md" in listed) == (True, False)
    index.add([Document("row", text="A bat.", fields={"type": "pdf"})])
    assert found("type:pdf") == ["row"]


def test_did_you_mean_knows_common_words(index):
    index.add([Document("bare", drawing("01")), Document("near", text="Marek won skins in hours of astronomy.")])
    meant = {"skiis": "skis", "womn": "woman", "hors": "horse", "astronot": "astronaut", "tenis": "tennis"}
    meant |= {"a red frisbe": "a red frisbee", "elefant": "elephant", "marec": "marek"}
    right = [
        "selfie",
        "Priya",
        "COPD",
        "tempeh",
        "Marek",
        "Paris",
        "giraffes",
        "Hund",
        "perro",
        "ein Elefant im Wasser",
        "un chien noir",
        "кошка",
    ]
    meant |= dict.fromkeys(right)
    assert {typed: index.search(typed, only="lexical").suggestion for typed in meant} == meant
