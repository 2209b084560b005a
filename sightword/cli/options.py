"""Options that several commands share."""

import json
from pathlib import Path
from typing import Annotated, Any

import typer

from sightword.index import Index
from sightword_query.fusion import SIGNALS

IndexFolder = Annotated[
    Path | None,
    typer.Option("--index", envvar="SIGHTWORD_INDEX", metavar="DIR", help="The index; by default in your data folder."),
]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON Lines.")]
EncoderName = Annotated[
    str | None, typer.Option("--encoder", metavar="NAME", help="siglip2 (the default), classic, or a model's folder.")
]
Top = Annotated[int, typer.Option("--top", "-n", min=1, metavar="N", help="How many hits.")]
Where = Annotated[
    list[str] | None,
    typer.Option("--where", metavar="FIELD=VALUE", help="Keep documents with this value. Repeat a field for any of."),
]
Only = Annotated[str | None, typer.Option("--only", metavar="SIGNAL", help=f"Use one of: {', '.join(SIGNALS)}.")]
Phrases = Annotated[
    list[str] | None, typer.Option("--phrase", metavar="TEXT", help="Keep documents that have these words in a row.")
]
Annotations = Annotated[
    list[str] | None, typer.Option("--annotated", metavar="WORD", help="Keep pictures that the models gave this word.")
]
SenseName = Annotated[
    str | None, typer.Option("--sense", metavar="NAME", help="Take a word in this sense; `senses WORD` lists them.")
]
UseSenses = Annotated[bool, typer.Option("--senses/--no-senses", help="Tell the senses of ambiguous words apart.")]


def open_index(folder: Path | None, encoder: str | None = None) -> Index:
    """The index that the user means."""
    if folder is None:
        from platformdirs import user_data_path

        folder = user_data_path("sightword") / "index"
    return Index(folder, encoder=encoder, progress=True)


def parse_pairs(given: list[str] | None, option: str, example: str) -> dict[str, list[str]]:
    """The values that options such as `--where year=2021` give to each name."""
    pairs: dict[str, list[str]] = {}
    for pair in given or []:
        name, equals, value = pair.partition("=")
        if not (name.strip() and equals):
            raise typer.BadParameter(f"write it as in {example}, not {pair!r}", param_hint=option)
        pairs.setdefault(name.strip().casefold(), []).append(value)
    return pairs


def parse_where(conditions: list[str] | None) -> dict[str, list[str]]:
    """`--where` options as a filter."""
    return parse_pairs(conditions, "--where", "year=2021")


def print_json(value: Any) -> None:
    """One line of JSON."""
    print(json.dumps(value))
