import base64
import io
import shutil

import httpx
import pytest
from PIL import Image
from playwright.sync_api import expect, sync_playwright

from conftest import drawing, fill, json_lines, serving, sightword
from pdfs import pdf
from sightword import Index
from sightword.langchain import SightwordRetriever

CHROMIUM = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
FILLER = ["The committee met again, and nothing much was decided at that meeting."] * 5
REPORT = [[*FILLER, drawing("14")], [*FILLER, "Quorvath objected."], FILLER, ["Quorvath resigned.", *FILLER]]


@pytest.fixture(scope="module")
def shelf(tmp_path_factory):
    """An index, and the id of the report in it."""
    folder = tmp_path_factory.mktemp("shelf")
    inline = f'<p>Zanthor</p><img src="data:image/png;base64,{base64.b64encode(drawing("15").read_bytes()).decode()}">'
    with Index(folder / "index", encoder="classic") as index:
        index.sync(fill(folder / "files", {"report.pdf": pdf(*REPORT), "page.html": inline}))
        yield index, str(folder / "files/report.pdf")


@pytest.fixture(scope="module")
def link(shelf):
    with serving("--index", shelf[0].path) as link:
        yield link


def test_the_command_line_says_where_a_hit_is(shelf):
    index, report = shelf
    search = "search", "--index", index.path
    row = json_lines(sightword(*search, "objected", "--json"))[0]
    assert (row["page"], index.get(report).text[row["start"] : row["end"]]) == (2, row["passage"])
    heading, snippet, picture, *_ = sightword(*search, "objected", "--thumbnails").stdout.splitlines()
    assert heading.endswith(f"(page 2, characters {row['start']}-{row['end']})")
    assert "Quorvath objected" in snippet
    assert "\u2580" in picture
    assert sightword(*search, "Quorvath", "--passages", "--within", report, "--paths").stdout == f"{report}\n"


def test_langchain_tells_the_passages_of_a_document_apart(shelf):
    index, report = shelf
    options = {"passages": True, "within": report}
    found = SightwordRetriever(index=index, k=2, search_kwargs=options).invoke("Quorvath")
    assert sorted((one.metadata["id"], one.metadata["page"]) for one in found) == [(report, 2), (report, 4)]
    assert found[0].id != found[1].id


def test_pages_and_figures_are_drawn_only_from_the_file_that_was_indexed(shelf, link):
    (_, report), (url, token) = shelf, link.split("/#token=")
    with httpx.Client(base_url=url, headers={"authorization": f"Bearer {token}"}, trust_env=False) as client:

        def size(url, **asked):
            reply = client.get(url, params=asked or None)
            return Image.open(io.BytesIO(reply.content)).size if reply.is_success else reply.status_code

        on_page, inline = (
            client.get("/api/search", params={"q": q}).json()["hits"][0] for q in ("objected", "Zanthor")
        )
        assert (on_page["page"], size(on_page["thumbnail"])) == (2, (339, 480))
        assert size(inline["thumbnail"]) == size("/api/thumbnail", id=report, picture=0) != 404
        assert size("/api/thumbnail", id=report, page=5) == 404
        shutil.move(report, f"{report}.kept")
        try:
            with open(report, "wb") as file:
                file.write(pdf(*REPORT, ["A secret."]))
            assert size("/api/thumbnail", id=report, page=3) == 404
        finally:
            shutil.move(f"{report}.kept", report)


@pytest.mark.skipif(not CHROMIUM, reason="Chromium is not installed")
def test_the_page_searches_in_one_document(link):
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=CHROMIUM).new_page()
        page.goto(link.replace("/#", "/?q=Quorvath&weak=1#"))
        page.locator(".card.paged").press("f")
        page.wait_for_url("**within=*report.pdf")
        page.reload()
        expect(page.get_by_label("report.pdf, page 2").first).to_contain_text("Quorvath objected", timeout=30_000)
        page.get_by_label("report.pdf, page 4").first.click()
        expect(page.locator("#detail")).to_contain_text("Why it was found", timeout=30_000)
        expect(page.locator(".easel img")).to_have_js_property("naturalHeight", 1400, timeout=30_000)
