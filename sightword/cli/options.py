"""Options that several commands share."""

import json
import re
from dataclasses import asdict, replace
from pathlib import Path
from typing import Annotated, Any

import typer

from sightword.index import Index
from sightword_query.fusion import SIGNALS
from sightword_query.options import Range
from sightword_query.syntax import typed_value

IndexFolder = Annotated[
    Path | None,
    typer.Option("--index", envvar="SIGHTWORD_INDEX", metavar="DIR", help="The index; by default in your data folder."),
]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON Lines.")]
EncoderName = Annotated[
    str | None,
    typer.Option(
        "--encoder", metavar="NAME", help="siglip2 (the default), classic, or a SigLIP model's hub name or folder."
    ),
]
Top = Annotated[int, typer.Option("--top", "-n", min=1, metavar="N", help="How many hits.")]
Where = Annotated[
    list[str] | None,
    typer.Option(
        "--where", metavar="FIELD=VALUE", help="Or FIELD>=VALUE, or FIELD=LOW..HIGH. Repeat a field for any of."
    ),
]
Only = Annotated[
    str | None,
    typer.Option(
        "--only", metavar="SIGNAL", help=f"Use one of: {', '.join(SIGNALS)}.", autocompletion=lambda: list(SIGNALS)
    ),
]


def open_index(
    folder: Path | None,
    encoder: str | None = None,
    device: str | None = None,
    *,
    fast: bool = False,
    progress: bool = True,
) -> Index:
    """The index that the user means."""
    if folder is None:
        from platformdirs import user_data_path

        folder = user_data_path("sightword") / "index"
    return Index(folder, encoder=encoder, fast=fast, device=device, progress=progress)


def parse_pairs(given: list[str] | None, option: str, example: str) -> dict[str, list[str]]:
    """The values that options such as `--where year=2021` give to each name."""
    pairs: dict[str, list[str]] = {}
    for pair in given or []:
        name, equals, value = pair.partition("=")
        if not (name.strip() and equals):
            raise typer.BadParameter(f"write it as in {example}, not {pair!r}", param_hint=option)
        pairs.setdefault(name.strip().casefold(), []).append(value)
    return pairs


def parse_where(conditions: list[str] | None) -> dict[str, list[Any]]:
    """`--where` options as a filter. A field's comparisons make one range."""
    where: dict[str, list[Any]] = {}
    ranges: dict[str, Range] = {}
    for condition in conditions or []:
        if compared := re.fullmatch(r"([^=<>]+)([<>]=?\s*[^=\s].*)", condition):
            name, bounds = compared[1].strip().casefold(), asdict(typed_value(compared[2]))
            given, earlier = {end: at for end, at in bounds.items() if at}, ranges.get(name, Range())
            if any(getattr(earlier, end) for end in given):
                raise typer.BadParameter(f"'{name}' has that bound twice; keep one", param_hint="--where")
            ranges[name] = replace(earlier, **given)
        else:
            ((name, (value,)),) = parse_pairs([condition], "--where", "year=2021").items()
            where.setdefault(name, []).extend({value, value if value[:1] in "<>" else typed_value(value)})
    return where | {name: [*where.get(name, []), within] for name, within in ranges.items()}


def refuse_together(given: dict[str, Any]) -> None:
    """At most one of these options may be set."""
    if len(names := [name for name, value in given.items() if value]) > 1:
        raise typer.BadParameter(f"it cannot go with {names[1]}; leave out one of them", param_hint=names[0])


def is_given(context: typer.Context, parameter: str) -> bool:
    """Whether it is on the command line, and not a default or from the environment."""
    source = context.get_parameter_source(parameter)
    return source is not None and source.name == "COMMANDLINE"


def print_json(value: Any) -> None:
    """One line of JSON."""
    print(json.dumps(value))
