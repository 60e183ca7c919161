"""Thread-safe lazy initialisation."""

import os
import threading
from collections.abc import Callable


class ProcessLock:
    """One lock for each process, since a fork may inherit a lock that another thread holds."""

    def __init__(self) -> None:
        self._locks: dict[int, threading.Lock] = {}

    def get(self) -> threading.Lock:
        return self._locks.setdefault(os.getpid(), threading.Lock())


class Lazy[T]:
    """Calls `load` on first use, once however many threads ask."""

    def __init__(self, load: Callable[[], T]) -> None:
        self._load = load
        self._values: list[T] = []
        self._lock = ProcessLock()

    def get(self) -> T:
        if not self._values:
            with self._lock.get():
                if not self._values:
                    self._values.append(self._load())
        return self._values[0]
