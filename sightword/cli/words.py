"""The commands that speak in the collection's own words."""

import itertools
import sys
from collections.abc import Iterable
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, NamedTuple

import typer

from sightword.cli.options import AsJson, IndexFolder, open_index, print_json
from sightword.index import Index
from sightword.render.rows import regions_row
from sightword.render.thumbnails import unchanged
from sightword_engine.documents import EncodedPicture, ImageInput
from sightword_engine.errors import SightwordError, storage_errors
from sightword_engine.store.segments.segment import id_term
from sightword_engine.system.reporting import printable
from sightword_query.annotation.annotate import Region, Word
from sightword_query.annotation.annotators import ANNOTATION_SIGNALS
from sightword_query.annotation.dictionary import NOTHING_TAUGHT, Example

if TYPE_CHECKING:
    from PIL import Image

    from sightword_engine.io.pictures import PictureData


class _Picture(NamedTuple):
    image: ImageInput
    digest: str | None = None  # if it is a document's

    @property
    def asked(self) -> ImageInput:
        """A document gets the words of what was indexed, whatever its file holds now."""
        return EncodedPicture(self.digest) if self.digest else self.image


def annotate(
    images: Annotated[list[str] | None, typer.Argument(metavar="[IMAGE]...", help="Files, or indexed ids.")] = None,
    words: Annotated[int, typer.Option(min=1, metavar="N", help="How many words for each picture.")] = 5,
    regions: Annotated[bool, typer.Option("--regions", help="Label the regions too.")] = False,
    overlay: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Draw the labelled regions into this folder.")
    ] = None,
    only: Annotated[
        str | None, typer.Option(metavar="SIGNAL", help=f"Use one of: {', '.join(ANNOTATION_SIGNALS)}.")
    ] = None,
    as_json: AsJson = False,
    folder: IndexFolder = None,
) -> None:
    """Suggest words for these pictures, or for each indexed picture without text.

    Example: sightword annotate new.jpg --regions --overlay labelled/
    """
    index = open_index(folder)
    found: Iterable[tuple[str, list[Word]]] = index.annotate_all(words, only=only)
    if images:
        found = ((name, index.annotate(_picture(index, name).asked, words, only=only)) for name in images)
    for id, own in found:
        parts = []
        if regions or overlay:
            picture = _picture(index, id, indexed=not images)
            parts = index.annotate_regions(picture.asked)
            if overlay:
                _draw(picture, parts, id, overlay)
        if as_json:
            print_json({"id": id, "words": [asdict(word) for word in own]} | (regions_row(parts) if parts else {}))
            continue
        print(printable(f"{id}  {_listed(own)}"))
        for part in parts:
            print(printable(f"    {part.area:4.0%}  {_listed(part.words):<24} {part.place}"))


def dictionary(
    word: Annotated[str | None, typer.Argument(metavar="[WORD]", help="The word to look up.")] = None,
    sheet: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write example regions to this new picture.")
    ] = None,
    as_json: AsJson = False,
    folder: IndexFolder = None,
) -> None:
    """Show what a learned word looks like. With no word, list the learned words, the most visual first.

    Example: sightword dictionary tiger --sheet tiger.png
    """
    index = open_index(folder)
    if word is None:
        if sheet:
            raise SightwordError("A contact sheet needs a word, as in: sightword dictionary tiger --sheet tiger.png")
        _list_words(index, as_json)
        return
    terms = index.look_up(word)
    for term in terms:
        if as_json:
            examples = [{"id": example.id, "box": example.region.box} for example in term.examples]
            print_json({"word": word, "term": term.term, "probability": term.probability, "examples": examples})
        else:
            examples_shown = ", ".join(example.id for example in term.examples[:3])
            print(printable(f"term {term.term:<5} {term.probability:6.1%}  {examples_shown}"))
    if sheet:
        from sightword.render import drawing

        _save(drawing.contact_sheet(terms, partial(_content, index)), sheet)


