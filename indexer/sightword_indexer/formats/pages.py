"""Markdown and HTML: their text, and each picture with the words around it."""

import re
from dataclasses import dataclass, field
from datetime import date
from itertools import accumulate
from typing import Any

from lxml import etree, html
from markdown_it import MarkdownIt

from sightword_engine.errors import UnreadableError
from sightword_engine.io.files import extension, read_text
from sightword_indexer.formats.description import date_fields
from sightword_indexer.formats.front_matter import FrontMatter, split_front_matter

MAX_PAGE_BYTES = 16 << 20
MAX_LIST_NESTING = 50
NEARBY_CHARACTERS = 150  # on either side of a picture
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
    failures: list[UnreadableError] = field(default_factory=list)  # the parts that could not be read


def read_page(path: str) -> Page:
    """A Markdown or HTML file."""
    front, body = split_front_matter(read_text(path, MAX_PAGE_BYTES))
    page = _html(_markdown_as_html(body, path) if extension(path) in (".md", ".markdown") else body, path)
    _add_front_matter(page, front)
    page.failures = [UnreadableError(f"{path}, part of its front matter", doubt) for doubt in front.doubts[:1]]
    return page


def _markdown_as_html(body: str, path: str) -> str:
    body = SHORTCODE.sub(
        lambda code: f"<img {code[1].strip()[7:]}>" if code[1].strip().startswith("figure ") else "", body
    )
    levels = 2 * (MAX_LIST_NESTING + 1)  # a list and its item are two, and the parser drops what is deeper
    parser = MarkdownIt(options_update={"maxNesting": levels}).enable(["table", "strikethrough"])
    tokens = parser.parse(WIKI_PICTURE.sub(r"![](<wiki:\1>)", body))
    depths = accumulate(token.nesting for token in tokens if token.tag in ("li", "blockquote"))
    if max(depths, default=0) > MAX_LIST_NESTING:
        raise UnreadableError(
            path, f"its lists or quotes are nested deeper than the limit of {MAX_LIST_NESTING}; flatten them"
        )
    markup: str = parser.renderer.render(tokens, parser.options, {})
    for tag in RAW_TEXT:  # merely mentioned, such a tag would swallow the rest of the page
        markup = markup if f"</{tag}" in markup.lower() else re.sub(f"(?i)<({tag})", r"&lt;\1", markup)
    return markup


def _add_front_matter(page: Page, front: FrontMatter) -> None:
    page.tags += front.tags
    for key, value in front.values.items():
        values = [
            item
            for item in (value if isinstance(value, list) else [value])
            if isinstance(item, str | int | float | date)
        ]
        if not values:  # nested values are left out, and with them whatever YAML's aliases could blow up
            continue
        if key == "title":
            page.title = str(values[0])
        elif key in ("description", "summary"):
            page.text = f"{values[0]}\n{page.text}"
        elif key in PICTURE_KEYS:
            page.figures += [(str(link), "") for link in values]
        else:
            page.fields |= (key == "date" and date_fields(values[0])) or {
                key: values if isinstance(value, list) else values[0]
            }


def _html(markup: str, path: str) -> Page:
    parser = html.HTMLParser(encoding="utf-8", huge_tree=True, remove_comments=True, remove_pis=True)
    root: Any = etree.fromstring(re.sub(r"(?i)</(body|html)\s*>", "", markup).encode(errors="replace") or b" ", parser)
    if any("depth" in error.message.lower() for error in parser.error_log):
        raise UnreadableError(path, "its elements are nested deeper than the limit of 2,048; close its tags")
    if root is None:
        return Page()
    meta: dict[str, list[str]] = {"description": [], "keywords": []}
    for element in root.iter("meta"):
        meta.setdefault(str(element.get("name")).lower(), []).append(element.get("content") or "")
    pieces, pictures = ["".join(meta["description"][-1:]), "\n"], []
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
    tags = [tag.strip() for tag in ",".join(meta["keywords"]).split(",") if tag.strip()]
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
