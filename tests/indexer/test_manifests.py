import csv
import io
import json
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import settings as hypothesis_settings
from hypothesis import strategies as st

from conftest import drawing, fill, write_rows
from sightword import Document, Index, SightwordError
from sightword_engine.io.rows import read_rows
from sightword_engine.store.sources import SourceOptions
from sightword_indexer.sources import list_source, source_at
from sightword_indexer.sources.listing import Listing

CLEAN = 'id,image,text,tags,year\n007,a.png,"Zoë, at sea","boat; summer",2021\nb,,"Two\nlines",,\n'


def listed(path, **columns):
    listing = list_source(Listing(source_at(path), SourceOptions(columns=columns)))
    return [entry.read()[0] for entry in listing.entries.values()], listing.failures


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("m.csv", CLEAN),
        ("m.csv", CLEAN.replace("at sea", "at sea\0\0")),
        ("m.CSV", CLEAN.replace("\n", "\r\n").encode("utf-8-sig")),
        ("m.csv", CLEAN.encode("cp1252")),
        ("m.csv", "sep=;\n" + CLEAN.replace(",", ";").replace("Zoë;", "Zoë,")),
        ("m.tsv", CLEAN.replace(",", "\t").replace("Zoë\t", "Zoë,").encode("utf-16")),
        ("m.csv", "Text,,,,\nMy pictures, 2021\n\n" + CLEAN.replace("id,image,text", " ID , Image,TEXT") + ",,,,\n\n"),
    ],
)
def test_a_table_as_spreadsheets_save_it(tmp_path, name, content):
    first = Document(
        "007", str(tmp_path / "a.png"), text="Zoë, at sea", tags=["boat", "summer"], fields={"year": "2021"}
    )
    assert listed(fill(tmp_path, {name: content}) / name) == ([first, Document("b", text="Two\nlines")], [])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("sku,blurb\n1,x\n", "--column"),
        ('id,text\n1,ok\n2,"open\n3,x\n', "row 3"),
        pytest.param("id,text\n1,x" + "\0" * 512 + "y\n", "not a text file", id="zeroed"),
        ("id,text,Text\n1,x,y\n", "two columns"),
        ("id,text\n1,one, two\n", "row 2.*quotes"),
    ],
)
def test_a_bad_table_names_the_row_or_the_remedy(tmp_path, content, message):
    with pytest.raises(SightwordError, match=message):
        listed(fill(tmp_path, {"m.csv": content}) / "m.csv")


def test_columns_can_be_named_and_are_remembered(tmp_path):
    table = fill(tmp_path, {"m.csv": "SKU,Name,Blurb,Care,text\n1,Mug,Blue,Hand wash,x\n"}) / "m.csv"
    index = Index(tmp_path / "index", encoder="classic")
    with pytest.raises(SightwordError, match="no column 'blrub'"):
        index.sync(table, columns={"text": "blrub"})
    index.sync(table, columns={"id": "sku", "title": "Name", "text": "Blurb,Care"})
    assert index.get("1") == Document("1", title="Mug", text="Blue\nHand wash")
    assert index.sync(table).unchanged == 1


def test_beir_and_coco_layouts(tmp_path):
    beir = write_rows(tmp_path / "corpus.jsonl", [{"_id": "d1", "title": "T", "text": "x", "metadata": {"url": "u"}}])
    assert listed(beir)[0] == [Document("d1", title="T", text="x", fields={"url": "u"})]
    notes = [{"image_id": 9, "caption": "A boat."}, {"image_id": 9, "caption": "Sails."}]
    coco = json.dumps({"images": [{"id": 9, "file_name": "9.png"}], "annotations": notes})
    fill(tmp_path, {"annotations/captions_val2017.json": coco, "val2017/9.png": drawing("14")})
    expected = Document("9", str(tmp_path / "val2017/9.png"), text="A boat.\nSails.")
    assert listed(tmp_path / "annotations/captions_val2017.json")[0] == [expected]


@pytest.mark.parametrize(
    "metadata",
    [
        {"metadata.jsonl": '{"file_name": "x/a.png", "caption": "A boat", "n": "1"}'},
        {"metadata.csv": "file_name,text,n\nx/a.png,A boat,1"},
    ],
)
def test_hugging_face_metadata_describes_a_folder_or_stands_alone(tmp_path, metadata):
    folder = fill(tmp_path / "data", metadata | {"x/a.png": drawing("14")})
    for source in (folder, folder / next(iter(metadata))):
        (document,) = listed(source)[0]
        assert (document.id, document.text, document.fields["n"]) == (str(folder / "x/a.png"), "A boat", "1")


