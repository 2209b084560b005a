"""Running one job per core."""

import os
from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from threading import Event
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")


def cores() -> int:
    """How many cores this process may use."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def query_threads() -> int:
    """How many a lone query spreads over. It gains little from more than four."""
    return min(4, cores())


def in_parallel(
    work: Callable[[Item], Result], items: Iterable[Item], threads: int | None = None, done: Event | None = None
) -> Generator[Result, None, None]:
    """Results in the order of `items`, with only a few items in flight at a time.

    `done` is set while what is in flight is waited for, so that long work can give up after an interruption.
    """
    workers, done = threads or cores(), done or Event()
    pool = ThreadPoolExecutor(workers)
    running: deque[Future[Result]] = deque()
    try:
        for item in items:
            running.append(pool.submit(work, item))
            if len(running) > 8 * workers:
                yield running.popleft().result()
        while running:
            yield running.popleft().result()
    finally:
        done.set()
        pool.shutdown(cancel_futures=True)
        done.clear()
