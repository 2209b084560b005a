import base64
import ctypes
import io
import re
from contextlib import suppress

import pypdfium2
import pytest
from hypothesis import given
from hypothesis import settings as hypothesis_settings
from hypothesis import strategies as st
from PIL import Image

from conftest import drawing, fill, names
from sightword import Index, SightwordError
from sightword_indexer.formats.pages import read_page
from sightword_indexer.formats.pdf import read_pdf

MARKDOWN = """---
title: "Holidays"
date: 2021-03-16
tags: [travel, Family]
author: ada
---
We went twice. {{< subscribe >}}

![Our dinghy](/pix/boat.png "At anchor")

In winter we stayed in. ![[snow man.png]]
![gone](nowhere.png) ![remote](https://example.invalid/x.png) ![outside](../../outside.png)
"""


def pdf(pages):
    """Each page is a line of text, under a picture if one is named."""
    document = pypdfium2.PdfDocument.new()
    for picture, line in pages:
        page = document.new_page(400, 400)
        if picture:
            image = pypdfium2.PdfImage.new(document)
            image.set_bitmap(pypdfium2.PdfBitmap.from_pil(Image.open(drawing(picture)).convert("RGB")))
            image.set_matrix(pypdfium2.PdfMatrix().scale(200, 200).translate(50, 150))
            page.insert_obj(image)
        text = pypdfium2.raw.FPDFPageObj_NewTextObj(document, b"Helvetica", 12)
        wide = ctypes.create_string_buffer(f"{line}\0".encode("utf-16-le"))
        pypdfium2.raw.FPDFText_SetText(text, ctypes.cast(wide, pypdfium2.raw.FPDF_WIDESTRING))
        pypdfium2.raw.FPDFPageObj_Transform(text, 1, 0, 0, 1, 50, 130)
        pypdfium2.raw.FPDFPage_InsertObject(page, text)
        page.gen_content()
    file = io.BytesIO()
    document.save(file)
    return file.getvalue()


def test_a_page_and_its_pictures_make_one_hit_that_points_at_the_best(index, tmp_path):
    fill(tmp_path, {"outside.png": drawing("01")})
    files = {"content/trip.md": MARKDOWN, "static/pix/boat.png": drawing("14"), "notes/snow man.png": drawing("15")}
    site = fill(tmp_path / "site", files | {"static/loose.png": drawing("03")})
    index.sync(site)
    page = index.get(str(site / "content/trip.md"))
    assert (len(index), page.title, page.tags) == (2, "Holidays", ["travel", "Family"])
    assert page.fields == {"date": "2021-03-16", "year": 2021, "author": "ada"}
    assert page.captions[0].startswith("Our dinghy At anchor")
    assert "subscribe" not in page.text
    for query, picture in (("a sailing boat", "static/pix/boat.png"), ("a snowman", "notes/snow man.png")):
        hit = index.search(query)[0]
        assert (hit.id, hit.picture) == (page.id, str(site / picture))


def test_a_page_follows_changes_to_its_pictures(index, tmp_path):
    site = fill(tmp_path / "site", {"a.md": "![x](x.png)", "b.txt": "other"})
    index.sync(site)
    for picture, query in (("14", "a sailing boat"), ("15", "a snowman")):
        assert index.sync(fill(site, {"x.png": drawing(picture)})).updated == 1
        assert index.search(query)[0].score > 0.2
    index.sync(fill(site, {"a.md": "No picture now."}))
    assert len(index) == 3


def test_html_gives_what_a_reader_sees(tmp_path):
    inline = base64.b64encode(drawing("15").read_bytes()).decode()
    markup = f"""<html><head><title>Boats &amp; more</title><meta name="Keywords" content="sea, sail">
    <style>p {{}}</style><body><nav>Home</nav><script>alert(1)</script><p>A <b>sm</b>all
    boat.<p>Next<figure><img src="blank.gif" data-src="My%20Boat.PNG?v=2" alt="dinghy">
    <figcaption>At anchor</figcaption></figure>
    <img src="data:image/png;base64,{inline}"><img src="logo.png">"""
    others = {f"{number}.html": '<img src="logo.png">x' for number in range(5)}
    site = fill(
        tmp_path / "site", {"a.html": markup, "my boat.png": drawing("14"), "logo.png": drawing("01"), **others}
    )
    index = Index(tmp_path / "index", encoder="classic")
    index.sync(site)
    page = index.get(str(site / "a.html"))
    assert (page.title, page.tags, page.text) == (
        "Boats & more",
        ["sea", "sail"],
        "A small boat.\nNext\ndinghy\nAt anchor",
    )
    assert (page.image, len(page.pictures), page.captions[0][:17]) == (
        str(site / "my boat.png"),
        2,
        "dinghy. At anchor",
    )
    assert index.get(str(site / "logo.png"))


