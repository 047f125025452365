"""How callers watch and stop long computations.

Both callbacks are only ever called on the caller's own thread, so they may use its database
connection or terminal.
"""

import os
from collections.abc import Callable

__all__ = ["CancelCheck", "Cancelled", "Progress"]

Progress = Callable[[float], None]
"""Receives the share of the work done, from 0 to 1."""

CancelCheck = Callable[[], bool]
"""Returns true once the work should stop."""


class Cancelled(Exception):
    """The caller's cancel check asked for the work to stop."""


def thread_count(requested: int | None) -> int:
    """The threads to use: as many as asked for, or one per core that this process may run on."""
    if requested is None:
        if hasattr(os, "sched_getaffinity"):
            return len(os.sched_getaffinity(0))
        return os.cpu_count() or 1
    if requested < 1:
        raise ValueError(f"threads is {requested}; it must be at least 1")
    return requested
