"""The command that teaches names."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from sightword.cli.options import IndexFolder, open_index, print_json
from sightword.cli.upkeep import full_id
from sightword.index import Index
from sightword_engine.errors import SightwordError, UnreadableError
from sightword_engine.reporting import printable
from sightword_engine.rows import read_rows, split_row

KEYS = ("id", "tags")


def tag(
    name: Annotated[str | None, typer.Argument(metavar="[NAME]", help="The name to give.")] = None,
    ids: Annotated[list[str] | None, typer.Argument(metavar="[ID]...", help="Ids, or indexed files.")] = None,
    remove: Annotated[bool, typer.Option("--remove", help="Take the name from these, or from all.")] = False,
    export: Annotated[bool, typer.Option("--export", "--json", help="Print JSON Lines of id and tags.")] = False,
    file: Annotated[Path | None, typer.Option("--import", metavar="FILE", help="Give the tags of an export.")] = None,
    folder: IndexFolder = None,
) -> None:
    """Give a few pictures a name, so that search finds the rest. Without ids, list what has been named.

    \b
    Example: sightword tag Bella ~/Pictures/1.jpg ~/Pictures/2.jpg
             sightword tag --export > tags.jsonl
    """
    if (remove and name is None) or (file and name):
        raise SightwordError("Give a name with --remove, and none with --import.")
    with open_index(folder) as index:
        chosen = [full_id(index, id) for id in ids or ()]
        if file:
            done = {"tagged": sum(index.tag(own, name) for name, own in _read_export(file, index).items())}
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
    taught = {tag: ids for tag, ids in index.taught().items() if name is None or tag.casefold() == name.casefold()}
    tags: dict[str, list[str]] = {}
    for tag, id in ((tag, id) for tag, ids in taught.items() for id in ids):
        tags.setdefault(id, []).append(tag)
    for id, own in sorted(tags.items()):
        if export:
            print_json({"id": id, "tags": own})
        else:
            print(printable(f"{id}  {', '.join(own)}"))
    if not tags:
        print("Nothing has been named so. Give a name with: sightword tag NAME ID...", file=sys.stderr)


def _read_export(file: Path, index: Index) -> dict[str, list[str]]:
    """All of it is checked before any tag is given."""
    from sightword_indexer.tagging import checked_name
    from sightword_indexer.validation import read_tags

    taught: dict[str, list[str]] = {}
    for place, row in read_rows(str(file), KEYS):
        if isinstance(row, UnreadableError):
            raise row
        known = split_row(row, KEYS)[0]
        if known.keys() != set(KEYS):
            raise UnreadableError(place, 'write each row as {"id": "a.jpg", "tags": ["Bella"]}')
        if not index.get(id := str(known["id"])):
            raise UnreadableError(place, f"there is no document '{id}'; index it first, or delete the row")
        for name in read_tags(known["tags"], place):
            try:
                taught.setdefault(checked_name(name), []).append(id)
            except SightwordError as error:
                raise UnreadableError(place, str(error)) from error
    return taught
