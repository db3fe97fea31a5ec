"""A bounded cache that threads can share."""

import threading
from collections.abc import Callable, Hashable
from typing import Any, TypeVar, cast
from weakref import WeakValueDictionary

from cachetools import LRUCache

T = TypeVar("T")

_ENTRY_OVERHEAD = 500


class SizedCache:
    """Holds values up to a total of roughly `max_bytes`, dropping the least recently used."""

    def __init__(self, max_bytes: int) -> None:
        self._entries: LRUCache[Hashable, tuple[Any, int]] = LRUCache(
            max_bytes, getsizeof=lambda entry: entry[1]
        )
        self._lock = threading.Lock()
        self._fillers: WeakValueDictionary[Hashable, threading.RLock] = WeakValueDictionary()

    def filling(self, key: Hashable) -> threading.RLock:
        """The lock that threads which lack the same value take in turn."""
        with self._lock:
            return self._fillers.setdefault(key, threading.RLock())

    def get(self, key: Hashable) -> Any:
        with self._lock:
            entry = self._entries.get(key)
        return entry[0] if entry else None

    def put(self, key: Hashable, value: object, size: int) -> None:
        size += _ENTRY_OVERHEAD
        if size <= self._entries.maxsize:
            with self._lock:
                self._entries[key] = (value, size)


class Memo:
    """One repository's share of a cache, for values that a git id fixes for ever."""

    def __init__(self, cache: SizedCache, scope: Hashable) -> None:
        self._cache = cache
        self._scope = scope

    def remember(self, key: Hashable, read: Callable[[], T], size: Callable[[T], int]) -> T:
        """Threads that ask at the same time share one read."""
        if (value := self.recall(key)) is None:
            with self._cache.filling((self._scope, key)):
                if (value := self.recall(key)) is None:
                    value = read()
                    self.keep(key, value, size(value))
        return cast(T, value)

    def recall(self, key: Hashable) -> Any:
        return self._cache.get((self._scope, key))

    def keep(self, key: Hashable, value: object, size: int) -> None:
        self._cache.put((self._scope, key), value, size)
