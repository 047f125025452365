"""Which requests have capacity reserved for them, and the order in which requests run.

Entering a round and driving a class use the reserved lane. Every other route uses the shared lane,
so a new or slow page can never delay an entry. Within a lane, each route of each contest has its
own queue and the queues take turns, so one busy route cannot shut out the others.
"""

import asyncio
import math
import time
from collections import deque
from collections.abc import AsyncIterator, Hashable
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from functools import lru_cache

from django.conf import settings
from django.urls import Resolver404, resolve
from django.utils.translation import gettext_noop

from contest.domain.errors import Unavailable

THREADS = 5
"""In each lane of each web process. A thread has its own database connection."""
THREADS_PER_QUEUE = 2
# Python threads that run together slow each other down, and contend for SQLite's write lock.
# So a request runs alone, and the next starts beside it only if it turns out to be slow.
HEAD_START_SECONDS = 0.05
# Few reserved requests are slow, so one that seems it has usually met a busy machine. A second
# would make both slow, and so would start a third.
RESERVED_HEAD_START_SECONDS = 0.25
# An entry has a deadline and a page has none, so writes go ahead, but never shut reads out.
WRITES_IN_A_ROW = 4
MAX_WAITING, MAX_WAIT_SECONDS = 600, 30
"""For each queue of the shared lane. The reserved lane refuses nobody."""

RESERVED_ROUTES = {
    *("round", "my-entry", "guest-entry", "embed-entry", "embed-receipt"),
    *("join", "join-with-code", "invitation", "forget", "return", "let-in"),
    *("live", "live-poll", "live-projector", "live-remote"),
    *("api:my-side", "api:my-entry", "api:guest-entries", "api:guest-entry", "api:entries"),
    *("api:join", "api:take-seat", "api:live"),
    *("api:players", "api:start", "api:pause", "api:resume", "api:end", "api:play", "api:move"),
    "healthz",
}
_MAX_RESERVED_BODY_BYTES = 100_000

_FULL = gettext_noop("Too many people are asking for this just now. Try again in a few seconds.")

_resolve = lru_cache(maxsize=64)(resolve)


@dataclass(frozen=True)
class Placement:
    is_reserved: bool
    queue: Hashable
    turns_in_a_row: int = 1


def place(method: str, path: str, has_query: bool, body_bytes: int) -> Placement:
    is_read = method in ("GET", "HEAD")
    if is_read and path.startswith(settings.STATIC_URL):  # The form needs its styles and scripts.
        return Placement(True, "static")
    try:
        match = _resolve(path)
    except Resolver404:
        return Placement(False, "not found")
    name = match.view_name
    # Two of the reserved routes also list or search a round's entries.
    lists_entries = is_read and (name == "api:entries" or (name == "round" and has_query))
    is_reserved = (
        name in RESERVED_ROUTES and not lists_entries and body_bytes <= _MAX_RESERVED_BODY_BYTES
    )
    queue = match.route, match.kwargs.get("contest"), is_read, has_query
    return Placement(is_reserved, queue, WRITES_IN_A_ROW if is_reserved and not is_read else 1)


@dataclass(eq=False)
class _Turn:
    queue: Hashable
    in_a_row: int
    asked_at: float = field(default_factory=time.monotonic)
    started: asyncio.Event = field(default_factory=asyncio.Event)


class Lane:
    """A queue refuses newcomers while ``max_waiting`` wait, or one has waited ``max_seconds``."""

    def __init__(
        self, head_start: float, max_waiting: float = math.inf, max_seconds: float = math.inf
    ) -> None:
        self._head_start_seconds = head_start
        self._max_waiting, self._max_seconds = max_waiting, max_seconds
        self._queues: dict[Hashable, deque[_Turn]] = {}  # In the order of their turns.
        self._running: list[_Turn] = []
        self._streak = 0  # Turns taken since a queue last went to the back.
        self._head_start: asyncio.TimerHandle | None = None

    @asynccontextmanager
    async def turn(self, queue: Hashable, in_a_row: int = 1) -> AsyncIterator[None]:
        """Wait, without a thread, until this request may use one."""
        turn, waiting = _Turn(queue, in_a_row), self._queues.setdefault(queue, deque())
        longest_wait = turn.asked_at - waiting[0].asked_at if waiting else 0
        if waiting and (len(waiting) >= self._max_waiting or longest_wait > self._max_seconds):
            raise Unavailable(_FULL)
        waiting.append(turn)
        self._start_next()
        try:
            await turn.started.wait()
            yield
        finally:
            self._leave(turn)

    def _start_next(self) -> None:
        if self._head_start or len(self._running) >= THREADS:
            return
        busy = [turn.queue for turn in self._running]
        for queue in self._queues:
            if busy.count(queue) < THREADS_PER_QUEUE:
                break
        else:
            return
        waiting = self._queues[queue]
        turn = waiting.popleft()
        self._streak += 1
        if not waiting or self._streak >= turn.in_a_row:
            self._streak = 0
            del self._queues[queue]
            if waiting:
                self._queues[queue] = waiting
        self._running.append(turn)
        loop = asyncio.get_running_loop()
        self._head_start = loop.call_later(self._head_start_seconds, self._end_head_start)
        turn.started.set()

    def _end_head_start(self) -> None:
        if self._head_start:
            self._head_start.cancel()
            self._head_start = None
        self._start_next()

    def _leave(self, turn: _Turn) -> None:
        if not turn.started.is_set():
            self._queues[turn.queue].remove(turn)
            if not self._queues[turn.queue]:
                del self._queues[turn.queue]
            return
        was_newest = turn is self._running[-1]
        self._running.remove(turn)
        if was_newest:
            self._end_head_start()
        else:
            self._start_next()
