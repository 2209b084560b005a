"""The command that tags pictures."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from sightword.cli.options import IndexFolder, open_index, print_json
from sightword.index import Index
from sightword_engine.errors import SightwordError
from sightword_engine.system.reporting import printable


def tag(
    name: Annotated[str | None, typer.Argument(metavar="[NAME]", help="The tag to give.")] = None,
    ids: Annotated[list[str] | None, typer.Argument(metavar="[ID]...", help="Ids, or indexed files.")] = None,
    remove: Annotated[bool, typer.Option("--remove", help="Take the tag off these, or off all.")] = False,
    export: Annotated[bool, typer.Option("--export", "--json", help="Print JSON Lines of id and tags.")] = False,
    file: Annotated[Path | None, typer.Option("--import", metavar="FILE", help="Read tags from an export.")] = None,
    folder: IndexFolder = None,
) -> None:
    """Tag a few pictures, so that a search for the tag finds others like them. Without ids, list your tags.

    \b
    Example: sightword tag Bella ~/Pictures/1.jpg ~/Pictures/2.jpg
             sightword tag --export > tags.jsonl
    """
    if (remove and name is None) or (file and name):
        raise SightwordError("--remove needs a tag, and --import takes none.")
    with open_index(folder) as index:
        chosen = [index.id_of(id) for id in ids or ()]
        if file:
            done = {"tagged": index.import_tags(file)}
            if waiting := [id for own in index.status().waiting.values() for id in own]:
                done["waiting"] = len(waiting)
                print(
                    printable(f"Tags wait for files that are not in the index, such as {waiting[0]}"), file=sys.stderr
                )
        elif name is not None and remove:
            done = {"untagged": index.untag(chosen or None, name)}
        elif name is not None and chosen:
            done = {"tagged": index.tag(chosen, name)}
        else:
            _list(index, name, export=export)
            return
        if export:
            print_json(done)
        else:
            print(*(f"{verb.title()} {count:,}." for verb, count in done.items()), flush=True)


def _list(index: Index, name: str | None, *, export: bool) -> None:
    rows = index.export_tags()
    for row in rows:
        row["tags"] = [tag for tag in row["tags"] if name is None or tag.casefold() == name.casefold()]
    if not (rows := [row for row in rows if row["tags"]]):
        print("There are no such tags. Give one with: sightword tag NAME ID...", file=sys.stderr)
    for row in rows:
        if export:
            print_json(row)
        else:
            print(printable(f"{row['id']}  {', '.join(row['tags'])}" + "  (waiting for its file)" * ("waiting" in row)))
