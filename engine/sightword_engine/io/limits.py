"""Limits that libraries keep in globals, which belong to the host program."""

import threading
from collections.abc import Callable
from functools import partial
from typing import Self


class RaisedLimit:
    """A context in which a limit is at least `needed`. The last thread to leave puts it back."""

    def __init__(self, get: Callable[[], int], put: Callable[[int], object], needed: int) -> None:
        self._get, self._put, self._needed = get, put, needed
        self._lock, self._inside, self._usual = threading.Lock(), 0, 0

    @classmethod
    def of(cls, module: object, name: str, needed: int) -> Self:
        """For a module's variable."""
        return cls(partial(getattr, module, name), partial(setattr, module, name), needed)

    def __enter__(self) -> None:
        with self._lock:
            if not self._inside:
                self._usual = self._get()
                self._put(self._usual and max(self._usual, self._needed))  # None is no limit
            self._inside += 1

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._inside -= 1
            if not self._inside:
                self._put(self._usual)
