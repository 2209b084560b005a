import json
import re
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from conftest import drawing
from sightword import Document

CHROMIUM = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
SEND_PICTURE = """([kind, bytes]) => {
  const data = new DataTransfer();
  data.items.add(new File([new Uint8Array(bytes)], `${kind}.png`));
  const Event = kind === "drop" ? DragEvent : ClipboardEvent;
  dispatchEvent(new Event(kind, { dataTransfer: data, clipboardData: data }));
}"""

pytestmark = pytest.mark.skipif(not CHROMIUM, reason="Chromium is not installed")
expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def tab(server):
    with sync_playwright() as playwright:
        tab = playwright.chromium.launch(executable_path=CHROMIUM).new_page(viewport={"width": 1000, "height": 600})
        tab.goto(server.link)
        expect(tab).to_have_url(f"{server.url}/")
        yield tab


@pytest.fixture
def page(tab, server):
    """No script may fail or break the content policy, and nothing may come from elsewhere."""
    faults = []
    listeners = {
        "pageerror": lambda error: faults.append(error),
        "console": lambda message: "Security Policy" in message.text and faults.append(message.text),
        "request": lambda sent: sent.url.removeprefix("blob:").startswith(server.url) or faults.append(sent.url),
    }
    for event, listener in listeners.items():
        tab.on(event, listener)
    yield tab
    for event, listener in listeners.items():
        tab.remove_listener(event, listener)
    assert faults == []


def search(page, text):
    """From a clean slate."""
    page.evaluate("import('/page/state.js').then(({ go }) => go({}))")
    page.fill("#q", text)
    page.keyboard.press("Enter")
    expect(page.locator("#search")).to_have_attribute("aria-busy", "false")


def card(page, id):
    return page.locator(f".card[data-id='{id}']")


def test_without_the_token_the_page_says_what_to_do(tab, server):
    with tab.context.browser.new_context() as context:
        page = context.new_page()
        page.goto(f"{server.url}/?q=bat")
        expect(page.get_by_text("Open the link that sightword serve printed")).to_be_visible()
        page.goto(f"{server.url}/?q=bat#token={server.token}")
        expect(card(page, "cave-dweller").locator("img")).not_to_have_js_property("naturalWidth", 0)
        expect(page.locator("#locked")).to_be_hidden()
        card(page, "cave-dweller").locator("img").drag_to(page.locator("#q"))
        expect(page.locator(".part img")).not_to_have_js_property("naturalWidth", 0)
        assert context.cookies() == []  # they would go to every port of the host


def test_senses_filters_and_the_url(page):
    search(page, "bat")
    expect(card(page, "echolocation").locator("mark").first).to_have_text("bat")
    animal = page.locator(".sense", has_text="bat.n.01")
    expect(animal.locator("img").first).to_have_js_property("naturalWidth", 160)
    animal.click()
    page.get_by_role("button", name="Filters").click()
    page.select_option("[name=field]", "medium")
    page.fill("[name=value]", "drawing")
    page.keyboard.press("Enter")
    expect(page).to_have_url(re.compile(r"\?q=bat&sense=bat.n.01&where=medium%3Ddrawing$"))
    page.reload()
    expect(animal).to_have_attribute("aria-pressed", "true")
    expect(card(page, "cave-dweller")).to_be_visible()
    expect(card(page, "birthday-present").or_(card(page, "echolocation"))).to_have_count(0)
    page.go_back()
    expect(card(page, "echolocation")).to_be_visible()


def test_nothing_matches_well_and_did_you_mean(page):
    search(page, "a giraffe")
    expect(page.locator("#notice")).to_contain_text("Nothing matches well")
    page.get_by_text("Show the nearest").click()
    expect(page.locator(".card").first).to_be_visible()
    search(page, "expresso")
    page.locator("#notice").get_by_role("button", name="espresso").click()
    expect(page.locator("#q")).to_have_value("espresso")


@pytest.mark.parametrize(("kind", "name", "id"), [("drop", "01", "cave-dweller"), ("paste", "03", "kit-by-the-door")])
def test_a_picture_is_dropped_or_pasted(page, kind, name, id):
    search(page, "")
    page.evaluate(SEND_PICTURE, [kind, list(drawing(name).read_bytes())])
    expect(page.locator(".part")).to_have_text(f"{kind}.png")
    expect(page.locator(".card").first).to_have_attribute("data-id", id)


