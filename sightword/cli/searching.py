"""The commands that search."""

import re
import sys
from pathlib import Path
from typing import Annotated, Any

import typer
from typer.core import TyperCommand

from sightword.cli import display
from sightword.cli.options import (
    AsJson,
    EncoderName,
    IndexFolder,
    TextModelName,
    is_given,
    open_index,
    print_json,
    refuse_together,
)
from sightword.cli.query import weighted, with_options
from sightword.defaults import DEPTH
from sightword.index import Index
from sightword.render.rows import explanation_row, hit_row
from sightword_engine.system.reporting import printable
from sightword_query.request.options import OPTIONS, PAGING
from sightword_query.request.query import Query

QueriesFile = Annotated[Path, typer.Argument(metavar="QUERIES", help="JSON Lines with id, and text, image or both.")]
OPTION = re.compile(r"--([\w-]+(=.*)?)?|-[0h]*(n-?\d*)?|-[a-zA-Z]", re.DOTALL)


def _flag(*names: str, help: str) -> Any:
    return typer.Option(*names, help=help)


class SearchCommand(TyperCommand):
    """Takes `-word` or `-5` for a part of the query, and not for a row of short options."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        """A space in front keeps it from the option parser."""
        valued = {
            name for parameter in self.params if not getattr(parameter, "is_flag", True) for name in parameter.opts
        }
        pairs = zip(["", *args], args, strict=False)
        are_text = [one.startswith("-") and not OPTION.fullmatch(one) and last not in valued for last, one in pairs]
        return super().parse_args(ctx, [" " * is_text + one for one, is_text in zip(args, are_text, strict=True)])


@with_options(OPTIONS)
def search(
    *,
    context: typer.Context,
    text: Annotated[list[str] | None, typer.Argument(metavar="[TEXT]", help="What to look for.")] = None,
    image: Annotated[list[str] | None, typer.Option(metavar="PATH", help="Look for things like this picture.")] = None,
    within: Annotated[Path | None, typer.Option("--in", metavar="FOLDER", help="Index and search this folder.")] = None,
    page: Annotated[int, typer.Option(min=1, metavar="N", help="Show this page of hits.")] = 1,
    options: dict[str, Any],
    literal: Annotated[bool, _flag("--literal", help="Take the text as it is, without syntax.")] = False,
    everything: Annotated[bool, _flag("--all", help="Show weak hits and near-duplicates too.")] = False,
    explain: Annotated[bool, _flag("--explain", help="Say why each hit was found.")] = False,
    thumbnails: Annotated[bool | None, _flag("--thumbnails/--no-thumbnails", help="Show the pictures.")] = None,
    paths: Annotated[bool, _flag("--paths", help="Print only each hit's path.")] = False,
    null: Annotated[bool, _flag("-0", "--null", help="Print paths, each ended by NUL.")] = False,
    html: Annotated[Path | None, typer.Option(metavar="FILE", help="Write a contact sheet; - for stdout.")] = None,
    as_json: AsJson = False,
    encoder: EncoderName = None,
    text_model: TextModelName = None,
    folder: IndexFolder = None,
) -> None:
    """Search with words, pictures or both.

    The text may have "exact phrases", -word, field:value, AND, OR, NOT and wild*cards. To
    make one part of a query count more, put a weight before it, as in --and 2:snow.

    \b
    Example: sightword search a dog in snow --in ~/Pictures
             sightword search "in the snow" --image dog.jpg --since 2021
             sightword search beach --and 2:sunset --not people --html beach.html
             sightword search '"lentil soup" -bacon tag:quick'
             sightword search --like ~/Pictures/a.jpg -0 | xargs -0 ls -l
    """
    bare = {"--null" if null else "--paths": null or paths}
    refuse_together({"--html": html, "--json": as_json, **bare, "--thumbnails": thumbnails})
    refuse_together({"--html": html, "--no-thumbnails": thumbnails is False})
    refuse_together({**bare, "--explain": explain})
    refuse_together({"--in": within, "--index": is_given(context, "folder")})
    if text_model and not within:
        advice = "it goes with --in. To change an index's, run: sightword learn --text-model NAME"
        raise typer.BadParameter(advice, param_hint="--text-model")
    index = (
        Index.of_folder(within, encoder=encoder, text_model=text_model, progress=True)
        if within
        else open_index(folder, encoder)
    )
    typed = " ".join(word.strip() for word in text or options["phrases"] or options["annotated"] or ())
    has_others = image or any(options[name] for name in ("plus", "avoid", "like", "unlike"))
    words, weight = weighted(typed) if text and has_others and not literal else (typed, 1.0)
    options["plus"] += [Query(None, *weighted(picture)) for picture in image or ()]
    hits = index.search(
        Query(words if typed or text else None, weight=weight),
        offset=(page - 1) * options["top"],
        syntax=bool(text) and not literal,
        cutoff=not everything,
        fold=not (everything or as_json or paths or null),
        **options,
    )
    explanations = [index.explain(hit) if explain else None for hit in hits]
    display.print_senses(hits, explain=explain)
    if html:
        display.write_sheet(hits, explanations, typed, html)
    elif as_json:
        for hit, why in zip(hits, explanations, strict=True):
            print_json(hit_row(hit) | ({"explanation": explanation_row(why)} if why else {}))
    elif paths or null:
        display.print_paths(hits, null=null)
    else:
        display.print_hits(hits, explanations, grouped=options["group"], thumbnails=thumbnails, field=options["sort"])
    display.print_notes(hits)


@with_options([name for name in OPTIONS if name not in PAGING], top=DEPTH, include_examples=True)
def run(
    *,
    queries: QueriesFile,
    options: dict[str, Any],
    as_json: AsJson = False,
    folder: IndexFolder = None,
) -> None:
    """Run many searches, and print a TREC run.

    Example: sightword run queries.jsonl --top 100 > run.txt
    """
    from sightword import evaluation

    asked = evaluation.read_queries(queries)
    found = open_index(folder).search_many(asked.values(), **options)
    for id, hits in zip(asked, found, strict=True):
        if as_json:
            for rank, hit in enumerate(hits, 1):
                print_json({"query": id, "rank": rank, "id": hit.id, "score": hit.score})
        else:
            sys.stdout.write("".join(evaluation.trec_lines(id, hits)))


def duplicates(as_json: AsJson = False, folder: IndexFolder = None) -> None:
    """List the groups of near-duplicates. Nothing is deleted.

    Example: sightword duplicates --json
    """
    groups = open_index(folder).duplicates()
    for group in groups:
        if as_json:
            print_json({"ids": group})
        else:
            print("\n".join(map(printable, group)), end="\n\n")
    if not groups:
        print("There are no near-duplicates.", file=sys.stderr)
