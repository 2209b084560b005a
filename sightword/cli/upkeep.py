"""The commands that build and look after an index."""

import sys
from dataclasses import asdict
from typing import Annotated

import typer

from sightword.cli.options import AsJson, EncoderName, IndexFolder, TextModelName, open_index, parse_pairs, print_json
from sightword.index import Index
from sightword_engine.errors import SightwordError
from sightword_engine.store.reports import SyncReport
from sightword_engine.system.reporting import printable


def index(
    sources: Annotated[list[str], typer.Argument(metavar="SOURCE...", help="Folders, files and manifests.")],
    encoder: EncoderName = None,
    text_model: TextModelName = None,
    fast: Annotated[
        bool, typer.Option("--fast", help="For a new index: index faster, and rank a little worse.")
    ] = False,
    device: Annotated[str | None, typer.Option(metavar="NAME", help="Encode with torch on cuda, mps or cpu.")] = None,
    cluster: Annotated[str | None, typer.Option(metavar="ADDRESS", help="Encode on this Dask cluster.")] = None,
    exclude: Annotated[list[str] | None, typer.Option(metavar="GLOB", help="Leave these out. Remembered.")] = None,
    column: Annotated[
        list[str] | None, typer.Option(metavar="ROLE=NAME", help="Read a manifest's column in this role. Remembered.")
    ] = None,
    ocr: Annotated[
        bool | None, typer.Option("--ocr/--no-ocr", help="Read the text inside pictures. Remembered.")
    ] = None,
    force: Annotated[bool, typer.Option("--force", help="Go on even if most of a source has gone.")] = False,
    restore: Annotated[bool, typer.Option("--restore", help="Bring back what `remove` took out.")] = False,
    as_json: AsJson = False,
    folder: IndexFolder = None,
) -> None:
    """Make folders, files and manifests searchable. Run it again to pick up what has changed.

    Example: sightword index ~/Pictures catalogue.jsonl
    """
    failed = False
    columns = {role: ",".join(names) for role, names in parse_pairs(column, "--column", "text=caption").items()} or None
    with open_index(folder, encoder, device, text_model=text_model, fast=fast) as opened:
        for source in sources:
            try:
                report = opened.sync(
                    source, exclude=exclude, columns=columns, ocr=ocr, force=force, restore=restore, cluster=cluster
                )
            except SightwordError as error:  # one bad source does not hold up the others
                print(f"Error: {printable(str(error))}", file=sys.stderr)
                failed = True
                continue
            if as_json:
                print_json({"source": source, **asdict(report)})
            else:
                print(printable(f"{source}: {summary(report)}"))
    if failed:
        raise typer.Exit(1)


def summary(report: SyncReport) -> str:
    """A sync in one line."""
    counts = [f"{getattr(report, name):,} {name}" for name in ("added", "updated", "removed", "unchanged")]
    if report.skipped:
        counts.append(f"{len(report.skipped):,} skipped")
    if report.still_skipped:
        counts.append(f"{report.still_skipped:,} still skipped (see `status`)")
    if report.left_out:
        counts.append(f"{report.left_out:,} left out by `remove`")
    ignored = ", ".join(f"{count:,} {extension}" for extension, count in list(report.ignored.items())[:8])
    return ", ".join(counts) + (f". Ignored: {ignored}" if ignored else "")


def status(as_json: AsJson = False, folder: IndexFolder = None) -> None:
    """Show what the index holds, and what it skipped.

    Example: sightword status --json
    """
    state = open_index(folder).status()
    if as_json:
        print_json(asdict(state))
        return
    kinds = ", ".join(f"{count:,} {kind}" for kind, count in state.kinds.items())
    lines = [
        f"Index      {state.path} ({state.bytes / 1e6:,.1f} MB, format {state.format})",
        f"Encoder    {state.encoder}",
        f"Text model {state.text_model or 'none'}"
        + ". The texts have yet to be read: run `sightword learn`" * state.awaits_reading,
        f"Documents  {state.documents:,} ({kinds})",
        *(
            f"Source     {source} ({count:,})" + ", which is not there now" * (source in state.missing)
            for source, count in state.sources.items()
        ),
        *(f"Excluded   {place}: {', '.join(globs)}" for place, globs in state.excluded.items()),
        *(f"Excluded   {path}, as '{glob}' before it moved" for path, glob in state.moved_excludes.items()),
        *(f"Excluded   {path}, which cannot be found now" for path in state.lost_excludes),
        *(f"Link       {link} -> {target}" for link, target in state.links.items()),
        *(f"Removed    {id}" for id in state.removed),
        *(f"Removed    {id}, which cannot be found now" for id in state.lost_removals),
        *(f"Waiting    the tag {name}, for {id}" for name, ids in state.waiting.items() for id in ids),
        *(f"Skipped    {problem.place}: {problem.cause}" for problem in state.skipped),
    ]
    if state.searchable != state.documents:
        lines.insert(4, f"Searchable {state.searchable:,}, while a sync is under way")
    print("\n".join(map(printable, lines)))


