"""Which requests are costly, and how many of each kind a process runs at once.

A request waits for its lane before it reaches Django, so a waiting one holds no database connection
and no place that an entry needs. The servers in cli/servers do the waiting.
"""

import sys
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import lru_cache
from urllib.parse import parse_qs

from django.conf import settings
from django.urls import Resolver404, resolve

Start = Callable[[], None]

# An entry gives up the interpreter at every query. While costly work runs, Python's usual 5 ms
# before it gets another turn would be most of the entry's time.
_USUAL_SWITCH_SECONDS, _QUICK_SWITCH_SECONDS = sys.getswitchinterval(), 0.0002

_lock = threading.Lock()

turned_away = ContextVar("turned_away", default=False)
"""Whether this request found its lane full, and is only to be told so."""


@dataclass
class Lane:
    """It is full when ``room`` requests wait, or one has waited for ``patience`` seconds."""

    threads: int
    room: float = 300
    patience: float = 10
    running: int = 0
    waiting: deque[tuple[float, Start]] = field(default_factory=deque)

    def join(self, start: Start) -> bool:
        """Call ``start`` now or when its turn comes, unless the lane is full. It must not block."""
        with _lock:
            now = time.monotonic()
            if self.running >= self.threads:
                is_slow = bool(self.waiting) and now - self.waiting[0][0] > self.patience
                if is_slow or len(self.waiting) >= self.room:
                    return False
                self.waiting.append((now, start))
                return True
            self.running += 1
            _set_switch_interval()
        start()
        return True

    def leave(self) -> None:
        with _lock:
            if not self.waiting:
                self.running -= 1
                _set_switch_interval()
                return
            _, start = self.waiting.popleft()
        start()


MAIN = Lane(6, room=float("inf"), patience=float("inf"))
# A whole class asks for its next page at once. Entries, polls and the organiser's presses pass it.
PHONES = Lane(2, room=float("inf"), patience=float("inf"))
COSTLY = {
    "results": Lane(2, room=600, patience=30),  # Each of a class of 300 asks for more than a page.
    "searches": Lane(1),
    "downloads": Lane(2),
    "calculations": Lane(2),
    "passwords": Lane(2, patience=60),
    "uploads": Lane(2, room=20, patience=60),
}
THREADS = sum(lane.threads for lane in (MAIN, PHONES, *COSTLY.values()))

# Routes by name, which a page shares with its twin in the API.
READS = {
    "results": """leaderboard elimination embed story story-chart compare compare-entry debrief
        entries entry entry-chart entry-battles entry-battle entry-spy round-spy exploitability
        entry-preview round-preview site-preview season round-groups season-groups rationales
        bots bot bot-chart challengers bracket bracket-embed""",
    "downloads": "export gradebook my-data rejected-rows schema",
}
ANY_METHOD = {
    "calculations": """practice check-rules fight-plans spy night-king equilibrium spy-attack
        best-defence greedy-defence night-king-odds night-king-samples night-king-simulation
        equilibrium-deal equilibrium-try""",
}
WRITES = {"passwords": "account_login account_signup account_reset_password"}


def lane_for(method: str, path: str, query: str, body_bytes: int) -> Lane:
    if body_bytes > settings.DATA_UPLOAD_MAX_MEMORY_SIZE:
        return COSTLY["uploads"]
    find = _remembered_lane_name if len(path) < 500 else _lane_name
    name = find(method in ("GET", "HEAD"), path)
    if name == "results" and "search" in parse_qs(query):
        name = "searches"
    return PHONES if name == "phones" else COSTLY.get(name, MAIN)


def _lane_name(is_read: bool, path: str) -> str:
    try:
        route = resolve(path).url_name
    except Resolver404:
        return ""
    if is_read and path.endswith(".zip"):
        return "downloads"
    if is_read and route == "live" and not path.startswith("/api/"):
        return "phones"
    for name, routes in ((READS if is_read else WRITES) | ANY_METHOD).items():
        if route in routes.split():
            return name
    return ""


_remembered_lane_name = lru_cache(1024)(_lane_name)


@contextmanager
def turn(lane: Lane, *, is_admitted: bool) -> Iterator[None]:
    """Serve a request that ``lane`` has started, and then let the next one go."""
    turned_away.set(not is_admitted)
    try:
        yield
    finally:
        turned_away.set(False)
        lane.leave()


def _set_switch_interval() -> None:
    is_costly = any(lane.running for lane in (PHONES, *COSTLY.values()))
    sys.setswitchinterval(_QUICK_SWITCH_SECONDS if is_costly else _USUAL_SWITCH_SECONDS)
