"""What the routes share: the index, and the threads that use it."""

import asyncio
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Annotated, Any, TypeVar

from fastapi import Depends, Request
from starlette.exceptions import HTTPException

from sightword.index import Index
from sightword.server.commands import give_way, run_command
from sightword.server.guard import Access
from sightword.server.replies import Json
from sightword_engine.errors import SightwordError
from sightword_engine.store.previews import Previews
from sightword_engine.store.records import Record
from sightword_engine.store.segments.segment import id_term
from sightword_engine.store.snapshot import Snapshot
from sightword_engine.store.sources import Source
from sightword_engine.system.parallel import cores

Result = TypeVar("Result")
IDLE_SECONDS = 30  # without a write, after which the models may be fitted again


class Pool(ThreadPoolExecutor):
    """Threads for one kind of work."""

    async def run(self, work: Callable[[], Result]) -> Result:
        """Wait for the result without holding up the event loop."""
        return await asyncio.wrap_future(self.submit(work))

    async def reply(self, work: Callable[[], Any]) -> Json:
        """The result, as JSON."""
        return await self.run(lambda: Json(work()))


class Backend:
    """Each kind of work has its own threads, so that none queues behind another."""

    def __init__(self, index: Index, access: Access) -> None:
        self.index, self.access, self.previews = index, access, Previews(index.path)
        self.searching = Pool(cores())
        self.drawing, self.reading = Pool(cores()), Pool(max(cores(), 4))
        self.writing = Pool(1, initializer=lambda: give_way(threading.get_native_id()))
        self._learning: set[asyncio.Task[None]] = set()

    async def write(self, work: Callable[[], Any]) -> Json:
        """Make a change, and learn from it once writes have paused. Learning gives way to the next write."""
        self._stop_learning()
        try:
            return await self.writing.reply(work)
        finally:
            self._stop_learning()
            if self.index.resources.has_unlearned_writes:
                self._learn_after(IDLE_SECONDS)

    async def start(self) -> None:
        """Take up the learning that an earlier process was stopped before, and the reading of texts."""
        with suppress(SightwordError):  # every request reports a missing or broken index
            changes = (await self.reading.run(self.snapshot)).contents.changes
            if changes or (await self.reading.run(self.index.status)).awaits_reading:
                self._learn_after(0)

    def _learn_after(self, seconds: float) -> None:
        async def learn() -> None:
            await asyncio.sleep(seconds)
            await run_command(self.index.path, "learn", "--if-needed")

        self._learning.add(task := asyncio.create_task(learn()))
        task.add_done_callback(self._learning.discard)

    def _stop_learning(self) -> None:
        for task in self._learning:
            if not task.cancelling():
                task.cancel()

    async def close(self) -> None:
        """Finish the requests that have begun."""
        self._stop_learning()
        await asyncio.gather(*self._learning, return_exceptions=True)
        for pool in (self.searching, self.drawing, self.reading, self.writing):
            pool.shutdown(cancel_futures=True)

    def snapshot(self) -> Snapshot:
        """The newest. Unlike the catalog, it never waits for a writer."""
        return self.index.resources.context().snapshot

    def sources(self) -> list[Source]:
        """Every source that has been synced."""
        if not self.index.resources.exists():
            return []
        with self.index.resources.catalog() as catalog:
            return catalog.known_sources()

    def record(self, id: str) -> Record:
        """The document with exactly this id."""
        current = self.snapshot()
        for address in current.holding(id_term(id)):
            return current.record(address)
        raise HTTPException(404, f"There is no document '{id}'. Give an id that a search has shown.")

    def require(self, ids: list[str]) -> None:
        """Refuse an id that no document has. The Python interface would try it as a path."""
        for id in ids:
            self.record(id)

    def pictured(self, id: str, number: int) -> Record:
        """A document that has a picture of this number."""
        record = self.record(id)
        if number >= len(record.digests):
            raise HTTPException(404, f"'{id}' has {len(record.digests)} pictures. Name one that it has, from 0.")
        return record


async def _backend(request: Request) -> Backend:
    backend: Backend = request.app.state.backend
    return backend


Served = Annotated[Backend, Depends(_backend)]
