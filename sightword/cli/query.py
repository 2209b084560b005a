"""The options that `search` and `run` share, and their reading."""

import functools
import os
import re
from collections.abc import Callable, Iterable
from inspect import Parameter, signature
from typing import Any

from sightword.cli.options import declared, parse_where
from sightword_engine.io.files import PICTURE_EXTENSIONS, RAW_EXTENSIONS, extension
from sightword_query.request.options import OPTIONS
from sightword_query.request.query import MAX_WEIGHT, Query

WEIGHTED = re.compile(r"(\d+(?:\.\d+)?|\.\d+):(?!\d+\b(?!\S*\.[a-zA-Z]))(\S.*)", re.DOTALL)


Command = Callable[..., None]


def with_options(names: Iterable[str], **defaults: Any) -> Callable[[Command], Command]:
    """Give a command those of these search options that have a flag. It gets them as `options`, ready for `Index`."""
    plain = {name: OPTIONS[name].default for name in names if OPTIONS[name].flags} | defaults
    added = {
        name: Parameter(
            f"option_{name}",
            Parameter.KEYWORD_ONLY,
            default=None if default in ((), {}) else default,
            annotation=declared(name),
        )
        for name, default in plain.items()
    }

    def decorate(command: Command) -> Command:
        @functools.wraps(command)
        def expanded(**given: Any) -> None:
            options = {name: given.pop(parameter.name) for name, parameter in added.items()}
            parts = {name: list(map(part, options[name] or ())) for name in ("plus", "avoid")}
            command(options=options | parts | {"where": parse_where(options["where"])}, **given)

        own = signature(command)
        listed = [
            one for name, given in own.parameters.items() for one in (added.values() if name == "options" else [given])
        ]
        expanded.__signature__ = own.replace(parameters=listed)  # type: ignore[attr-defined]
        expanded.__annotations__ = {parameter.name: parameter.annotation for parameter in listed}
        return expanded

    return decorate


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