def test_a_pdf_gives_its_text_and_its_captioned_pictures(index, tmp_path):
    paper = pdf(
        [
            ("14", "Figure 1: our dinghy"),
            *[(None, "Nothing much happened on this page.")] * 30,
            (None, "Quorvath objected."),
        ]
    )
    report = index.sync(fill(tmp_path / "files", {"paper.pdf": paper, "bad.pdf": paper[:99], "b.png": drawing("15")}))
    assert [problem.cause for problem in report.skipped] == ["not a readable PDF; replace or remove it"]
    assert index.get(str(tmp_path / "files/paper.pdf")).captions == ["Figure 1: our dinghy"]
    assert names(index.search(image=drawing("14")))[0] == "paper.pdf"
    assert index.search("Quorvath")[0].passage == "Quorvath objected."


def test_a_pdf_whose_title_is_cut_inside_an_emoji(tmp_path):
    paper = pdf([(None, "Hello")]).replace(b"/Creator(PDFium)", b"/Title<FEFF00480069D83D>")
    document = read_pdf(str(fill(tmp_path, {"a.pdf": paper}) / "a.pdf"), "a")
    assert (document.title, document.page_texts) == ("Hi", ["Hello"])


def test_a_bad_page_or_picture_of_a_pdf_costs_only_itself(tmp_path):
    paper = pdf([(None, "one"), ("14", "two"), ("15", "three")])
    paper = re.sub(rb"/Kids\[ ?\d+", b"/Kids[ 0", paper).replace(b"/BitsPerComponent 8", b"/BitsPerComponent 7", 1)
    failures = []
    document = read_pdf(str(fill(tmp_path, {"a.pdf": paper}) / "a.pdf"), "a", failures)
    assert (document.page_texts, document.captions) == (["", "two", "three"], ["three"])
    assert [failure.place.partition(", ")[2] for failure in failures] == ["page 1", "page 2, a picture"]


@pytest.mark.parametrize("error", [KeyError("x"), MemoryError()])
@pytest.mark.parametrize(
    ("reader", "culprit", "kept"), [("pages.read_page", "a.md", 2), ("sidecars.read_sidecar", "b.txt", 3)]
)
def test_whatever_a_reader_throws_costs_one_file(tmp_path, monkeypatch, error, reader, culprit, kept):
    def failing(_):
        raise error

    monkeypatch.setattr(f"sightword_indexer.formats.{reader}", failing)
    site = fill(tmp_path / "site", {"a.md": "page", "b.png": drawing("14"), "b.txt": "boat", "c.txt": "text"})
    report = Index(tmp_path / "index", encoder="classic").sync(site)
    assert ([problem.place for problem in report.skipped], report.added) == ([str(site / culprit)], kept)


def test_half_an_emoji_in_any_text_costs_nothing(tmp_path):
    files = {"a.md": '---\ntitle: "boat \\ud83d"\n---\n', "b.png": drawing("14"), "b.json": '{"text": "boat \\ud83d"}'}
    index = Index(tmp_path / "index", encoder="classic")
    index.sync(fill(tmp_path / "site", files))
    assert sorted(names(index.search("boat", only="lexical"))) == ["a.md", "b.png"]


def test_each_picture_of_a_page_learns_from_its_own_caption(index, tmp_path):
    filler = "\n\n" + "and so on " * 30 + "\n\n"
    pages = {
        f"{n}.md": f"![Zibble]({toy}.png){filler}![Flappy]({bat}.png)"
        for n, (toy, bat) in enumerate([("09", "01"), ("10", "02")])
    }
    index.sync(
        fill(tmp_path / "site", pages | {f"{name}.png": drawing(name) for name in ("09", "10", "01", "02", "14", "15")})
    )
    assert [index.annotate(drawing(f"query-{name}"))[0].word for name in ("toy", "bat")] == ["Zibble", "Flappy"]


def test_nesting_and_alias_bombs_are_harmless(tmp_path):
    with pytest.raises(SightwordError, match="nested deeper"):
        read_page(str(fill(tmp_path, {"a.html": "<div>" * 5000 + "deep"}) / "a.html"))
    aliases = "a0: &a0 [x, x]\n" + "".join(f"a{n}: &a{n} [{', '.join([f'*a{n - 1}'] * 9)}]\n" for n in range(1, 30))
    assert read_page(str(fill(tmp_path, {"a.md": f"---\n{aliases}---\nbody"}) / "a.md")).fields == {"a0": ["x", "x"]}


PIECES = [
    "---\n",
    "+++\n",
    "title: ",
    "tags",
    "[",
    "]",
    "![[",
    "![",
    "](",
    ")",
    "<img ",
    "src=",
    "<figure>",
    "</",
    ">",
    "{{<",
    ">}}",
    "\n",
    "date: 2021-13-45",
    "a",
    '"',
    ":",
    "&",
    "!!",
]


