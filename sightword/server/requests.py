"""What a request may hold. A picture is always content, so no string ever reaches the file system."""

import base64
import json
from typing import Annotated, Any, Self, TypeVar

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    PlainValidator,
    WithJsonSchema,
    create_model,
    model_validator,
)

from sightword.server import limits
from sightword_query.annotation.annotators import ANNOTATION_SIGNALS
from sightword_query.request.options import OPTIONS, Option
from sightword_query.request.query import MAX_WEIGHT, as_list

Item = TypeVar("Item")


def _content(picture: Any) -> bytes:
    if isinstance(picture, bytes):
        return picture
    try:
        encoded = picture.partition(",")[2] if picture.startswith("data:") else picture
        return base64.b64decode("".join(encoded.split()), validate=True)
    except (AttributeError, ValueError) as error:
        raise ValueError("send the picture itself, in base64 or as a file in a form, not its path or URL") from error


def _short(text: Any) -> str:
    """Pydantic's own check of a length refuses lone surrogates."""
    if not isinstance(text, str) or len(text) > limits.QUERY_CHARACTERS:
        raise ValueError(f"give text of at most {limits.QUERY_CHARACTERS:,} characters")
    return text


def _from_form(value: Any) -> Any:
    """A form holds an object as its JSON text."""
    try:
        return json.loads(value) if isinstance(value, str) and value.startswith("{") else value
    except RecursionError as error:
        raise ValueError("it is nested too deeply") from error


Picture = Annotated[bytes, PlainValidator(_content), WithJsonSchema({"type": "string", "contentEncoding": "base64"})]
Text = Annotated[str, PlainValidator(_short), WithJsonSchema({"type": "string", "maxLength": limits.QUERY_CHARACTERS})]
Few = Annotated[list[Item], Field(max_length=limits.ITEMS), BeforeValidator(as_list)]
Many = Annotated[list[Item], Field(max_length=limits.DOCUMENTS), BeforeValidator(as_list)]
Object = Annotated[Item, BeforeValidator(_from_form)]
Weight = Annotated[float, Field(ge=1 / MAX_WEIGHT, le=MAX_WEIGHT)]
Value = Text | bool | int | float


def _one_of(names: Any) -> Any:
    """The Python interface checks these, and lists the choices in its message."""
    return WithJsonSchema({"enum": list(names)})


class Strict(BaseModel):
    """A misspelt name is an error."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False, use_attribute_docstrings=True)


class Bounds(Strict):
    min: Value | None = None
    max: Value | None = None
    above: Value | None = None
    below: Value | None = None


class Part(Strict):
    text: Text | None = None
    image: Few[Picture] = []
    weight: Weight = 1


def _declared(option: Option) -> tuple[Any, Any]:
    """One of the options of a search, as a field."""
    limits = {"ge": option.least, "le": option.most} if type(option.default) is int else {}
    one = str if option.metavar == "ID" else Text | int if option.metavar == "DATE" else Text
    many = Annotated[list[one], Field(max_length=option.most), BeforeValidator(as_list)]  # type: ignore[valid-type]
    single = Annotated[str, _one_of(option.choices)] if option.choices else one
    kind = {bool: bool, int: int, tuple: many, dict: many}.get(type(option.default), single | None)
    return kind, Field(default=[] if kind is many else option.default, description=option.help, **limits)  # type: ignore[call-overload]


PASSED_ON = OPTIONS.keys() - {"resolve_folders"}  # no request makes the server look at its disk
_fields: Any = {name: _declared(option) for name, option in OPTIONS.items() if name in PASSED_ON}
SearchOptions: Any = create_model("SearchOptions", __base__=Strict, **_fields)


class UrlSearch(SearchOptions):  # type: ignore[misc]
    """What a URL can say as well as a body."""

    q: Text | None = None
    """The words to search for."""
    explain: bool = False
    """Give each hit an `explanation`."""
    suggest: bool = False
    """Look for misspelt words."""
    brief: bool = False
    """Give only each hit's id and score."""


class Search(UrlSearch):
    model_config = ConfigDict(json_schema_extra={"examples": [{"q": "a boat", "top": 3}]})

    image: Few[Picture] = []
    """Pictures to search for."""
    weight: Weight = 1
    """Of `q` and `image`, beside the further parts."""
    where: Object[
        Annotated[dict[Text, Value | Bounds | Few[Value | Bounds]], Field(max_length=limits.ITEMS)] | Few[Text]
    ] = {}
    """Fields with a value, a list of allowed values, or bounds. Or conditions, as in a URL."""
    plus: Few[Object[Part | Text]] = []
    """Further parts, all of which a hit must fit."""
    avoid: Few[Object[Part | Text]] = []
    """Parts to keep away from."""


class Explaining(Search):
    id: str
    """One of the hits of this search."""


class Change(Strict):
    """What is left out stays as it is."""

    title: str = ""
    text: str = ""
    tags: Many[str] = []
    fields: Object[dict[str, Any]] = {}
    """Values for filters."""
    image: Few[Picture] = []
    """The main picture, and any further ones."""


class NewDocument(Change):
    id: str


class NewDocuments(Strict):
    """Or the members of a single document."""

    documents: Many[Object[NewDocument]]

    @model_validator(mode="before")
    @classmethod
    def _one_will_do(cls, body: Any) -> Any:
        return body if isinstance(body, dict) and "documents" in body else {"documents": body}


class Teaching(Strict):
    name: Text
    ids: Many[str]


class AboutPicture(Strict):
    image: Picture | None = None
    """A picture."""
    id: str | None = None
    """Or the document that has it."""
    picture: int = Field(default=0, ge=0)
    """Which of that document's pictures."""

    @model_validator(mode="after")
    def _not_both(self) -> Self:
        if self.image is not None and self.id is not None:
            raise ValueError("give image or id, not both")
        return self


class Annotating(AboutPicture):
    words: int = Field(default=5, ge=1, le=limits.WORDS)
    regions: bool = False
    """Label the regions too."""
    only: Annotated[str, _one_of(ANNOTATION_SIGNALS)] | None = None


class Disambiguating(AboutPicture):
    word: Text
    context: Text | None = None
    """The text around the word."""
