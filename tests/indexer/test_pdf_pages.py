import sqlite3
from contextlib import closing

import pytest
from PIL import Image

from conftest import drawing, fill
from pdfs import A4, pdf, scan
from sightword import Index
from sightword_engine.store.catalog import Catalog


def indexed(tmp_path, content, **options):
    index = Index(tmp_path / "index", encoder="classic")
    report = index.sync(fill(tmp_path / "files", {"a.pdf": content}), **options)
    return index, report


def record_of(tmp_path):
    with closing(Catalog(tmp_path / "index")) as catalog:
        return catalog.get(str(tmp_path / "files/a.pdf"))


def test_each_page_has_its_place_in_the_text_and_its_picture(tmp_path, caplog):
    content = pdf(["one"], [], [scan("Invoice")], ["four", drawing("14")], ["one"], [])
    indexed(tmp_path, content)
    record = record_of(tmp_path)
    assert (record.document.text, record.figure_pages) == ("one\nfour\none", [4])
    assert [page.start for page in record.pages] == [0, 4, 4, 4, 9, 12]
    assert [bool(page.digest) for page in record.pages] == [True, False, True, True, True, False]
    assert record.pages[0].digest == record.pages[4].digest != record.pages[3].digest
    assert not [entry for entry in caplog.records if entry.name.startswith("pypdfium2")]


@pytest.mark.parametrize("size", [A4, (1e7, 1e7), (3, 14400)])
def test_a_bare_scan_of_any_size_is_a_document(tmp_path, size):
    index, report = indexed(tmp_path, pdf([Image.open(drawing("14"))], size=size))
    record = record_of(tmp_path)
    assert (len(index), report.skipped, record.digests, len(record.all_digests)) == (1, [], [], 1)


def test_a_page_that_cannot_be_drawn_costs_only_its_picture(tmp_path):
    content = pdf(["one", scan("x").resize((1000, 1000))], ["two"])
    content = content.replace(b"/Height 1000", b"/Height 99999").replace(b"/Width 1000", b"/Width 9999")
    _, report = indexed(tmp_path, content)
    record = record_of(tmp_path)
    assert (record.document.text, [bool(page.digest) for page in record.pages]) == ("one\ntwo", [False, True])
    assert [problem.place.partition(", ")[2] for problem in report.skipped] == ["page 1, a picture"]


def test_the_text_of_a_scan_lands_in_its_own_page(tmp_path):
    pytest.importorskip("rapidocr")
    indexed(tmp_path, pdf(["one"], [scan("Invoice for plumbing")], ["three"]), ocr=True)
    record = record_of(tmp_path)
    assert record.document.text[record.pages[1].start : record.pages[2].start] == "Invoice for plumbing\n"


def test_check_draws_lost_pages_again(tmp_path):
    index, _ = indexed(tmp_path, pdf(["one"], ["two"]))
    before = record_of(tmp_path)
    with closing(sqlite3.connect(tmp_path / "index/encodings.sqlite")) as database, database:
        database.execute("DELETE FROM encodings")
    assert index.check() == ["1 documents lacked the encoding of a picture"]
    assert (index.check(), record_of(tmp_path)) == ([], before)