VALUES = st.recursive(
    st.none() | st.booleans() | st.floats() | st.text(max_size=5),
    lambda inner: (
        st.lists(inner, max_size=2)
        | st.dictionaries(st.sampled_from(["file_name", "caption", "id"]), inner, max_size=2)
    ),
    max_leaves=4,
)
KEYS = [
    "id",
    "_id",
    "image",
    "images",
    "file_name",
    "title",
    "text",
    "tags",
    "fields",
    "metadata",
    "annotations",
    "caption",
]


@hypothesis_settings(max_examples=200)
@given(st.dictionaries(st.sampled_from(KEYS), VALUES), st.text('ab,;\t"\n\\ ', max_size=30))
def test_any_manifest_is_read_or_refused_cleanly(tmp_path, row, table):
    for name, content in (("m.jsonl", json.dumps(row)), ("m.csv", f"id,text,image\n{table}")):
        with suppress(SightwordError):
            documents = listed(fill(tmp_path, {name: content}) / name)[0]
            assert all(document.id.strip() and isinstance(document.text, str) for document in documents)


@pytest.mark.parametrize(
    ("name", "content", "texts"),
    [
        ("m.csv", "text,kind,use\nfirst,photo,x\nsecond,image,title\n", ["first", "second"]),
        ("m.csv", "id,text\n1,one\nTotal,\n", ["one"]),
        ("m.csv", "image,text\na.png,one\na.png,two\n", ["one\ntwo"]),
        ("m.tsv", 'id\ttext\n1\t"Jaws" is a film\n', ['"Jaws" is a film']),
        ("m.tsv", 'id\ttext\n1\t"a\tb"\n2\t"c\n""d"""\n', ["a\tb", 'c\n"d"']),
        ("m.tsv", 'id\ttext\n1\t"a\tb"\n2\t"Jaws" too\n3\t"c\nd"', ["a\tb", '"Jaws" too', "c\nd"]),
        ("m.tsv", 'id\ttext\n1\t"Jaws" too\n2\t"a\n3\t5"\n4\t"b"', ['"Jaws" too', '"a', '5"', '"b"']),
        ("m.json", '{"title": "Export", "data": [{"text": "one"}, {"text": "two"}]}', ["one", "two"]),
    ],
)
def test_awkward_manifests_are_not_misread(tmp_path, name, content, texts):
    documents, failures = listed(fill(tmp_path, {name: content}) / name)
    assert ([document.text for document in documents], failures) == (texts, [])


@given(st.lists(st.lists(st.text('a"\t\n ', max_size=5), min_size=2, max_size=2), max_size=4))
def test_any_tsv_that_a_spreadsheet_writes_is_read_back(tmp_path, rows):
    table, numbered = io.StringIO(), [[str(number), *row] for number, row in enumerate(rows)]
    csv.writer(table, delimiter="\t").writerows([["id", "title", "text"], *numbered])
    read = read_rows(str(fill(tmp_path, {"m.tsv": table.getvalue()}) / "m.tsv"), ["id", "title", "text"])
    assert [list(row.values()) for _, row in read] == [[cell.strip() for cell in row] for row in numbered]


@pytest.mark.parametrize(("name", "separator"), [("m.csv", ","), ("m.tsv", "\t")])
def test_a_long_cell_is_read_and_the_hosts_limit_stays(tmp_path, name, separator):
    table = fill(tmp_path, {name: f'id,text\n1,"{"x" * 200_000}"\n2,y\n'.replace(",", separator)}) / name
    seen = [(len(row["text"]), csv.field_size_limit()) for _, row in read_rows(str(table), ["id", "text"])]
    assert seen == [(200_000, 131_072), (1, 131_072)]


def test_a_broken_metadata_file_wipes_no_caption(tmp_path):
    folder = fill(tmp_path / "data", {"metadata.csv": "file_name,text\na.png,A boat", "a.png": drawing("14")})
    index = Index(tmp_path / "index", encoder="classic")
    index.sync(folder)
    assert len(index.sync(fill(folder, {"metadata.csv": 'file_name,text\na.png,"A boat'})).skipped) == 1
    assert index.get(str(folder / "a.png")).text == "A boat"
