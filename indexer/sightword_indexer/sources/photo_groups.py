"""Sorting one folder's files into groups: a picture, with the files that belong to it."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from sightword_engine.documents import Document
from sightword_engine.errors import UnreadableError, blamed_on
from sightword_engine.io.files import PICTURE_EXTENSIONS, RAW_EXTENSIONS, extension
from sightword_indexer.formats.description import Description
from sightword_indexer.sources.listing import Reading

SIDECARS = {".txt", ".caption", ".xmp", ".json"}
TAKEOUT_SUFFIX = ".supplemental-metadata"
TAKEOUT_NAME_LENGTH = 46  # Takeout cuts a sidecar's name to this, before ".json"
COPY_NUMBER = re.compile(r"(.*?)(?:-edited)?(\(\d+\))?")


class PhotoGroup(NamedTuple):
    """File names. A RAW file beside its JPEG is a companion."""

    picture: str
    companions: list[str]
    sidecars: list[str]


def find_photo_groups(files: list[str]) -> Iterator[PhotoGroup]:
    """A sidecar is named after a picture, with or without its extension, in any letter case."""
    sidecars: dict[str, list[str]] = {}
    raws: dict[str, list[str]] = {}
    pictures = []
    for file in files:
        kind = extension(file)
        if kind in PICTURE_EXTENSIONS:
            pictures.append((file, file[: -len(kind)]))
        elif kind in SIDECARS or kind in RAW_EXTENSIONS:
            (sidecars if kind in SIDECARS else raws).setdefault(file[: -len(kind)].casefold(), []).append(file)

    def group(picture: str, stem: str, companions: list[str]) -> PhotoGroup:
        if not sidecars:
            return PhotoGroup(picture, companions, [])
        spellings = [stem, picture, *companions]
        own = [file for name in spellings for file in sidecars.get(name.casefold(), ())]
        # Beside `a.jpg`, `A.jpg` keeps to the sidecars spelled like itself.
        own = [file for file in own if file.rpartition(".")[0] in spellings] or own
        takeout = (file for name in _takeout_names(picture, stem) for file in sidecars.get(name.casefold(), ()))
        return PhotoGroup(
            picture, companions, list(dict.fromkeys([*own, *(file for file in takeout if extension(file) == ".json")]))
        )

    for picture, stem in pictures:
        yield group(picture, stem, raws.pop(stem.casefold(), []) if raws else [])
    for first, *others in raws.values():
        yield group(first, first.rpartition(".")[0], others)


def _takeout_names(picture: str, stem: str) -> list[str]:
    """Google Takeout describes `a(1).jpg` in `a.jpg(1).json`, and `a-edited.jpg` in the file of `a.jpg`."""
    match = COPY_NUMBER.fullmatch(stem)
    original, number = (match[1] + picture[len(stem) :], match[2] or "") if match else (picture, "")
    names = [name[:TAKEOUT_NAME_LENGTH] + number for name in (original, original + TAKEOUT_SUFFIX)]
    return [*names, (picture + TAKEOUT_SUFFIX)[:TAKEOUT_NAME_LENGTH], original + TAKEOUT_SUFFIX + number]


def read_photo_group(folder: str, group: PhotoGroup, given: Description | None) -> Reading:
    """The picture with what it and its sidecars say. A bad sidecar costs only its own words."""
    from sightword_engine.io.pictures import PictureData
    from sightword_indexer.formats.embedded import read_embedded
    from sightword_indexer.formats.sidecars import read_sidecar

    picture, said, failures = PictureData(folder + group.picture), given or Description(), []
    for sidecar in group.sidecars:
        try:
            with blamed_on(folder + sidecar):
                own = read_sidecar(folder + sidecar)
            # programs copy the camera's boilerplate into their sidecars
            said += own.without_boilerplate(group.picture) if extension(sidecar) in (".xmp", ".json") else own
        except UnreadableError as error:
            failures.append(error)
    said += read_embedded(picture).without_boilerplate(group.picture)
    title, text, tags = said.as_text()
    return Document(folder + group.picture, folder + group.picture, title, text, tags, said.fields), failures
