"""The options that `search` and `run` share, and their reading."""

import functools
import inspect
import os
import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

import typer

from sightword.cli.options import Only, Where, parse_where
from sightword_engine.files import PICTURE_EXTENSIONS, RAW_EXTENSIONS, extension
from sightword_query.options import KINDS, MAX_WEIGHT, Query

WEIGHTED = re.compile(r"(\d+(?:\.\d+)?|\.\d+):(?!\d+\b(?!\S*\.[a-zA-Z]))(\S.*)", re.DOTALL)


def _option(*names: str, metavar: str, help: str) -> Any:
    return typer.Option(*names, metavar=metavar, help=help)


@dataclass(frozen=True)
class Shared:
    """Each field is an option."""

    plus: Annotated[list[str] | None, _option("--and", metavar="PART", help="A further text or picture to fit.")] = None
    avoid: Annotated[list[str] | None, _option("--not", metavar="PART", help="A text or picture to avoid.")] = None
    like: Annotated[list[str] | None, _option(metavar="ID", help="More like this document.")] = None
    unlike: Annotated[list[str] | None, _option(metavar="ID", help="Less like this document.")] = None
    where: Where = None
    tag: Annotated[list[str] | None, _option("--tag", metavar="TAG", help="Keep documents with this tag.")] = None
    below: Annotated[
        list[Path] | None, _option("--folder", metavar="DIR", help="Keep documents below this folder.")
    ] = None
    kind: Annotated[
        str | None, typer.Option("--kind", help=f"Keep one of: {', '.join(KINDS)}.", autocompletion=lambda: list(KINDS))
    ] = None
    since: Annotated[str | None, _option(metavar="DATE", help="From this year, month or day on.")] = None
    until: Annotated[str | None, _option(metavar="DATE", help="Up to the end of this year, month or day.")] = None
    phrase: Annotated[list[str] | None, _option(metavar="TEXT", help="Keep documents with these words in a row.")] = (
        None
    )
    annotated: Annotated[list[str] | None, _option(metavar="WORD", help="Keep pictures annotated so.")] = None
    only: Only = None
    sense: Annotated[str | None, _option(metavar="NAME", help="Take a word in this sense; `senses` lists them.")] = None
    senses: Annotated[bool, typer.Option("--senses/--no-senses", help="Tell ambiguous words' senses apart.")] = True

    def keywords(self) -> dict[str, Any]:
        """As `Index.search` takes them."""
        named = {name: getattr(self, name) for name in ("kind", "since", "until", "annotated", "only", "sense")}
        return named | {
            "plus": [part(text) for text in self.plus or ()],
            "avoid": [part(text) for text in self.avoid or ()],
            "like": self.like,
            "unlike": self.unlike,
            "where": parse_where(self.where),
            "tags": self.tag,
            "folder": self.below,
            "phrases": self.phrase,
            "senses": self.senses,
        }


def with_shared(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command the options of `Shared`, in the place of its parameter `shared`."""
    own, shared = inspect.signature(command), inspect.signature(Shared).parameters

    @functools.wraps(command)
    def expanded(**given: Any) -> None:
        command(shared=Shared(**{name: given.pop(name) for name in shared}), **given)

    listed = [
        one for name, given in own.parameters.items() for one in (shared.values() if name == "shared" else [given])
    ]
    parameters = [parameter.replace(kind=parameter.KEYWORD_ONLY) for parameter in listed]
    expanded.__signature__ = own.replace(parameters=parameters)  # type: ignore[attr-defined]
    expanded.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return expanded


def weighted(typed: str) -> tuple[str, float]:
    """`2:snow` is "snow" with a weight of 2. `10:30`, `101: Dalmatians` and `0:x` have none."""
    match = WEIGHTED.fullmatch(typed)
    if match and 0 < float(match[1]) <= MAX_WEIGHT and not os.path.exists(typed):
        return match[2], float(match[1])
    return typed, 1


def part(typed: str) -> Query:
    """What ends like the name of a picture is one."""
    text, weight = weighted(typed)
    is_picture = extension(text) in PICTURE_EXTENSIONS | RAW_EXTENSIONS
    return Query(None, text, weight) if is_picture else Query(text, None, weight)