@hypothesis_settings(max_examples=200)
@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=3), max_size=25), st.sampled_from(["a.md", "a.html"]))
def test_any_page_is_read_or_refused_cleanly(tmp_path, pieces, name):
    with suppress(SightwordError):
        page = read_page(str(fill(tmp_path, {name: "".join(pieces)}) / name))
        assert all(isinstance(text, str) for text in [page.title, page.text, *page.tags])


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.md", "Wrap it in a <script> tag.\n\nŁódź"),
        ("a.md", "".join(f"{'  ' * depth}- item\n" for depth in range(15)) + "\nŁódź"),
        ("a.html", "<html><body>one</body></html><p>Łódź"),
        ("a.html", '<meta charset="iso-8859-2"><p>Łódź'.encode("iso-8859-2")),
    ],
)
def test_no_text_is_lost(tmp_path, name, content):
    assert read_page(str(fill(tmp_path, {name: content}) / name)).text.endswith("Łódź")


def test_front_matter_stays_as_typed(tmp_path):
    page = read_page(str(fill(tmp_path, {"a.md": "---\ntitle: 1:30\ntags: [no, 3.10]\nd: !!int ''\n---\n"}) / "a.md"))
    assert (page.title, page.tags) == ("1:30", ["no", "3.10"])


@pytest.mark.parametrize(
    "front",
    [
        "---\ntitle: Trip: day one\ntags: [private, sea]\n---",
        "---\ntags:\n\t- private\n# and\n\t- sea\n---",
        "\ufeff\ufeff---\ntags: private, sea\n---",
        "---\ntitle: x\n tags: [private, sea\n---",
        "---\ntags:private,sea\n---",
        "---\ntags: #private #sea\n---",
        "---\ntags:\n  - #private\n  - sea # at last\n---",
        "---\ntags: [#private, #sea]\n---",
        "---\ntags: private\nTags: sea\n---",
        "---\ntag: [[private], {name: sea}]\n---",
        "---\nusual: &usual [private, sea]\ntags: *usual\n---",
        "---\nparams:\n  tags: [private, sea]\n---",
        '---\ntags = ["private", "sea"]\n---',
        '+++\ntitle = Trip\ntags = [\n  "private",\n  "sea",\n]\n+++',
        "+++\ntags = [private, sea]\n+++",
        '+++\n[taxonomies]\ntags = ["private", "sea"]\n+++',
        pytest.param(f"---\nnotes: {'x' * 70_000}\ntags: [private, sea]\n---", id="long"),
    ],
)
@pytest.mark.parametrize("name", ["a.md", "a.html"])
def test_tags_arrive_however_they_are_typed(tmp_path, name, front):
    page = read_page(str(fill(tmp_path, {name: f"{front}\nBody"}) / name))
    assert (page.tags, page.text, page.failures) == (["private", "sea"], "Body", [])


@pytest.mark.parametrize(
    ("front", "cause"),
    [
        ("---\ntitle: Trip: day one\ntags: [private]\n", "close it with ---"),
        ("---\ntitle: Trip: day one\ntags [secret]\ntags: private\n---", "'tags [secret]' is not valid YAML"),
        ("---\ntitle: Trip: day one\ntags:\n- private\n- secret: yes\n---", "put it in quotes"),
    ],
)
def test_front_matter_in_doubt_gives_what_it_can_and_a_warning(tmp_path, front, cause):
    index, site = Index(tmp_path / "index", encoder="classic"), fill(tmp_path / "site", {"a.md": f"{front}\nBody"})
    (problem,) = index.sync(site).skipped
    page = index.get(str(site / "a.md"))
    assert (page.title, page.tags) == ("Trip: day one", ["private"])
    assert cause in problem.cause


@pytest.mark.parametrize("front", ["- tags: [private]", "title: a\n  tags:[private]", "tags:\n  private: true"])
def test_tags_that_cannot_be_made_out_get_a_warning(tmp_path, front):
    page = read_page(str(fill(tmp_path, {"a.md": f"---\n{front}\n---\n"}) / "a.md"))
    assert (page.tags, len(page.failures)) == ([], 1)


def test_prose_between_ruled_lines_is_not_front_matter(tmp_path):
    page = read_page(str(fill(tmp_path, {"a.md": "---\nWe went twice.\n\n---\nBody"}) / "a.md"))
    assert (page.text, page.failures) == ("We went twice.\nBody", [])


def test_a_page_takes_only_the_pictures_it_means_and_keeps_their_words(tmp_path):
    site = fill(tmp_path / "site", {"trips/cover.png": drawing("01"), "gone.png": drawing("02")})
    exif = Image.Exif()
    exif[270] = "Grandma Zelda"
    Image.open(drawing("14")).convert("RGB").save(site / "own.jpg", exif=exif)
    (site / "out.png").symlink_to(drawing("15"))
    index = Index(tmp_path / "index", encoder="classic")
    index.sync(site)
    index.remove(str(site / "gone.png"))
    index.sync(fill(site, {"a.md": "![](cover.png) ![](own.jpg) ![](out.png) ![](gone.png)"}))
    (hit,) = index.search("Zelda", only="lexical")
    assert hit.document.pictures == [str(site / "own.jpg")]
