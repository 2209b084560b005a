"""Results in their JSON form, which the command line and the server share."""

from typing import Any

from sightword_query.explaining import Explanation
from sightword_query.hits import Hit


def hit_row(hit: Hit) -> dict[str, Any]:
    """`id` and `score`, and whatever else the document has."""
    document = hit.document
    rest = {
        "image": picture_file(hit),
        "title": document.title,
        "passage": hit.passage,
        "highlights": hit.highlights,
        "tags": document.tags,
        "fields": document.fields,
        "inferred": hit.inferred,
        "sense": hit.sense,
        "duplicates": [copy.id for copy in hit.duplicates],
    }
    return {"id": hit.id, "score": hit.score} | {key: value for key, value in rest.items() if value}


def explanation_row(why: Explanation) -> dict[str, Any]:
    """The region is given by its box."""
    return vars(why) | {"region": why.region and why.region.box}


def picture_file(hit: Hit) -> str | None:
    """The path of the hit's best picture, if that has one."""
    return picture if isinstance(picture := hit.picture, str) else None
