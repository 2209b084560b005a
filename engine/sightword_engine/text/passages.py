"""Cutting a text into passages, along its own structure."""

import re
import textwrap
from collections.abc import Sequence

# In bytes of UTF-8, which follow a text's tokens more closely than its characters do.
USUAL_PASSAGE, LONGEST_PASSAGE = 900, 1100
LEEWAY = 0.25  # of a passage, by which a cut may move to reach a better place
# Before a heading, between paragraphs, sentences, lines and words.
BOUNDARIES = [re.compile(one) for one in (r"\n+(?=#+ )", r"\n\s*\n", r"[.!?]\s+|[。\uff01\uff1f।]", r"\n", r"\s")]
CAPTION_CHARACTERS = 400  # a longer text is an article
ENCODED_CHARACTERS = 320  # about the 64 tokens that the picture model reads

Span = tuple[int, int]


def full_text(title: str, text: str, tags: Sequence[str]) -> str:
    """All of a document's text. A title that the text opens with is not said twice."""
    return "\n".join(filter(None, ["" if text.startswith(title) else title, ", ".join(tags), text]))


def captions(text: str) -> list[str]:
    """What the picture model reads of a text: nothing of an article."""
    if len(text) > CAPTION_CHARACTERS:
        return []
    return textwrap.wrap(" ".join(text.split()), ENCODED_CHARACTERS, break_on_hyphens=False)[:1]


def passage_spans(text: str, start: int, end: int) -> list[Span]:
    """Passages of about one length. Together they hold all of `text[start:end]` but the space between them."""
    cuts, left = [start], len(_bytes(text[start:end]))
    while left > LONGEST_PASSAGE:
        length, last = left / max(2, round(left / USUAL_PASSAGE)), cuts[-1]
        ahead, leeway = _bytes(text[last : last + LONGEST_PASSAGE])[:LONGEST_PASSAGE], int(LEEWAY * length)
        window = (last + len(ahead[: round(length) + by].decode(errors="ignore")) for by in (-leeway, 0, leeway))
        cuts.append(_boundary_near(text, *window))
        left -= len(_bytes(text[last : cuts[-1]]))
    spans = (_stripped(text, first, last) for first, last in zip(cuts, [*cuts[1:], end], strict=True))
    return [(first, last) for first, last in spans if first < last]


def _bytes(text: str) -> bytes:
    return text.encode(errors="replace")


def _boundary_near(text: str, earliest: int, ideal: int, latest: int) -> int:
    each = ([match.end() for match in one.finditer(text, earliest, latest)] for one in BOUNDARIES)
    return min(next(filter(None, each), [ideal]), key=lambda at: abs(at - ideal))


def _stripped(text: str, start: int, end: int) -> Span:
    piece = text[start:end]
    return end - len(piece.lstrip()), start + len(piece.rstrip())