def test_the_keyboard_reaches_details_and_feedback(page):
    search(page, "Zibble on the beach")
    page.keyboard.press("ArrowDown")
    expect(card(page, "toy-beach")).to_be_focused()
    page.keyboard.press("Enter")
    expect(page.locator("#detail")).to_contain_text(re.compile("Why it was found.*Seen in the pictureZibble"))
    expect(page.locator(".easel img")).not_to_have_js_property("naturalWidth", 0)
    page.get_by_role("button", name="Regions").click()
    expect(page.locator(".label", has_text="Zibble")).to_be_visible()
    page.keyboard.press("Escape")
    expect(card(page, "toy-beach")).to_be_focused()
    page.keyboard.press("-")
    expect(page).to_have_url(re.compile("&unlike=toy-beach$"))
    expect(card(page, "toy-beach")).to_have_count(0)
    page.keyboard.press("m")
    expect(page).to_have_url(re.compile(r"/\?like=toy-\w+$"))


def test_more_comes_on_scroll_and_text_stays_text(page, server):
    markup = "<img src=/x onerror=alert(1)><script>alert(1)</script>"
    odd = Document(f"{markup}/\udcff", drawing("15"), markup, tags=[markup], fields={markup: markup, "date": "2030"})
    documents = [odd, *(Document(f"blank {number}") for number in range(40))]
    server.index.add(documents)
    try:
        search(page, "")
        expect(page.locator(".card")).to_have_count(48)
        page.locator(".card").last.scroll_into_view_if_needed()
        expect(page.locator(".card").nth(70)).to_be_attached()
        page.locator(".card").first.click()
        expect(page.locator("#detail h2")).to_have_text(markup)
        expect(page.locator("#detail dt", has_text=markup)).to_be_visible()
        page.keyboard.press("m")
        expect(page).to_have_url(re.compile("%2F%ed%b3%bf$"))
        expect(card(page, "toy-snow").or_(card(page, "snowman")).first).to_be_visible()
        expect(page.locator("img[onerror], body script")).to_have_count(0)
    finally:
        server.index.remove(document.id for document in documents)


def test_a_name_is_taught_exported_and_forgotten(page, server):
    search(page, "Zibble")
    examples = ["toy-indoors", "toy-meadow", "toy-night"]
    for id in examples:
        card(page, id).press("x")
    page.keyboard.press("t")
    page.keyboard.type("Momo\n")
    expect(page.locator("#q")).to_have_value("Momo")
    expect(card(page, "toy-beach")).to_contain_text("looks like Momo")
    page.get_by_role("link", name="Names").click()
    with page.expect_download() as download:
        page.get_by_text("Export tags").click()
    rows = map(json.loads, download.value.path().read_text().splitlines())
    assert [(row["id"], row["tags"]) for row in rows] == [(id, ["Momo"]) for id in examples]
    page.once("dialog", lambda dialog: dialog.accept())
    page.get_by_text("Forget").click()
    expect(page.locator(".lesson")).to_have_count(0)
    assert server.index.taught() == {}


def test_the_dictionary_and_the_theme(page, server):
    page.get_by_role("link", name="Dictionary").click()
    entry = page.locator(".entry", has_text="Zibble")
    expect(entry.locator("img")).to_have_count(3)
    expect(entry.locator("img").last).not_to_have_js_property("naturalWidth", 0)
    entry.click()
    expect(page.locator("#dictionary .best").first).to_be_visible()
    page.click("#theme")
    page.goto(server.url)
    expect(page.locator("html")).to_have_css("color-scheme", "dark")


def test_the_reference_takes_the_token_and_tries_a_route(page, server):
    page.goto(f"{server.url}/docs")
    page.get_by_role("button", name="Authorize", exact=True).click()
    page.locator(".modal-ux input").fill(server.token)
    page.locator(".modal-ux .authorize").click()
    page.locator(".modal-ux .btn-done").click()
    route = page.locator(".opblock[id$=search_with_pictures]")
    route.locator(".opblock-summary-control").click()
    route.locator("textarea").fill(json.dumps({"q": "a sailing boat", "top": 1}))
    route.get_by_role("button", name="Execute").click()
    expect(route.locator(".live-responses-table")).to_contain_text('"id": "sailing"')
    assert "require-trusted-types-for" in server.stranger.get("/").headers["content-security-policy"]
    assert "unsafe" not in server.stranger.get("/docs").headers["content-security-policy"]
    page.goto(server.url)
