"""Replies, and their shapes. The shapes serve the reference alone: no reply is validated on its way out."""

import json
from dataclasses import is_dataclass
from typing import Any

from pydantic import BaseModel, Field
from starlette.responses import JSONResponse

from sightword_engine.store.records import plain
from sightword_query.annotation.annotate import Word
from sightword_query.annotation.dictionary import Entry
from sightword_query.results.hits import Choice, Sense

Box = tuple[float, float, float, float]
BOX = "Left, top, right and bottom, in fractions of the picture."


class Json(JSONResponse):
    """In ASCII, which can spell the lone surrogates that an id may hold."""

    def render(self, content: Any) -> bytes:
        return json.dumps(content, separators=(",", ":"), default=_plain).encode()


def _plain(value: Any) -> Any:
    return vars(value) if is_dataclass(value) else plain(value)


def failure(status: int, message: str) -> Json:
    """The one form of every refusal."""
    return Json({"error": message}, status, {"www-authenticate": "Bearer"} if status == 401 else None)


class Failure(BaseModel):
    error: str = Field(description="The cause, and the next step.")


class Explanation(BaseModel):
    shares: dict[str, float] = Field(description="How much of the evidence each signal gave.")
    words: list[str] = Field(description="The query's words that the document has.")
    learned: list[str] = Field(description="The query's words that were seen in its pictures.")
    sense: str | None
    region: Box | None = Field(description=f"The part of the picture that fits best. {BOX}")


class Hit(BaseModel):
    id: str
    score: float = Field(description="The probability that the document is relevant.")
    page: int | None = Field(None, description="The page of a PDF that fits best, from 1.")
    start: int | None = Field(None, description="Where `passage` starts in the document's text, in code points.")
    end: int | None = Field(None, description="Where it ends.")
    long: bool = Field(False, description="Whether the document is long enough to search `within`.")
    image: str = Field("", description="The file of the picture that fits best.")
    thumbnail: str = Field("", description="The URL of a small copy of that picture, or of the page.")
    picture: int = Field(0, description="That picture's position among the document's. A page has none.")
    title: str = ""
    passage: str = Field("", description="The text that fits best.")
    highlights: list[tuple[int, int]] = Field([], description="The query's words in the passage, in code points.")
    tags: list[str] = []
    fields: dict[str, Any] = {}
    inferred: list[str] = Field([], description="Words of the query that were learned from other pictures.")
    sense: str = ""
    duplicates: list[str] = Field([], description="The documents that were folded into this one.")
    explanation: Explanation | None = None


class Found(BaseModel):
    hits: list[Hit]
    matches_well: bool = Field(description="False if what was asked for seems absent.")
    more: bool = Field(description="Whether there is a next page.")
    hidden: int = Field(description="Hits of this page that the cut-off took.")
    suggestion: str | None = Field(description="With `suggest`: the query, its spelling put right.")
    senses: list[Sense] = Field(description="The senses that the hits split among.")
    choices: list[Choice] = Field(description="The senses that the query's words were taken in.")


class Document(BaseModel):
    id: str
    title: str
    text: str
    tags: list[str]
    fields: dict[str, Any]
    thumbnails: list[str | None] = Field(description="For each picture a URL, or null if it cannot be shown.")


class Count(BaseModel):
    documents: int = Field(description="How many were affected.")


class Region(BaseModel):
    word: str = ""
    probability: float = 0
    area: float
    box: Box = Field(description=BOX)


class Annotation(BaseModel):
    words: list[Word]
    regions: list[Region] = []
    patch_map: list[list[int]] = Field([], description="A square grid over the picture, of positions in `regions`.")


class Senses(BaseModel):
    senses: list[Sense]


class Dictionary(BaseModel):
    words: list[Entry]


class Example(BaseModel):
    id: str
    box: Box = Field(description=BOX)
    thumbnail: str | None


class VisualTerm(BaseModel):
    term: int
    probability: float
    examples: list[Example]


class Look(BaseModel):
    terms: list[VisualTerm]


class Taught(BaseModel):
    tags: dict[str, list[str]] = Field(description="The ids that were given each name.")


class Tagged(BaseModel):
    id: str
    tags: list[str]
    content: str = Field("", description="A hash, by which the file is known in another place.")
    size: int = 0
    waiting: bool = Field(False, description="Whether the file cannot be found now.")


class Export(BaseModel):
    rows: list[Tagged]


class Fields(BaseModel):
    fields: dict[str, list[str]] = Field(description="Each field's commonest values of text.")


class Rights(BaseModel):
    write: bool


class Health(BaseModel):
    ok: bool
