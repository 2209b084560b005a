"""The Python interface. The indexer is imported only by what writes, which keeps a cold search quick."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, Unpack

from sightword.resources import Resources
from sightword_engine import wordnet
from sightword_engine.documents import Document, ImageInput
from sightword_engine.encoders import EncoderChoice
from sightword_engine.encoders.sentence import ENGLISH
from sightword_engine.errors import SightwordError, storage_errors
from sightword_engine.io.files import cache_folder
from sightword_engine.models.bundle import Models
from sightword_engine.store.encodings import text_digest
from sightword_engine.store.marks import by_name
from sightword_engine.store.reports import Status, SyncReport
from sightword_engine.store.snapshot import Contents, Snapshot
from sightword_engine.store.status import status_of
from sightword_engine.system.reporting import Reporter
from sightword_query import pipeline
from sightword_query.annotation import dictionary
from sightword_query.annotation.annotate import Region, Word
from sightword_query.annotation.annotators import annotate_bare, annotator
from sightword_query.annotation.dictionary import Entry, VisualTerm
from sightword_query.context import Context
from sightword_query.request.options import Paging, Ranking, completed, completed_for_run
from sightword_query.request.query import Query, as_query
from sightword_query.results.duplicates import duplicate_ids
from sightword_query.results.explain import Explanation
from sightword_query.results.hits import Hit, Hits, Sense
from sightword_query.senses.disambiguate import disambiguate

if TYPE_CHECKING:
    from sightword_indexer.writer import Preview, Writer


class Index:
    """A searchable collection, kept in the folder `path`, which the first write creates.

    `encoder`, and `fast` for quicker and rougher encoding, matter only to a new index.
    `text_model` reads the passages from the next `sync` or `learn` on; without one, their language chooses.
    `device` (cuda, mps or cpu) encodes documents with torch.
    With `progress`, bars and warnings go to stderr; otherwise nothing is printed.
    One `Index` may be shared between threads.
    """

    def __init__(
        self,
        path: str | os.PathLike[str],
        *,
        encoder: str | Path | None = None,
        text_model: str | Path | None = None,
        fast: bool = False,
        device: str | None = None,
        progress: bool = False,
    ) -> None:
        self.path = Path(path).expanduser().absolute()
        # For Sightword's own use.
        self.resources = Resources(self.path, encoder, Reporter(progress), device, fast, text_model)

    @classmethod
    def of_folder(
        cls,
        folder: str | os.PathLike[str],
        *,
        encoder: str | Path | None = None,
        text_model: str | Path | None = None,
        progress: bool = False,
    ) -> Self:
        """A folder's own index, kept in the cache, and brought up to date now."""
        name = text_digest(f"{os.path.realpath(os.path.expanduser(folder))} {EncoderChoice.named(encoder).key}")[1:17]
        index = cls(cache_folder() / "folders" / name, encoder=encoder, text_model=text_model, progress=progress)
        index.sync(folder, force=True)  # encodings outlast their documents, so nothing costly can be lost
        return index

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error_type: type[BaseException] | None, *_: object) -> None:
        self.resources.has_unlearned_writes &= error_type is None
        self.close()

    def close(self) -> None:
        """Free the models. If `add`, `remove` and `tag` have changed enough, the collection is learned anew first."""
        if self.resources.has_unlearned_writes and self.resources.exists():
            with self._writer() as writer:
                writer.learn(if_needed=True, catch_up=False)
            self.resources.has_unlearned_writes = False
        self.resources.release()

    # Searching

    def search(
        self,
        text: str | Query | None = None,
        image: ImageInput | Sequence[ImageInput] | None = None,
        top: int = 10,
        where: Mapping[str, Any] | None = None,
        **options: Unpack[Paging],
    ) -> Hits:
        """The `top` documents for words, pictures or both, best first. Text is taken literally.

        `where` keeps documents whose fields have these values; a list allows any of its values, and a
        `Range` those within it. With filters or `sort` alone, the documents are listed.
        """
        if isinstance(text, Query) and image is not None:
            raise SightwordError("Give the picture inside the Query, or in plus=.")
        query, settings = (
            text if isinstance(text, Query) else Query(text, image),
            {"top": top, "where": where, **options},
        )
        with self.resources.searching():
            context = self.resources.context()
            if query.text and not options.get("only"):
                self.resources.preload_text_model(context)
            return pipeline.search(context, query, completed(settings))

    def search_many(
        self,
        queries: Iterable[Query | str],
        top: int = 10,
        where: Mapping[str, Any] | None = None,
        **options: Unpack[Ranking],
    ) -> Iterator[Hits]:
        """The hits of each query in turn, from one state of the index, using every core.

        Each is ranked in full: senses only weigh the hits, and a query's own picture is one of them.
        """
        asked, settings = list(map(as_query, queries)), completed_for_run({"top": top, "where": where, **options})
        found = pipeline.run(self.resources.context(), asked, settings)
        return self.resources.reporter.track(found, "Searching", len(asked), "queries")

    def explain(self, hit: Hit) -> Explanation:
        """Why a hit was found."""
        return pipeline.explanation(self.resources.context(), hit)

    def duplicates(self) -> list[list[str]]:
        """The ids of each group of near-duplicates, largest group first."""
        current = self._snapshot()
        with self.resources.encodings() as encodings:
            return duplicate_ids(current.parts, encodings.picture)

    # Words

    def annotate(self, image: ImageInput, words: int = 5, *, only: str | None = None) -> list[Word]:
        """Words for a picture, likeliest first, from the collection's own if it has any.

        `only` asks one model: `learned`, `dictionary` or `translation`; or `embedding`, for common nouns.
        """
        chosen = annotator(self._snapshot(), self.resources, words, only)
        return chosen.words([self.resources.encode_picture(image)[1]], words, only)[0]

    def annotate_all(self, words: int = 5, *, only: str | None = None) -> Iterator[tuple[str, list[Word]]]:
        """The id and the words of each indexed document that has a picture and no text."""
        return annotate_bare(self._snapshot(), self.resources, words, only)

    def annotate_regions(self, image: ImageInput, words: int = 1, *, caption: str | None = None) -> list[Region]:
        """A picture's regions with their words, largest first.

        The words of `caption` are favoured. For an indexed picture it defaults to the document's own text.
        """
        current, (digest, encoding) = self._snapshot(), self.resources.encode_picture(image)
        if caption is None:
            caption = "\n".join(current.record(address).text[:2000] for address in current.holding(digest))
        return annotator(current, self.resources, words, None).regions(encoding, words, caption)

    def dictionary(self) -> list[Entry]:
        """The words that the collection has taught, most visual first."""
        return dictionary.entries(self._snapshot())

    def look_up(self, word: str, terms: int = 5) -> list[VisualTerm]:
        """What a word looks like: its likeliest visual terms, each with example regions."""
        current = self._snapshot()
        with self.resources.encodings() as encodings:
            return dictionary.look_up(word, terms, current, encodings.picture)

    def disambiguate(self, word: str, image: ImageInput | None = None, context: str | None = None) -> list[Sense]:
        """The senses of a noun, likeliest first, given a picture, the text around it, both or neither.

        They come from WordNet and from the collection. The index need not exist.
        """
        own = self.resources
        current = own.context() if own.exists() else Context(Snapshot(Contents(), Models(), []), {}, own)
        return disambiguate(word, image, context, lambda: current.senses, own)

    # Documents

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
        from sightword_indexer.sync.run import Sync
        from sightword_indexer.sync.scan import first_scan, scan

        options = {"exclude": [exclude] if isinstance(exclude, str) else exclude, "columns": columns, "ocr": ocr}
        given = {name: value for name, value in options.items() if value is not None}
        with self.resources.jobs(cluster) as jobs:
            listing = None if self.resources.exists() else first_scan(source, given)  # a bad source creates nothing
            with self.resources.writer(jobs) as writer:
                if listing is None or writer.catalog.revision():
                    listing = scan(source, given, writer.catalog)
                return Sync(writer, listing).run(force=force, restore=restore)

    def add(self, documents: Document | Iterable[Document], *, keep_copies: bool = False) -> None:
        """Add documents, replacing by id. They are searchable on return. If one is bad, none is added.

        With `keep_copies`, a small copy is kept of each picture that has no file, as of an upload to the server.
        """
        with self._writer(create=True) as writer:
            writer.add([documents] if isinstance(documents, Document) else documents, _preview(keep_copies))

    def update(self, id: str, *, keep_copies: bool = False, **changes: Any) -> None:
        """Change the `title`, `text`, `tags`, `image` or `fields` of a document that was added.

        `fields` are merged into those that it has, and a value of None deletes one.
        """
        with self._writer() as writer:
            writer.update(str(id), changes, _preview(keep_copies))

    def remove(self, ids: str | Iterable[str]) -> int:
        """Remove documents, and count those that there were. Later syncs do not bring them back."""
        with self._writer() as writer:
            return writer.remove(_listed(ids))

    def tag(self, ids: str | Iterable[str], name: str) -> int:
        """Tag documents, and count those that lacked the tag. On return, it finds similar pictures too."""
        with self._writer() as writer:
            return writer.tag(_listed(ids), name)

    def untag(self, ids: str | Iterable[str] | None, name: str) -> int:
        """Undo `tag` for these documents, or with None for all, and count them."""
        with self._writer() as writer:
            return writer.untag(None if ids is None else _listed(ids), name)

    def taught(self) -> dict[str, list[str]]:
        """Each name that `tag` has given, with the ids of its documents."""
        with self.resources.catalog() as catalog:
            return by_name(catalog.marks.tags(waiting=False))

    def export_tags(self) -> list[dict[str, Any]]:
        """A row with `id` and `tags` for each file or document that `tag` has named, even if it cannot be found now."""
        from sightword_indexer.marks.exchange import export_tags

        with self.resources.catalog() as catalog:
            return export_tags(catalog)

    def import_tags(self, rows: Iterable[Mapping[str, Any]] | str | os.PathLike[str]) -> int:
        """Give the tags of an export, or of a file that holds one, wherever its files are now. Counts the new ones.

        The tags of a file that is not in the index wait for it.
        """
        from sightword_indexer.marks.exchange import rows_of

        before = sum(map(len, self.taught().values()))
        with self._writer() as writer:
            sources = writer.import_tags(rows_of(rows))
        for source in sources:
            self.sync(source.location)
        return sum(map(len, self.taught().values())) - before

    def id_of(self, name: str | os.PathLike[str]) -> str:
        """The id that a name stands for: itself, or that of the file which it is a path to, through any links."""
        from sightword_indexer.sync.relocating import id_of

        with self.resources.catalog() as catalog:
            return id_of(os.fspath(name), catalog)

    def get(self, id: str) -> Document | None:
        """The document with this id, or None."""
        with self.resources.catalog() as catalog:
            record = catalog.get(str(id))
        return record.document if record else None

    def __len__(self) -> int:
        if not self.resources.exists():
            return 0
        with self.resources.catalog() as catalog:
            return len(catalog)

    def __bool__(self) -> bool:
        return True

    # Upkeep

    def prepare(self) -> None:
        """Fetch and prepare the models now, so that nothing needs the network later.

        The text model is the one that was named, or the index's own, or else the English one.
        """
        own = self.resources
        default = ENGLISH if own.encoder(single_threaded=True).reads_text else None
        if reader := own.asked_text_model or (own.exists() and self._snapshot().contents.reader) or default:
            own.text_model(reader)
        if wordnet.prepared(self.resources.reporter, download=True) is None:
            self.resources.reporter.warn(f"WordNet is missing, so a few features are off. {wordnet.MISSING}")

    def status(self) -> Status:
        """What the index holds, and what it leaves out."""
        current = self._snapshot()
        with self.resources.catalog() as catalog:
            return status_of(self.path, catalog, current)

    def learn(self, *, if_needed: bool = False) -> None:
        """Fit the collection's models and rebuild the search files now. No picture is opened.

        With `if_needed`, only if the changes since the last fit call for it.
        """
        with self._writer() as writer:
            writer.learn(if_needed=if_needed)
        self.resources.has_unlearned_writes = False

    def move_source(self, old: str | os.PathLike[str], new: str | os.PathLike[str]) -> None:
        """Tell the index that a source is somewhere else now. Nothing is encoded again."""
        with self._writer() as writer:
            writer.move_source(old, new)

    def remove_source(self, source: str | os.PathLike[str]) -> int:
        """Drop a source, and count its documents. Until the next `learn`, a sync finds its tags and options again."""
        with self._writer() as writer:
            return writer.remove_source(source)

    def check(self, *, force: bool = False) -> list[str]:
        """Find what is damaged or missing, and make it again. Returns what it found.

        With `force`, a picture that has lost both its encoding and its file is given up.
        """
        from sightword_engine.store.lock import write_lock
        from sightword_indexer import repair

        if not self.resources.exists():
            self.resources.require()
        with storage_errors(self.path), write_lock(self.path, self.resources.reporter):
            findings = repair.salvage(self.path)
        self.resources.release()
        with self.resources.writer() as writer:
            return findings + repair.repair(writer, force=force)

    def backup(self, path: str | os.PathLike[str]) -> None:
        """Copy the index, even while it is written to, into a new folder. The copy is an index like any other."""
        from sightword_indexer.backup import back_up

        def catch_up(folder: Path) -> None:
            copy = Resources(folder, self.resources.choice(), self.resources.reporter)
            with copy.writer() as writer:
                writer.publisher.publish(refit_up_to=0)
            copy.release()

        self.resources.require()
        with storage_errors(target := Path(path).expanduser().absolute()):
            back_up(self.path, target, catch_up)

    def _snapshot(self) -> Snapshot:
        return self.resources.context().snapshot

    @contextmanager
    def _writer(self, *, create: bool = False) -> Iterator["Writer"]:
        if not create:
            self.resources.require()
        with self.resources.writer() as writer:
            self.resources.has_unlearned_writes = True
            yield writer


def _preview(wanted: bool) -> "Preview | None":
    from sightword.render.thumbnails import thumbnail
    from sightword_engine.store.previews import SIDE

    return partial(thumbnail, side=SIDE) if wanted else None


def _listed(ids: str | Iterable[str]) -> list[str]:
    return [ids] if isinstance(ids, str) else list(map(str, ids))
