"""The Python interface."""

import os
from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from sightword.handle import Handle
from sightword.searching import Searching
from sightword.senses import Senses
from sightword.upkeep import Upkeep
from sightword.words import Words
from sightword_engine.documents import Document
from sightword_engine.encoders import EncoderChoice
from sightword_engine.files import cache_folder
from sightword_engine.reporting import Reporter
from sightword_engine.store.encodings import text_digest
from sightword_engine.store.marks import by_name
from sightword_engine.store.reports import SyncReport

if TYPE_CHECKING:
    from sightword_indexer.writer import Preview


class Index(Searching, Upkeep, Words, Senses):
    """A searchable collection, kept in the folder `path`, which the first write creates.

    `encoder`, and `fast` for quicker and rougher encoding, matter only to a new index.
    `device` (cuda, mps or cpu) encodes documents with torch.
    With `progress`, bars and warnings go to stderr; otherwise nothing is printed.
    One `Index` may be shared between threads.
    """

    def __init__(
        self,
        path: str | os.PathLike[str],
        *,
        encoder: str | Path | None = None,
        fast: bool = False,
        device: str | None = None,
        progress: bool = False,
    ) -> None:
        self.path = Path(path).expanduser().absolute()
        self._handle = Handle(self.path, encoder, Reporter(progress), device, fast)
        self._refit_deferred = False

    @classmethod
    def of_folder(
        cls, folder: str | os.PathLike[str], *, encoder: str | Path | None = None, progress: bool = False
    ) -> Self:
        """A folder's own index, kept in the cache, and brought up to date now."""
        name = text_digest(f"{os.path.realpath(os.path.expanduser(folder))} {EncoderChoice.named(encoder).key}")[1:17]
        index = cls(cache_folder() / "folders" / name, encoder=encoder, progress=progress)
        index.sync(folder, force=True)  # encodings outlast their documents, so nothing costly can be lost
        return index

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error_type: type[BaseException] | None, *_: object) -> None:
        self._refit_deferred &= error_type is None
        self.close()

    def close(self) -> None:
        """Free the models. If `add`, `remove` and `tag` have changed enough, the collection is learned anew first."""
        if self._refit_deferred and self._handle.exists():
            self.learn(if_needed=True)
        self._refit_deferred = False
        self._handle.release()

    def sync(
        self,
        source: str | os.PathLike[str],
        *,
        exclude: Sequence[str] | None = None,
        columns: Mapping[str, str] | None = None,
        ocr: bool | None = None,
        force: bool = False,
        restore: bool = False,
        cluster: str | None = None,
    ) -> SyncReport:
        """Add, update and remove documents until the index agrees with a folder, a file or a manifest.

        `exclude` holds globs to leave out, `columns` names a manifest's columns as in
        `{"text": "caption"}`, and `ocr` reads the text inside pictures. These three are remembered.
        A sync that would drop most of a source is refused unless `force` is set. `restore` brings
        back the documents that `remove` took out of this source. `cluster` is the address of a Dask
        scheduler whose workers decode and encode.
        """
        from sightword_indexer.survey import first_survey, survey
        from sightword_indexer.sync import Sync

        options = {"exclude": [exclude] if isinstance(exclude, str) else exclude, "columns": columns, "ocr": ocr}
        given = {name: value for name, value in options.items() if value is not None}
        with self._handle.jobs(cluster) as jobs:
            listing = None if self._handle.exists() else first_survey(source, given)  # a bad source creates nothing
            with self._handle.writer(jobs) as writer:
                if listing is None or writer.catalog.revision():
                    listing = survey(source, given, writer.catalog)
                return Sync(writer, listing).run(force=force, restore=restore)

    def add(self, documents: Document | Iterable[Document], *, keep_copies: bool = False) -> None:
        """Add documents, replacing by id. They are searchable on return. If one is bad, none is added.

        With `keep_copies`, a small copy is kept of each picture that has no file, as of an upload to the server.
        """
        with self._handle.writer() as writer:
            self._refit_deferred = True
            writer.add([documents] if isinstance(documents, Document) else documents, _preview(keep_copies))

    def update(self, id: str, *, keep_copies: bool = False, **changes: Any) -> None:
        """Change the `title`, `text`, `tags`, `image` or `fields` of a document that was added.

        `fields` are merged into those that it has, and a value of None deletes one.
        """
        self._require()
        with self._handle.writer() as writer:
            self._refit_deferred = True
            writer.update(str(id), changes, _preview(keep_copies))

    def remove(self, ids: str | Iterable[str]) -> int:
        """Remove documents, and count those that there were. Later syncs do not bring them back."""
        self._require()
        with self._handle.writer() as writer:
            self._refit_deferred = True
            return writer.remove(_listed(ids))

    def tag(self, ids: str | Iterable[str], name: str) -> int:
        """Teach a name by examples, and count those that are new. On return, search finds their like by it."""
        self._require()
        with self._handle.writer() as writer:
            self._refit_deferred = True
            return writer.tag(_listed(ids), name)

    def untag(self, ids: str | Iterable[str] | None, name: str) -> int:
        """Undo `tag` for these documents, or with None for all, and count them."""
        self._require()
        with self._handle.writer() as writer:
            self._refit_deferred = True
            return writer.untag(None if ids is None else _listed(ids), name)

    def taught(self) -> dict[str, list[str]]:
        """Each name that `tag` has given, with the ids of its documents."""
        with self._handle.catalog() as catalog:
            return by_name(catalog.marks.tags(waiting=False))

    def export_tags(self) -> list[dict[str, Any]]:
        """A row with `id` and `tags` for each file or document that `tag` has named, even if it cannot be found now."""
        from sightword_indexer.marks.exchange import export_tags

        with self._handle.catalog() as catalog:
            return export_tags(catalog)

    def import_tags(self, rows: Iterable[Mapping[str, Any]] | str | os.PathLike[str]) -> int:
        """Give the tags of an export, or of a file that holds one, wherever its files are now. Counts the new ones.

        The tags of a file that is not in the index wait for it.
        """
        from sightword_indexer.marks.exchange import rows_of

        before = sum(map(len, self.taught().values()))
        with self._handle.writer() as writer:
            self._refit_deferred = True
            sources = writer.import_tags(rows_of(rows))
        for source in sources:
            self.sync(source.location)
        return sum(map(len, self.taught().values())) - before

    def id_of(self, name: str | os.PathLike[str]) -> str:
        """The id that a name stands for: itself, or that of the file which it is a path to, through any links."""
        from sightword_indexer.relocating import id_of

        with self._handle.catalog() as catalog:
            return id_of(os.fspath(name), catalog)

    def get(self, id: str) -> Document | None:
        """The document with this id, or None."""
        with self._handle.catalog() as catalog:
            record = catalog.get(str(id))
        return record.document if record else None

    def __len__(self) -> int:
        if not self._handle.exists():
            return 0
        with self._handle.catalog() as catalog:
            return len(catalog)

    def __bool__(self) -> bool:
        return True


def _preview(wanted: bool) -> "Preview | None":
    from sightword.thumbnails import thumbnail
    from sightword_engine.store.previews import SIDE

    return partial(thumbnail, side=SIDE) if wanted else None


def _listed(ids: str | Iterable[str]) -> list[str]:
    return [ids] if isinstance(ids, str) else list(map(str, ids))
