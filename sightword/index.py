"""The Python interface."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

from sightword.handle import Handle
from sightword.senses import Senses
from sightword.upkeep import Upkeep
from sightword.words import Words
from sightword_engine.documents import Document, ImageInput
from sightword_engine.errors import SightwordError
from sightword_engine.parallel import in_parallel
from sightword_engine.reporting import Reporter
from sightword_engine.store.reports import SyncReport
from sightword_query.cues import image_cue, text_cue
from sightword_query.filters import unknown_fields
from sightword_query.hits import Hits
from sightword_query.searcher import Options, Searcher
from sightword_query.senses.steering import Steering

MAX_QUERY_CHARACTERS = 100_000
MAX_QUERY_PICTURES = 64


@dataclass(frozen=True)
class Query:
    """Words, pictures or both. `image` is one picture or a list."""

    text: str | None = None
    image: ImageInput | Sequence[ImageInput] | None = None


class Index(Upkeep, Words, Senses):
    """A searchable collection, kept in the folder `path`, which the first write creates.

    `encoder` matters only to a new index. With `progress`, bars and warnings go to stderr;
    otherwise nothing is printed. One `Index` may be shared between threads.
    """

    def __init__(
        self, path: str | os.PathLike[str], *, encoder: str | Path | None = None, progress: bool = False
    ) -> None:
        self.path = Path(path).expanduser().absolute()
        self._handle = Handle(self.path, encoder, Reporter(progress))
        self._refit_deferred = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error_type: type[BaseException] | None, *_: object) -> None:
        self._refit_deferred &= error_type is None
        self.close()

    def close(self) -> None:
        """Free the models. If `add` and `remove` have changed enough, the collection is learned anew first."""
        if self._refit_deferred and self._handle.exists():
            with self._handle.writer() as writer:
                writer.publisher.publish()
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
    ) -> SyncReport:
        """Add, update and remove documents until the index agrees with a folder, a file or a manifest.

        `exclude` holds globs to leave out, `columns` names a manifest's columns as in
        `{"text": "caption"}`, and `ocr` reads the text inside pictures. These three are remembered.
        A sync that would drop most of a source is refused unless `force` is set. `restore` brings
        back the documents that `remove` took out of this source.
        """
        from sightword_indexer.survey import survey
        from sightword_indexer.sync import Sync

        options = {"exclude": [exclude] if isinstance(exclude, str) else exclude, "columns": columns, "ocr": ocr}
        with self._handle.catalog() if self._handle.exists() else nullcontext() as catalog:
            listing = survey(source, {name: value for name, value in options.items() if value is not None}, catalog)
        with self._handle.writer() as writer:
            return Sync(writer, listing).run(force=force, restore=restore)

    def add(self, documents: Document | Iterable[Document]) -> None:
        """Add documents, replacing by id. They are searchable on return. If one is bad, none is added."""
        with self._handle.writer() as writer:
            writer.add([documents] if isinstance(documents, Document) else documents)
        self._refit_deferred = True

    def remove(self, ids: str | Iterable[str]) -> int:
        """Remove documents, and count those that there were. Later syncs do not bring them back."""
        self._require()
        with self._handle.writer() as writer:
            self._refit_deferred = True
            return writer.remove([ids] if isinstance(ids, str) else map(str, ids))

    def search(
        self,
        text: str | None = None,
        image: ImageInput | Sequence[ImageInput] | None = None,
        top: int = 10,
        where: Mapping[str, Any] | None = None,
        *,
        only: str | None = None,
        phrases: Sequence[str] = (),
        annotated: Sequence[str] = (),
        sense: str | None = None,
        group: bool = False,
        senses: bool = True,
    ) -> Hits:
        """The `top` documents for words, pictures or both, best first. Text is taken literally.

        `where` keeps documents whose fields have these values; a list allows any of its values.
        `phrases` keeps those that have each phrase, and `annotated` those that the models gave each word.
        `only` ranks by one signal.

        An ambiguous word is taken in the `sense` named, or in the one that the picture and the other
        words point to. If nothing does and the hits split, each sense is shown, and `group` sorts by
        sense. `senses=False` turns all that off.
        """
        options = Options(top, where or {}, only, phrases, annotated, sense, group, senses)
        return self._search(self._searcher(options), Query(text, image), options, bulk=False)

    def search_many(
        self,
        queries: Iterable[Query | str],
        top: int = 10,
        where: Mapping[str, Any] | None = None,
        *,
        only: str | None = None,
        phrases: Sequence[str] = (),
        annotated: Sequence[str] = (),
        sense: str | None = None,
        senses: bool = True,
    ) -> Iterator[Hits]:
        """The hits of each query in turn, from one state of the index, using every core.

        Senses only weigh the hits here: none is dropped or regrouped.
        """
        options = Options(top, where or {}, only, phrases, annotated, sense, senses=senses)
        searcher = self._searcher(options)
        asked = [Query(query) if isinstance(query, str) else query for query in queries]
        found = in_parallel(lambda query: self._search(searcher, query, options, bulk=True), asked)
        return self._handle.reporter.track(found, "Searching", len(asked), "queries")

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

    def _searcher(self, options: Options) -> Searcher:
        searcher = self._handle.searcher()
        for name in unknown_fields(searcher.generation.parts, options.where):
            self._handle.reporter.warn(f"No document has the field '{name}'. Check its spelling.")
        return searcher

    def _search(self, searcher: Searcher, query: Query, options: Options, *, bulk: bool) -> Hits:
        text, image, models = query.text, query.image, searcher.generation.models
        if text is None and image is None:
            raise SightwordError("There is nothing to search for. Give some text, a picture or both.")
        if text is not None and not isinstance(text, str):
            raise SightwordError(
                f"The text of a query must be a str, not {type(text).__name__}. A picture goes in image=."
            )
        images: list[Any] = [] if image is None else list(image) if isinstance(image, list | tuple) else [image]
        if len(text or "") > MAX_QUERY_CHARACTERS or len(images) > MAX_QUERY_PICTURES:
            raise SightwordError(
                f"A query may have {MAX_QUERY_CHARACTERS:,} characters and {MAX_QUERY_PICTURES} pictures. Shorten it."
            )
        pictures = [self._handle.encode_picture(picture, bulk=bulk)[1] for picture in images]
        cues = [image_cue(picture, models) for picture in pictures]
        if not (text := " ".join((text or "").split())):
            if options.sense:
                raise SightwordError(f"A sense needs its word. Add it to the query: {options.sense.partition('.')[0]}")
            return Hits(searcher.search(cues, options))
        encoder = self._handle.encoder(bulk=bulk) if options.only in (None, "embedding") else None
        unlearned = replace(models, words=None) if options.only == "embedding" else models
        cue = text_cue(text, encoder.text if encoder and encoder.reads_text else None, unlearned)
        return Steering(searcher, self._handle.sense_reader(searcher), options, literal=bulk).search(
            text, cue, cues, pictures
        )
