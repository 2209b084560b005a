"""Gathering the calls of many threads into batches."""

import threading
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future
from typing import Generic, TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")


class Batcher(Generic[Item, Result]):
    """No call waits for a batch to fill: whatever arrives while one batch runs makes the next."""

    def __init__(self, work: Callable[[list[Item]], list[Result]], size: int) -> None:
        self._work, self._size = work, size
        self._waiting: deque[tuple[Item, Future[Result]]] = deque()
        self._lock = threading.Lock()
        self._running = False

    def __call__(self, item: Item) -> Result:
        """The item's result, or its batch's error."""
        future: Future[Result] = Future()
        with self._lock:
            self._waiting.append((item, future))
            if not self._running:
                self._running = True
                threading.Thread(target=self._drain).start()
        return future.result()

    def _drain(self) -> None:
        while batch := self._next_batch():
            try:
                results = self._work([item for item, _ in batch])
            except Exception as error:
                for _, future in batch:
                    future.set_exception(error)
            else:
                for (_, future), result in zip(batch, results, strict=True):
                    future.set_result(result)

    def _next_batch(self) -> list[tuple[Item, Future[Result]]]:
        with self._lock:
            self._running = bool(self._waiting)
            return [self._waiting.popleft() for _ in range(min(self._size, len(self._waiting)))]
