"""Options that several commands share."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from sightword.index import Index
from sightword_engine.errors import SightwordError
from sightword_query.request import syntax
from sightword_query.request.options import OPTIONS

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
TextModelName = Annotated[
    str | None,
    typer.Option(
        "--text-model",
        metavar="NAME",
        help="english, multilingual, or a sentence-transformers model's hub name or folder. Remembered.",
    ),
]


def declared(name: str) -> Any:
    """One of the options of a search, as the type of a command's parameter."""
    option = OPTIONS[name]
    kind = {bool: bool, int: int, tuple: list[str] | None, dict: list[str] | None}.get(type(option.default), str | None)
    about = option.help + f" One of: {', '.join(option.choices)}." * bool(option.choices)
    choices = (lambda: list(option.choices)) if option.choices else None
    least = option.least if kind is int else None
    flags = typer.Option(
        *option.flags.split(), metavar=option.metavar or None, help=about, autocompletion=choices, min=least
    )
    return Annotated[kind, flags]


if TYPE_CHECKING:
    Top = int
    Where = list[str] | None
    Only = str | None
else:
    Top, Where, Only = map(declared, ("top", "where", "only"))


def open_index(
    folder: Path | None,
    encoder: str | None = None,
    device: str | None = None,
    *,
    text_model: str | None = None,
    fast: bool = False,
    progress: bool = True,
) -> Index:
    """The index that the user means."""
    if folder is None:
        from platformdirs import user_data_path

        folder = user_data_path("sightword") / "index"
    return Index(folder, encoder=encoder, text_model=text_model, fast=fast, device=device, progress=progress)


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
    """`--where` options as a filter."""
    try:
        return syntax.parse_where(conditions or ())
    except SightwordError as error:
        raise typer.BadParameter(str(error), param_hint="--where") from error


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
