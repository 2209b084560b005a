"""The routes that speak in the collection's own words, and teach it new ones."""

from typing import Annotated, Any

from fastapi import Query

from sightword.render.rows import regions_row
from sightword.server import limits, replies
from sightword.server.backend import Backend, Served
from sightword.server.replies import Json
from sightword.server.requests import AboutPicture, Annotating, Disambiguating, Teaching, Text
from sightword.server.routes.pictures import thumbnail_url
from sightword.server.routing import router
from sightword_engine.documents import EncodedPicture, ImageInput
from sightword_engine.errors import SightwordError
from sightword_query.annotation.dictionary import Example

routes = router("Words")


@routes.post("/annotate", response_model=replies.Annotation, summary="Words for a picture")
async def annotate(backend: Served, asked: Annotating) -> Json:
    """Likeliest first, from the collection's own words if it has any."""

    def work() -> dict[str, Any]:
        if (picture := _picture(backend, asked)) is None:
            raise SightwordError("There is nothing to annotate. Give an image, or the id of a document.")
        words = backend.index.annotate(picture, asked.words, only=asked.only)
        return {"words": words} | (regions_row(backend.index.annotate_regions(picture)) if asked.regions else {})

    return await backend.reading.reply(work)


@routes.get("/senses", response_model=replies.Senses, summary="The senses of a word")
async def senses(backend: Served, word: Text, context: Text | None = None) -> Json:
    """Likeliest first, with examples from the collection."""
    return await senses_by_picture(backend, Disambiguating(word=word, context=context))


@routes.post("/senses", response_model=replies.Senses, summary="The senses of a word, given a picture")
async def senses_by_picture(backend: Served, asked: Disambiguating) -> Json:
    """Likeliest first, with examples from the collection."""
    return await backend.reading.reply(
        lambda: {"senses": backend.index.disambiguate(asked.word, _picture(backend, asked), asked.context)}
    )


@routes.get("/dictionary", response_model=replies.Dictionary, summary="The words that the collection has taught")
async def dictionary(backend: Served) -> Json:
    """Most visual first."""
    return await backend.reading.reply(lambda: {"words": backend.index.dictionary()})


@routes.get("/dictionary/look", response_model=replies.Look, summary="What a word looks like")
async def look(backend: Served, word: Text, terms: Annotated[int, Query(ge=1, le=limits.WORDS)] = 5) -> Json:
    """Its likeliest visual terms, each with example regions."""

    def work() -> dict[str, Any]:
        found = backend.index.look_up(word, terms)
        return {
            "terms": [vars(term) | {"examples": [_example(backend, one) for one in term.examples]} for term in found]
        }

    return await backend.reading.reply(work)


@routes.get("/tags", response_model=replies.Taught, summary="The names that were taught")
async def taught(backend: Served) -> Json:
    """Those given here, by `Index.tag` or by `sightword tag`."""
    return await backend.reading.reply(lambda: {"tags": backend.index.taught()})


@routes.get("/tags/export", response_model=replies.Export, summary="The names that were taught, to keep")
async def export_tags(backend: Served) -> Json:
    """With those whose file cannot be found now. `sightword tag --import` reads these rows."""
    return await backend.reading.reply(lambda: {"rows": backend.index.export_tags()})


@routes.post("/tags", response_model=replies.Count, summary="Tag documents")
async def tag(backend: Served, lesson: Teaching) -> Json:
    """Give a few pictures a name. When this returns, a search for it finds the others."""

    def write() -> dict[str, int]:
        backend.require(lesson.ids)
        return {"documents": backend.index.tag(lesson.ids, lesson.name)}

    return await backend.write(write)


@routes.delete("/tags", response_model=replies.Count, summary="Take a name back")
async def untag(
    backend: Served, name: Text, id: Annotated[list[str] | None, Query(max_length=limits.DOCUMENTS)] = None
) -> Json:
    """From these documents or, with no `id`, from all."""

    def write() -> dict[str, int]:
        waiting = {one for ids in backend.index.status().waiting.values() for one in ids}
        backend.require([one for one in id or [] if one not in waiting])
        return {"documents": backend.index.untag(id, name)}

    return await backend.write(write)


def _picture(backend: Backend, asked: AboutPicture) -> ImageInput | None:
    """An indexed picture is known by its encoding, so its file is not read."""
    if asked.id is None:
        return asked.image
    return EncodedPicture(backend.pictured(asked.id, asked.picture).digests[asked.picture])


def _example(backend: Backend, example: Example) -> dict[str, Any]:
    record = backend.record(example.id)
    numbers = (number for number, picture in enumerate(record.document.pictures) if picture == example.image)
    urls = (thumbnail_url(backend, record, number) for number in numbers)
    return {"id": example.id, "box": example.region.box, "thumbnail": next(urls, None)}
