"""This process's cache. Its users check the public version, so processes need share nothing."""

import threading
import time
from collections import OrderedDict
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from typing import Any

from django.conf import settings
from django.db import connection

from contest.models import Job

# Only an edit made directly in the database goes without a new version. This ends its effect.
MAX_AGE_SECONDS = 300
# A job moves on under one version. A hall that waits for the story still shares one build.
MAX_AGE_WITH_JOB_SECONDS = 1
_BYTES_PER_ITEM = 1_000


class Memory:
    """Drops the least recently used. Django's own caches bound their items, but not their bytes."""

    def __init__(self) -> None:
        self._items: OrderedDict[Hashable, tuple[Any, int, float]] = OrderedDict()
        self._lock = threading.Lock()
        self.size = 0

    def get(self, key: Hashable) -> Any:
        with self._lock:
            if (item := self._items.get(key)) is None or time.monotonic() > item[2]:
                return None
            self._items.move_to_end(key)
            return item[0]

    def set(self, key: Hashable, value: object, size: int, *, shows_job: bool = False) -> None:
        max_age = MAX_AGE_WITH_JOB_SECONDS if shows_job else MAX_AGE_SECONDS
        size += len(str(key)) + _BYTES_PER_ITEM
        if size > settings.PAGE_CACHE_BYTES // 8:
            return
        with self._lock:
            if replaced := self._items.pop(key, None):
                self.size -= replaced[1]
            self._items[key] = value, size, time.monotonic() + max_age
            self.size += size
            while self.size > settings.PAGE_CACHE_BYTES:
                self.size -= self._items.popitem(last=False)[1][1]

    def clear(self) -> None:
        with self._lock:
            self._items.clear()
            self.size = 0


memory = Memory()


@contextmanager
def watching_for_jobs() -> Iterator[list[str]]:
    """The block's reads of jobs."""
    reads = []

    def watch(execute: Callable[..., Any], sql: str, *rest: Any) -> Any:
        if f'FROM "{Job._meta.db_table}"' in sql:
            reads.append(sql)
        return execute(sql, *rest)

    with connection.execute_wrapper(watch):
        yield reads
