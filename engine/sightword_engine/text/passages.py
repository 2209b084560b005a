"""Cutting a document's text into pieces that a text encoder can read whole."""

import textwrap
from collections.abc import Sequence

PASSAGE_CHARACTERS = 280  # about the 64 tokens that the encoder reads
USUAL_PASSAGES = 4
CHARACTERS_PER_FURTHER_PASSAGE = 4000
MAX_PASSAGES = 32


def full_text(title: str, text: str, tags: Sequence[str]) -> str:
    """All of a document's text. A title that the text opens with is not said twice."""
    return "\n".join(filter(None, ["" if text.startswith(title) else title, ", ".join(tags), text]))


def passages(text: str) -> list[str]:
    """The opening passage and a few more, spread evenly. Word search covers the text between them."""
    count = min(USUAL_PASSAGES, max(1, round(len(text) / PASSAGE_CHARACTERS)))
    count = min(MAX_PASSAGES, max(count, len(text) // CHARACTERS_PER_FURTHER_PASSAGE))
    starts = [0] + [text.find(" ", at, at + 40) + 1 or at for at in (len(text) * n // count for n in range(1, count))]
    pieces = (" ".join(text[start : start + 4 * PASSAGE_CHARACTERS].split()) for start in starts)
    return [textwrap.wrap(piece, PASSAGE_CHARACTERS + 40, break_on_hyphens=False)[0] for piece in pieces if piece]
