"""Results in their JSON form, which the command line and the server share."""

from dataclasses import asdict
from typing import Any

import numpy as np

from sightword_query.annotation.annotate import Region
from sightword_query.results.explain import Explanation
from sightword_query.results.hits import Hit
from sightword_query.results.snippets import highlights

LONG_TEXT = 1000  # characters


def hit_row(hit: Hit) -> dict[str, Any]:
    """`id` and `score`, and whatever else the document has."""
    document, passage = hit.document, hit.passage
    rest = {
        "page": hit.page,
        "image": picture_file(hit),
        "title": document.title,
        "passage": passage,
        "highlights": highlights(passage, hit.search.wanted),
        "tags": document.tags,
        "fields": document.fields,
        "inferred": hit.inferred,
        "sense": hit.sense,
        "duplicates": [copy.id for copy in hit.duplicates],
    }
    span = {"start": hit.start, "end": hit.end} if hit.start < hit.end else {}
    return {"id": hit.id, "score": hit.score} | span | {key: value for key, value in rest.items() if value}


def is_long(hit: Hit) -> bool:
    """Whether its document has other places that a search could find."""
    return len(hit.record.pages) > 1 or len(hit.document.text) > LONG_TEXT


def place_of(hit: Hit) -> str:
    """Where in a long document it is, in words."""
    said = [f"page {hit.page}"] * bool(hit.page) + [f"characters {hit.start}-{hit.end}"] * (hit.start < hit.end)
    return ", ".join(said) if is_long(hit) else ""


def explanation_row(why: Explanation) -> dict[str, Any]:
    """The region is given by its box."""
    return vars(why) | {"region": why.region and why.region.box}


def regions_row(regions: list[Region]) -> dict[str, Any]:
    """`patch_map` is a square grid over the picture, which holds each patch's position in `regions`."""
    rows = [asdict(region.words[0]) if region.words else {} for region in regions]
    return {
        "regions": [row | {"area": region.area, "box": region.box} for row, region in zip(rows, regions, strict=True)],
        "patch_map": np.argmax([region.mask for region in regions], axis=0).tolist(),
    }


def picture_file(hit: Hit) -> str | None:
    """The path of the hit's best picture, if that has one."""
    return picture if isinstance(picture := hit.picture, str) else None
