"""Markdown and HTML: their text, and each picture with the words around it."""

import re
import tomllib
from dataclasses import dataclass, field
from datetime import date
from typing import Any

import yaml
from lxml import etree, html
from markdown_it import MarkdownIt

from sightword_engine.errors import UnreadableError
from sightword_engine.files import extension, read_text
from sightword_indexer.formats.description import date_fields

MAX_PAGE_BYTES = 16 << 20
MAX_FRONT_MATTER = 64 << 10
MAX_MARKDOWN_NESTING = 100  # a list and its item are two levels
NEARBY_CHARACTERS = 150  # on either side of a picture
FRONT_MATTER = re.compile(r"\s*(---|\+\+\+)[ \t]*\n(.*?\n)??(?:\1|\.\.\.)[ \t]*(?:\n|$)", re.DOTALL)
SHORTCODE = re.compile(r"\{\{[<%]([^{}]{0,1000})[>%]\}\}")
WIKI_PICTURE = re.compile(r"!\[\[([^\[\]|]{1,500})(?:\|[^\[\]]{0,500})?\]\]")
UNSEEN = {"script", "style", "template", "head", "nav", "svg", "iframe", "object"}
INLINE = {"a", "abbr", "b", "code", "em", "font", "i", "mark", "s", "small", "span", "strong", "sub", "sup", "u"}
RAW_TEXT = (*UNSEEN, "title", "textarea", "plaintext", "xmp", "noframes", "noembed")
PICTURE_KEYS = ("image", "images", "cover", "featured_image", "thumbnail")


@dataclass
class Page:
    """`figures` pairs each link to a picture, as it is written, with the text that describes it."""

    title: str = ""
    text: str = ""
    tags: list[str] = field(default_factory=list)
    fields: dict[str, Any] = field(default_factory=dict)
    figures: list[tuple[str, str]] = field(default_factory=list)


def read_page(path: str) -> Page:
    """A Markdown or HTML file."""
    text = read_text(path, MAX_PAGE_BYTES)
    return _markdown(text, path) if extension(path) in (".md", ".markdown") else _html(text, path)


def _markdown(text: str, path: str) -> Page:
    match = FRONT_MATTER.match(text[:MAX_FRONT_MATTER])
    front = _front_matter(match[1], match[2] or "") if match else None
    body = text[match.end() :] if match and front is not None else text
    body = SHORTCODE.sub(
        lambda code: f"<img {code[1].strip()[7:]}>" if code[1].strip().startswith("figure ") else "", body
    )
    parser = MarkdownIt(options_update={"maxNesting": MAX_MARKDOWN_NESTING}).enable(["table", "strikethrough"])
    tokens = parser.parse(WIKI_PICTURE.sub(r"![](<wiki:\1>)", body))
    if any(token.level >= MAX_MARKDOWN_NESTING - 1 for token in tokens):
        raise UnreadableError(
            path, f"its lists or quotes are nested deeper than the limit of {MAX_MARKDOWN_NESTING // 2}"
        )
    markup = parser.renderer.render(tokens, parser.options, {})
    for tag in RAW_TEXT:  # merely mentioned, such a tag would swallow the rest of the page
        markup = markup if f"</{tag}" in markup.lower() else re.sub(f"(?i)<({tag})", r"&lt;\1", markup)
    page = _html(markup, path)
    for key, value in (front or {}).items():
        values = [
            item
            for item in (value if isinstance(value, list) else [value])
            if isinstance(item, str | int | float | date)
        ]
        if not values:  # nested values are left out, and with them whatever YAML's aliases could blow up
            continue
        if key == "title":
            page.title = str(values[0])
        elif key in ("tags", "keywords", "categories"):
            page.tags += [tag.strip() for item in values for tag in str(item).split(",") if tag.strip()]
        elif key in ("description", "summary"):
            page.text = f"{values[0]}\n{page.text}"
        elif key in PICTURE_KEYS:
            page.figures += [(str(link), "") for link in values]
        else:
            page.fields |= (key == "date" and date_fields(values[0])) or {
                key: values if isinstance(value, list) else values[0]
            }
    return page


def _front_matter(fence: str, text: str) -> dict[str, Any] | None:
    """None if it is not front matter after all, or is broken; it is then read as text. YAML values stay as typed."""
    try:
        content = tomllib.loads(text) if fence == "+++" else yaml.load(text, yaml.BaseLoader) or {}
    except (ValueError, yaml.YAMLError, RecursionError):
        return None
    return {str(key).lower(): value for key, value in content.items()} if isinstance(content, dict) else None


def _html(markup: str, path: str) -> Page:
    parser = html.HTMLParser(encoding="utf-8", huge_tree=True, remove_comments=True, remove_pis=True)
    root: Any = etree.fromstring(re.sub(r"(?i)</(body|html)\s*>", "", markup).encode(errors="replace") or b" ", parser)
    if any("depth" in error.message.lower() for error in parser.error_log):
        raise UnreadableError(path, "its elements are nested deeper than the limit of 2,048; close its tags")
    if root is None:
        return Page()
    meta = {str(element.get("name")).lower(): element.get("content") or "" for element in root.iter("meta")}
    pieces, pictures = [meta.get("description", ""), "\n"], []
    walk = etree.iterwalk(root, events=("start", "end"))
    for event, element in walk:
        gap = "" if element.tag in INLINE else "\n"
        if event == "end":
            pieces += [gap, " ".join(re.split(r"\s+", element.tail or ""))]
        elif element.tag in UNSEEN:
            walk.skip_subtree()
        else:
            if element.tag == "img":
                pictures.append((element, len(pieces)))
                pieces.append(f"\n{_own_words(element)}")
            pieces += [gap, " ".join(re.split(r"\s+", element.text or ""))]
    heading = next(
        (text for tag in ("title", "h1") for element in root.iter(tag) if (text := element.text_content().strip())), ""
    )
    figures = [(_link(element), _described(element, pieces, position)) for element, position in pictures]
    tags = [tag.strip() for tag in meta.get("keywords", "").split(",") if tag.strip()]
    text = "\n".join(filter(None, map(str.strip, "".join(pieces).split("\n"))))
    return Page(" ".join(heading.split()), text, tags, {}, figures)


def _link(image: Any) -> str:
    """Pages that load pictures lazily keep the real link elsewhere."""
    return str(image.get("data-src") or image.get("src") or image.get("srcset", "").strip().partition(" ")[0])


def _own_words(image: Any) -> str:
    return " ".join(dict.fromkeys(filter(None, (image.get(name) for name in ("alt", "title", "caption")))))


def _described(image: Any, pieces: list[str], position: int) -> str:
    """Its alt text and its caption; then the text that follows it and that leads up to it."""
    caption = next(
        (
            element.text_content()
            for figure in image.iterancestors("figure")
            for element in figure.iterchildren("figcaption")
        ),
        "",
    )
    before = "".join(piece[-NEARBY_CHARACTERS:] for piece in pieces[max(0, position - 20) : position]).split()
    after = "".join(piece[:NEARBY_CHARACTERS] for piece in pieces[position + 1 : position + 21]).split()
    count = NEARBY_CHARACTERS // 8
    return ". ".join(
        filter(None, [_own_words(image), " ".join(caption.split()), " ".join(after[:count]), " ".join(before[-count:])])
    )
