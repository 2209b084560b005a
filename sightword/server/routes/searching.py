"""The routes that search."""

from typing import Annotated, Any

from fastapi import Query as InUrl
from starlette.exceptions import HTTPException

from sightword.render.originals import page_shown
from sightword.render.rows import explanation_row, hit_row, is_long
from sightword.server import replies
from sightword.server.backend import Backend, Served
from sightword.server.replies import Json
from sightword.server.requests import PASSED_ON, Bounds, Explaining, Part, Search, UrlSearch
from sightword.server.routes.pictures import page_url, thumbnail_url
from sightword.server.routing import router
from sightword_query.request.query import Query, Range, as_list
from sightword_query.request.syntax import parse_where
from sightword_query.results.facets import commonest_values
from sightword_query.results.hits import Hit, Hits

routes = router("Searching")


class ExplainingPart(Explaining):
    """With `passages`, the members of a hit that tell it from the others of its document."""

    page: int | None = None
    start: int | None = None
    picture: int | None = None

    def names(self, hit: Hit) -> bool:
        """Whether the hit is at this place, if one was given."""
        given = self.page, self.start, self.picture
        return given in ((None, None, None), (hit.page, hit.start if hit.start < hit.end else None, hit.picture_number))


@routes.get("/search", response_model=replies.Found, summary="Search by words")
async def search(backend: Served, asked: Annotated[UrlSearch, InUrl()]) -> Json:
    """By default, the hits of `Index.search(q, top=top)`. Repeat a parameter for a list."""
    return await backend.searching.reply(lambda: _found(backend, asked))


@routes.post("/search", response_model=replies.Found, summary="Search by pictures, words or both")
async def search_with_pictures(backend: Served, asked: Search) -> Json:
    """Everything that `Index.search` can do."""
    return await backend.searching.reply(lambda: _found(backend, asked))


@routes.post("/explain", response_model=replies.Explanation, summary="Why one hit was found")
async def explain(backend: Served, asked: ExplainingPart) -> Json:
    """Send the search again, with the `id` of a hit, and all that it has of `page`, `start` and `picture`."""

    def why() -> dict[str, Any]:
        for hit in _hits(backend, asked):
            if hit.id == asked.id and asked.names(hit):
                return explanation_row(backend.index.explain(hit))
        raise HTTPException(404, f"'{asked.id}' is not among the hits of this search. Search again.")

    return await backend.searching.reply(why)


@routes.get("/fields", response_model=replies.Fields, summary="What there is to filter by")
async def fields(backend: Served) -> Json:
    """The documents' fields, with `tags` among them."""
    return await backend.reading.reply(lambda: {"fields": commonest_values(backend.snapshot().parts)})


def _found(backend: Backend, asked: UrlSearch) -> dict[str, Any]:
    with backend.index.resources.searching():  # finding the passages takes a core too
        hits = _hits(backend, asked)
        rows = [{"id": hit.id, "score": hit.score} if asked.brief else _row(backend, hit) for hit in hits]
    for row, hit in zip(rows, hits, strict=True) if asked.explain else ():
        row["explanation"] = explanation_row(backend.index.explain(hit))
    said = {name: getattr(hits, name) for name in ("matches_well", "more", "hidden", "senses", "choices")}
    return {"hits": rows, **said, "suggestion": hits.suggestion if asked.suggest else None}


def _row(backend: Backend, hit: Hit) -> dict[str, Any]:
    record, number, page = hit.record, hit.picture_number or 0, page_shown(hit)
    shown = {"picture": number} if record.digests and not page else {}
    url = page_url(record, page) if page else thumbnail_url(backend, record, number)
    return hit_row(hit) | shown | ({"thumbnail": url} if url else {}) | ({"long": True} if is_long(hit) else {})


def _hits(backend: Backend, asked: UrlSearch) -> Hits:
    backend.require(asked.like + asked.unlike)
    options = {name: getattr(asked, name) for name in PASSED_ON}
    options |= {name: list(map(_part, options[name])) for name in ("plus", "avoid")} | {"where": _where(asked.where)}
    query = Query(asked.q, asked.image, asked.weight) if isinstance(asked, Search) else asked.q
    return backend.index.search(query, resolve_folders=False, **options)


def _part(part: Part | str) -> Query:
    return Query(part) if isinstance(part, str) else Query(part.text, part.image, part.weight)


def _where(given: dict[str, Any] | list[str]) -> dict[str, list[Any]]:
    if isinstance(given, dict):
        return {
            name: [Range(**dict(value)) if isinstance(value, Bounds) else value for value in as_list(values)]
            for name, values in given.items()
        }
    return parse_where(given)
