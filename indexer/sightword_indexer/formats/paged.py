"""A document that is laid out in pages, between reading and encoding."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from PIL import Image

from sightword_engine.documents import Document

PAGE_SIDE = 448  # twice what the encoder takes, so that thin strokes are averaged and not dropped


@dataclass(frozen=True, kw_only=True)
class PagedDocument(Document):
    """Its `text` is only what comes before the pages. They are drawn on demand, since there may be thousands."""

    page_texts: Sequence[str]
    scans: Sequence[int]  # the pages, from 1, whose words can only be seen
    figure_pages: Sequence[int]
    render: Callable[[int, int], Image.Image | None]  # from a page's number and shorter side; None if it shows nothing
    checksum: str
    size: int  # the bytes that it holds on to
