"""Each limit of docs/inputs.md, at it and just past it. The largest are in benchmarks/limits.py."""

import io
import json

import pypdfium2
import pytest
from PIL import Image

from conftest import drawing, fill
from sightword import Document, Index, SightwordError
from sightword_indexer.formats.pages import read_page
from sightword_indexer.formats.pdf import read_pdf
from sightword_indexer.formats.sidecars import read_sidecar
from sightword_indexer.validation import checked

MB = 1 << 20


def blank_pdf(pages):
    document, file = pypdfium2.PdfDocument.new(), io.BytesIO()
    for _ in range(pages):
        document.new_page(10, 10).close()
    document.save(file)
    return file.getvalue()


def xmp(size):
    """Editors keep their masks in it, as one long value."""
    start, end = '<x xmlns:dc="http://purl.org/dc/elements/1.1/"><mask>', "</mask><dc:title>deep</dc:title></x>"
    return start.ljust(size - len(end), "x") + end


@pytest.mark.parametrize(
    ("name", "content", "limit"),
    [
        ("a.html", lambda depth: "<html><body>" + "<div>" * (depth - 2) + "deep", 2048),
        ("a.md", lambda depth: "- " * depth + "deep", 50),
        ("a.md", lambda depth: "> " * depth + "deep", 50),
    ],
)
def test_nesting(tmp_path, name, content, limit):
    assert read_page(str(fill(tmp_path, {name: content(limit)}) / name)).text == "deep"
    with pytest.raises(SightwordError, match=f"the limit of {limit:,};"):
        read_page(str(fill(tmp_path, {name: content(limit + 1)}) / name))


@pytest.mark.parametrize(("name", "content", "limit"), [("a.json", '{"title": "deep"}'.ljust, 4), ("a.xmp", xmp, 32)])
def test_sidecars(tmp_path, name, content, limit):
    assert read_sidecar(str(fill(tmp_path, {name: content(limit * MB)}) / name)).titles == ["deep"]
    with pytest.raises(SightwordError, match=f"the limit of {limit} MB"):
        read_sidecar(str(fill(tmp_path, {name: content(limit * MB + 1)}) / name))


def test_pages_of_a_pdf(tmp_path):
    fill(tmp_path, {"at.pdf": blank_pdf(5000), "past.pdf": blank_pdf(5001)})
    assert read_pdf(str(tmp_path / "at.pdf"), "a").fields == {"pages": 5000}
    with pytest.raises(SightwordError, match="the limit of 5,000"):
        read_pdf(str(tmp_path / "past.pdf"), "a")


@pytest.mark.parametrize(
    ("document", "limit"),
    [
        (lambda count: Document("a", images=[str(drawing("14"))] * count), 200),
        (lambda count: Document("a", text="x" * count), 32 * MB),
        (lambda depth: Document("a", fields={"a": json.loads("[" * depth + "1" + "]" * depth)}), 32),
    ],
)
def test_a_row_or_an_added_document(document, limit):
    assert checked(document(limit), "row").id == "a"
    with pytest.raises(SightwordError, match=f"the limit of {limit:,}"):
        checked(document(limit + 1), "row")


def test_a_page_or_a_pdf_uses_its_first_200_pictures(tmp_path):
    pictures = [Image.new("RGB", (64, 64), (number, 255 * (number % 2), 9 * number % 256)) for number in range(201)]
    pictures[0].save(tmp_path / "a.pdf", save_all=True, append_images=pictures[1:])
    (tmp_path / "a.pdf").write_bytes((tmp_path / "a.pdf").read_bytes().replace(b"0 0 64.0 64.0", b"0 0 99.0 99.0"))
    assert len(read_pdf(str(tmp_path / "a.pdf"), "a").pictures) == 200
    links = "".join(f"![]({number}.png) ![](./{number}.png)" for number in range(201))
    site = fill(tmp_path / "site", {"a.md": links} | {f"{number}.png": drawing("14") for number in range(201)})
    index = Index(tmp_path / "index", encoder="classic")
    index.sync(site)
    assert (len(index.get(str(site / "a.md")).pictures), len(index)) == (200, 2)
