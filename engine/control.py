"""Progress reporting and cancellation for long computations.

Both callbacks are only ever called on the caller's own thread, so they may use its database
connection or terminal.
"""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from typing import TypeVar

__all__ = ["CancelCheck", "Cancelled", "Progress"]

Progress = Callable[[float], None]
"""Receives the share of the work done, from 0 to 1."""

CancelCheck = Callable[[], bool]
"""Returns true once the work should stop."""

_Job = TypeVar("_Job")
_Result = TypeVar("_Result")
_JOBS_QUEUED_PER_THREAD = 4

compile_listeners: list[Callable[[], None]] = []
"""Called as a kernel starts to compile. They are listed here because numba is slow to import."""


class Cancelled(Exception):
    """The caller's cancel check asked for the work to stop."""


def no_progress(_share: float) -> None:
    """A progress callback that does nothing."""


def thread_count(requested: int | None) -> int:
    """The threads to use: as many as asked for, or one per core that this process may run on."""
    if requested is None:
        if hasattr(os, "sched_getaffinity"):
            return len(os.sched_getaffinity(0))
        return os.cpu_count() or 1
    if requested < 1:
        raise ValueError(f"threads is {requested}; it must be at least 1")
    return requested


@dataclass(frozen=True)
class Control:
    """Thread count, progress callback and cancel check."""

    threads: int
    progress: Progress | None = None
    cancelled: CancelCheck | None = None

    def report(self, share: float) -> None:
        """Pass on the share of the work done, or raise ``Cancelled``."""
        if self.cancelled is not None and self.cancelled():
            raise Cancelled
        if self.progress is not None:
            self.progress(share)

    def part(self, start: float, end: float) -> "Control":
        """A control for one step, whose progress is scaled to run from ``start`` to ``end``."""
        return Control(self.threads, lambda share: self.report(start + share * (end - start)))

    def run(
        self, work: Callable[[_Job], _Result], jobs: Iterable[_Job]
    ) -> Iterator[tuple[_Job, _Result]]:
        """Each job with its result, in order. Only a few results are held at a time."""
        if self.threads == 1:
            yield from ((job, work(job)) for job in jobs)
            return
        pool = ThreadPoolExecutor(self.threads)
        queued: deque[tuple[_Job, Future[_Result]]] = deque()
        try:
            for job in jobs:
                queued.append((job, pool.submit(work, job)))
                if len(queued) >= _JOBS_QUEUED_PER_THREAD * self.threads:
                    oldest, future = queued.popleft()
                    yield oldest, future.result()
            yield from ((job, future.result()) for job, future in queued)
        finally:
            pool.shutdown(cancel_futures=True)