def remove(
    ids: Annotated[list[str], typer.Argument(metavar="ID...", help="Ids, or the paths of indexed files.")],
    source: Annotated[bool, typer.Option("--source", help="These are sources: drop each whole.")] = False,
    as_json: AsJson = False,
    folder: IndexFolder = None,
) -> None:
    """Take documents out of the index. Their files stay, and later syncs leave them out.

    Example: sightword remove ~/Pictures/blurry.jpg
    """
    with open_index(folder) as opened:
        removed = sum(map(opened.remove_source, ids)) if source else opened.remove([full_id(opened, id) for id in ids])
    if as_json:
        print_json({"removed": removed})
    else:
        print(f"Removed {removed:,}." + " To erase its tags and options too, run: sightword learn" * source)


def full_id(opened: Index, name: str) -> str:
    """A file may be named by any path to it."""
    id = opened.id_of(name)
    with opened.resources.catalog() as catalog:
        if catalog.origin(id) or catalog.page_showing(id) or id in opened.status().removed:
            return id
    raise SightwordError(f"There is no document '{name}', so nothing was changed. `search` shows ids.")


def move(
    old: Annotated[str, typer.Argument(metavar="OLD", help="Where the source was.")],
    new: Annotated[str, typer.Argument(metavar="NEW", help="Where it is now.")],
    folder: IndexFolder = None,
) -> None:
    """Tell the index that a source is somewhere else now. No file is moved.

    Example: sightword move /media/old/Pictures ~/Pictures
    """
    with open_index(folder) as opened:
        opened.move_source(old, new)
    print(printable(f"{old} is now {new}."))


def check(
    force: Annotated[
        bool, typer.Option("--force", help="Drop pictures whose encoding and file are both lost.")
    ] = False,
    as_json: AsJson = False,
    folder: IndexFolder = None,
) -> None:
    """Find what is damaged or missing in the index, and make it again.

    Example: sightword check
    """
    with open_index(folder) as opened:
        findings = opened.check(force=force)
    if as_json:
        print_json({"repaired": findings})
    else:
        print(
            "\n".join([*map(printable, findings), "The index is whole again." if findings else "The index is whole."])
        )


def backup(
    target: Annotated[str, typer.Argument(metavar="FOLDER", help="A new folder for the copy.")],
    folder: IndexFolder = None,
) -> None:
    """Copy the index, even while it is in use. To restore it, put the copy in the index's place.

    Example: sightword backup /media/disk/sightword-backup
    """
    with open_index(folder) as opened:
        opened.backup(target)
    print(printable(f"Backed up to {target}."))


def learn(
    if_needed: Annotated[bool, typer.Option("--if-needed", help="Only if enough has changed.")] = False,
    text_model: TextModelName = None,
    folder: IndexFolder = None,
) -> None:
    """Learn from the collection's tags and captions now, and rebuild the search files.

    Example: sightword learn
    """
    with open_index(folder, text_model=text_model) as opened:
        opened.learn(if_needed=if_needed)
        if not if_needed:
            print(f"Learned from {len(opened):,} documents.")


def prepare(encoder: EncoderName = None, text_model: TextModelName = None, folder: IndexFolder = None) -> None:
    """Download the encoder, the text model and WordNet now, so that you can work offline.

    For texts that are not in English, add --text-model multilingual.

    Example: sightword prepare --encoder ~/models/siglip2
    """
    open_index(folder, encoder, text_model=text_model).prepare()
    print("Ready. Nothing more will be downloaded.")
