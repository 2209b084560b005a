"""The commands that search and measure."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from sightword import evaluation
from sightword.cli import display
from sightword.cli.options import (
    Annotations,
    AsJson,
    IndexFolder,
    Only,
    Phrases,
    SenseName,
    Top,
    UseSenses,
    Where,
    open_index,
    parse_where,
    print_json,
)

QueriesFile = Annotated[Path, typer.Argument(metavar="QUERIES", help="JSON Lines with id, and text, image or both.")]


def search(
    text: Annotated[list[str] | None, typer.Argument(metavar="[TEXT]", help="What to look for.")] = None,
    image: Annotated[list[Path] | None, typer.Option(metavar="PATH", help="Look for things like this picture.")] = None,
    top: Top = 10,
    where: Where = None,
    only: Only = None,
    phrase: Phrases = None,
    annotated: Annotations = None,
    sense: SenseName = None,
    senses: UseSenses = True,
    group: Annotated[bool, typer.Option("--group", help="Group the hits by sense.")] = False,
    explain: Annotated[bool, typer.Option("--explain", help="Say which sense was chosen, and why.")] = False,
    paths: Annotated[bool, typer.Option("--paths", help="Print only the path of each hit.")] = False,
    as_json: AsJson = False,
    folder: IndexFolder = None,
) -> None:
    """Search with words, pictures or both.

    Example: sightword search "in the snow" --image dog.jpg --where year=2021
    """
    words = text or phrase or annotated
    hits = open_index(folder).search(
        " ".join(words) if words else None,
        image or None,
        top,
        parse_where(where),
        only=only,
        phrases=phrase or (),
        annotated=annotated or (),
        sense=sense,
        group=group,
        senses=senses,
    )
    display.print_senses(hits, explain=explain)
    if as_json:
        for hit in hits:
            print_json(display.hit_row(hit))
    elif paths:
        display.print_paths(hits)
    else:
        display.print_hits(hits, grouped=group)
    if not hits:
        print("Nothing matches.", file=sys.stderr)


def run(
    queries: QueriesFile,
    top: Top = evaluation.DEPTH,
    where: Where = None,
    only: Only = None,
    phrase: Phrases = None,
    annotated: Annotations = None,
    sense: SenseName = None,
    senses: UseSenses = True,
    as_json: AsJson = False,
    folder: IndexFolder = None,
) -> None:
    """Run many searches, and print a TREC run.

    Example: sightword run queries.jsonl --top 100 > run.txt
    """
    asked = evaluation.read_queries(queries)
    found = open_index(folder).search_many(
        asked.values(),
        top,
        parse_where(where),
        only=only,
        phrases=phrase or (),
        annotated=annotated or (),
        sense=sense,
        senses=senses,
    )
    for id, hits in zip(asked, found, strict=True):
        if as_json:
            for rank, hit in enumerate(hits, 1):
                print_json({"query": id, "rank": rank, "id": hit.id, "score": hit.score})
        else:
            sys.stdout.write("".join(evaluation.trec_lines(id, hits)))