def senses(
    word: Annotated[str, typer.Argument(metavar="WORD", help="A noun, in any form.")],
    image: Annotated[Path | None, typer.Option(metavar="PATH", help="A picture that goes with the word.")] = None,
    context: Annotated[str | None, typer.Option(metavar="TEXT", help="The text around the word.")] = None,
    as_json: AsJson = False,
    folder: IndexFolder = None,
) -> None:
    """List a word's senses, likeliest first, with examples from the index.

    Example: sightword senses bat --image cave.jpg
    """
    for sense in open_index(folder).disambiguate(word, image, context):
        if as_json:
            print_json(asdict(sense))
            continue
        print(printable(f"{sense.probability:.3f}  {sense.name}  {sense.gloss}"))
        for label, listed in (("with", sense.also), ("as in", sense.examples)):
            if listed:
                print(printable(f"       {label} {', '.join(listed)}"))


def _list_words(index: Index, as_json: bool) -> None:
    entries = index.dictionary()
    if not entries:
        print(NOTHING_TAUGHT, file=sys.stderr)
    elif not as_json:
        print("visualness  reliability  pictures  word")
    for entry in entries:
        if as_json:
            print_json(asdict(entry))
        else:
            figures = f"{entry.visualness:10.2f}  {entry.reliability:11.2f}  {entry.pictures:8,}"
            print(printable(f"{figures}  {entry.word} ({entry.origin}{', pruned' * entry.pruned})"))


def _picture(index: Index, name: str, *, indexed: bool = False) -> _Picture:
    """The file of that name, or else the picture that the document with that id was indexed with."""
    document = index.get(name) if indexed or not Path(name).exists() else None
    if not document:
        return _Picture(name)
    if not (digest := _digests(index, document.id).get(document.image)):
        raise SightwordError(f"The document '{name}' has no picture. Name one that has, or a file.")
    return _Picture(document.pictures[0], digest)


def _digests(index: Index, id: str) -> dict[ImageInput | None, str]:
    """Of a document's pictures."""
    current = index.resources.context().snapshot
    records = (current.parts[part].segment.record(row) for part, row in current.holding(id_term(id)))
    return dict(pair for record in records for pair in zip(record.document.pictures, record.digests, strict=True))


def _content(index: Index, example: Example) -> "PictureData | None":
    return unchanged(example.image, _digests(index, example.id).get(example.image, ""))


def _listed(words: list[Word]) -> str:
    return ", ".join(f"{word.word} {word.probability:.2f}" for word in words)


def _draw(picture: _Picture, regions: list[Region], id: str, folder: Path) -> None:
    from sightword.render import drawing
    from sightword_engine.io.pictures import PictureData

    if content := unchanged(picture.image, picture.digest) if picture.digest else PictureData(picture.image):
        _save(drawing.overlay(content, regions), _free_name(folder, Path(id).stem))
    elif isinstance(picture.image, EncodedPicture):
        print(printable(f"Cannot draw '{id}': it was added from memory, and has no file."), file=sys.stderr)
    else:
        print(printable(f"Cannot draw '{id}': its picture has changed or gone. Index it again."), file=sys.stderr)


def _free_name(folder: Path, stem: str) -> Path:
    names = (f"{stem}.regions{f'-{number}' if number > 1 else ''}.png" for number in itertools.count(1))
    return next(folder / name for name in names if not (folder / name).exists())


def _save(picture: "Image.Image", path: Path) -> None:
    """Never over a file that is there already."""
    if path.exists():
        raise SightwordError(f"{path} exists already. Name a new file.")
    if path.suffix.lower() not in (".png", ".jpg", ".jpeg", ".webp"):
        raise SightwordError(f"Cannot write a picture named {path}. End its name in .png, .jpg or .webp.")
    with storage_errors(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        picture.save(path)
    print(printable(f"Wrote {path}"), file=sys.stderr)
