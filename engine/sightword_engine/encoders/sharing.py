"""One copy of each part of a model for the whole process, kept only while some encoder holds it."""

import threading
from collections.abc import Callable, Hashable
from typing import Any
from weakref import WeakValueDictionary


class Shared:
    """Loaded by the first thread that asks for it. The others wait."""

    def __init__(self) -> None:
        self._value, self._lock = None, threading.Lock()

    def get(self, load: Callable[[], Any]) -> Any:
        """The part."""
        with self._lock:
            if self._value is None:
                self._value = load()
            return self._value


def shared(key: Hashable) -> Shared:
    """The same for the same key."""
    with _lock:
        return _parts.setdefault(key, Shared())


_parts = WeakValueDictionary[Hashable, Shared]()
_lock = threading.Lock()
