"""The part of the Python interface that searches."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import date
from typing import Any, TypedDict, Unpack, cast

import numpy as np

from sightword.asking import ask
from sightword.handle import Handle
from sightword.paging import page_of
from sightword_engine.documents import ImageInput
from sightword_engine.errors import SightwordError
from sightword_engine.parallel import in_parallel
from sightword_query.columns import Column
from sightword_query.duplicates import Duplicates
from sightword_query.explaining import Explanation, best_region, matching_words, signal_shares
from sightword_query.filters import filtered_columns
from sightword_query.hits import Hit, Hits
from sightword_query.options import Options, Query, as_query
from sightword_query.searcher import Searcher
from sightword_query.sorting import sorts_titles

Folder = str | os.PathLike[str]


class Ranking(TypedDict, total=False):
    """The options that choose and rank documents. Where one takes a list, a single item will do."""

    only: str | None  # rank by this signal alone
    plus: Query | str | Sequence[Query | str]  # further parts, all of which a hit must fit
    avoid: Query | str | Sequence[Query | str]
    like: Sequence[str]  # ids of relevant documents
    unlike: Sequence[str]
    include_examples: bool  # let those documents, and the query's own pictures, be hits
    syntax: bool  # read "phrases", -word, field:value, AND, OR, NOT and wildcards
    phrases: Sequence[str]  # keep documents that have each
    annotated: Sequence[str]  # keep pictures that the models gave each of these words
    tags: Sequence[str]  # keep documents that have each
    folder: Folder | Sequence[Folder]  # keep documents below any
    resolve_folders: bool  # False takes a folder as it is written, and never looks at the disk
    kind: str | None  # picture, text, bare, text-only or both
    since: str | int | date | None  # keep documents whose `date` lies between these two
    until: str | int | date | None
    sense: str | None  # take a word in this sense
    senses: bool  # False leaves senses alone


class Paging(Ranking, total=False):
    """Those, and the options that make a page of the ranking."""

    offset: int  # hits to pass over
    sort: str | None  # a field or `title`, with a - for descending, by which the good hits are ordered
    cutoff: bool  # leave out the hits that match badly
    fold: bool  # put near-duplicates into the `duplicates` of one hit
    group: bool  # sort the page by sense


class Searching:
    """`Index` inherits these methods."""

    _handle: Handle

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
        settings = Options(top, where or {}, **cast(dict[str, Any], options))
        query = text if isinstance(text, Query) else Query(text, image)
        with self._handle.searching():
            asked = ask(self._handle, self._searcher(settings), query, settings, bulk=False)
            return page_of(asked, settings, query.text)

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
        settings = Options.of_run(top, where, options)
        searcher = self._searcher(settings)
        asked = list(map(as_query, queries))
        found = in_parallel(lambda query: ask(self._handle, searcher, query, settings, bulk=True).hits(settings), asked)
        return self._handle.reporter.track(found, "Searching", len(asked), "queries")

    def explain(self, hit: Hit) -> Explanation:
        """Why a hit was found."""
        record, region = hit.record, None
        if record.digests:
            with self._handle.encodings() as encodings:
                picture = encodings.picture(record.digests[hit.picture_number])
            region = best_region(picture, hit.context, self._handle.encoder(bulk=False))
        return Explanation(signal_shares(hit), matching_words(hit), hit.inferred, hit.sense, region)

    def duplicates(self) -> list[list[str]]:
        """The ids of each group of near-duplicates, largest group first."""
        parts = self._handle.searcher().generation.parts
        rows = [np.flatnonzero(part.alive) for part in parts]
        if not any(map(len, rows)):
            return []
        places = np.concatenate([np.stack([np.full(len(own), n), own], axis=1) for n, own in enumerate(rows)])
        with self._handle.encodings() as encodings:
            groups = Duplicates(parts, encodings.picture).groups(places)
        ids = ([parts[n].segment.ids.text(row) for n, row in places[[first, *rest]]] for first, rest in groups.items())
        return sorted(map(sorted, ids), key=lambda group: (-len(group), group))

    def _searcher(self, options: Options) -> Searcher:
        searcher = self._handle.searcher()
        searcher.load()
        columns = filtered_columns(options, parts := searcher.generation.parts)
        if options.sort and not sorts_titles(column := Column(options.sort.removeprefix("-"), parts)):
            columns.append(column)
        for column in (column for column in columns if not column.has()):
            column.check_spelling()
            self._handle.reporter.warn(f"No document has the field '{column.name}'. Check its spelling.")
        return searcher
