"""An index as a LangChain retriever. It needs the `langchain` extra."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from sightword.index import Index
from sightword.render.rows import hit_row
from sightword_query.results.hits import Hit

try:
    from langchain_core.callbacks import AsyncCallbackManagerForRetrieverRun, CallbackManagerForRetrieverRun
    from langchain_core.documents import Document
    from langchain_core.retrievers import BaseRetriever
    from langchain_core.runnables.config import run_in_executor
    from pydantic import Field
except ImportError as error:
    raise ImportError('The retriever needs the langchain extra: pip install ".[langchain]"') from error


class SightwordRetriever(BaseRetriever):
    """The `k` best documents. `search_kwargs`, and the keywords of a call, are options of `Index.search`.

    A document's content is its passage that fits best or, with `whole_text`, all of its text. Its
    metadata holds `id`, `score`, and where it has them `page`, `start`, `end`, `image`, `title`, `tags`
    and `fields`. With the option `passages`, its own id also says where in the document it is.
    """

    index: Index
    k: int = 4
    whole_text: bool = False
    search_kwargs: dict[str, Any] = Field(default_factory=dict)

    def _get_relevant_documents(
        self, query: str, *, run_manager: CallbackManagerForRetrieverRun, **options: Any
    ) -> list[Document]:
        options = self.search_kwargs | options
        options.setdefault("top", options.pop("k", self.k))
        options.pop("verbose", None)  # LangChain's own
        hits = self.index.search(query, **options)
        ids = _part_ids(hits) if options.get("passages") else (hit.id for hit in hits)
        return list(map(self._document, hits, ids))

    async def _aget_relevant_documents(
        self, query: str, *, run_manager: AsyncCallbackManagerForRetrieverRun, **options: Any
    ) -> list[Document]:
        """LangChain's own version takes no keywords."""
        search = self._get_relevant_documents
        return await run_in_executor(None, search, query, run_manager=run_manager.get_sync(), **options)

    def _document(self, hit: Hit, id: str) -> Document:
        row = hit_row(hit)
        passage = row.pop("passage", "")
        row.pop("highlights", None)
        return Document(hit.record.text if self.whole_text else passage, id=id, metadata=row)


def _part_ids(hits: list[Hit]) -> Iterator[str]:
    """Such as `report.pdf#page=3&start=120`. Hits that a wide `extent` gives one place are numbered."""
    seen = Counter[str]()
    for hit in hits:
        place = {"page": hit.page, "picture": hit.picture_number, "start": hit.start}
        id = f"{hit.id}#" + "&".join(f"{name}={value}" for name, value in place.items() if value is not None)
        seen[id] += 1
        yield id if seen[id] == 1 else f"{id}&hit={seen[id]}"
