import asyncio
import math

import pytest
from django.urls import URLResolver, get_resolver

from contest.domain.errors import Unavailable
from contest.http import lanes
from contest.http.lanes import Lane, place

ROUND = "/contests/club/rounds/one"


class Requests:
    """Named like "a1" for the first in queue "a". Queue "w" has writes. The test ends each."""

    def __init__(self, lane):
        self.lane, self.started, self.refused, self._tasks = lane, [], [], {}

    async def arrive(self, names):
        for name in names.split():
            self._tasks[name] = asyncio.create_task(self._run(name))
        await self._settle()

    async def end(self, name):
        self._tasks[name].cancel()
        await self._settle()

    async def _run(self, name):
        try:
            async with self.lane.turn(name[0], 3 if name[0] == "w" else 1):
                self.started.append(name)
                await asyncio.Event().wait()
        except Unavailable:
            self.refused.append(name)

    async def _settle(self):
        for _ in range(50):  # Passes of the event loop, which take no time.
            await asyncio.sleep(0)


def test_quick_requests_run_one_at_a_time_and_queues_take_turns():
    async def scenario():
        requests = Requests(Lane(head_start=3600))
        await requests.arrive("a1 a2 a3 a4 b1 b2 c1")
        await requests.end("a3")  # It gives up while it waits.
        for count in range(1, 7):
            assert len(requests.started) == count
            await requests.end(requests.started[-1])
        return requests.started

    assert asyncio.run(scenario()) == ["a1", "a2", "b1", "c1", "a4", "b2"]


def test_writes_go_ahead_of_reads_but_do_not_shut_them_out():
    async def scenario():
        requests = Requests(Lane(head_start=3600))
        await requests.arrive("r1 r2 r3 r4 w1 w2 w3 w4 w5")
        for _ in range(8):
            await requests.end(requests.started[-1])
        return " ".join(requests.started)

    assert asyncio.run(scenario()) == "r1 r2 w1 w2 w3 r3 w4 w5 r4"
    assert placed(f"POST {ROUND}/").turns_in_a_row > placed(f"GET {ROUND}/").turns_in_a_row


def test_slow_requests_of_one_queue_leave_threads_for_the_others():
    async def scenario():
        requests = Requests(Lane(head_start=0))
        await requests.arrive("a1 a2 a3 b1 b2 b3")
        await requests.arrive("c1 d1")
        assert sorted(requests.started) == ["a1", "a2", "b1", "b2", "c1"]
        await requests.end("c1")
        assert requests.started[5:] == ["d1"]
        await requests.end("b1")
        assert requests.started[6:] == ["b3"]

    asyncio.run(scenario())


@pytest.mark.parametrize(
    ("max_waiting", "max_seconds", "refused"), [(2, math.inf, ["a4"]), (math.inf, -1, ["a3", "a4"])]
)
def test_only_a_full_or_slow_queue_refuses(max_waiting, max_seconds, refused):
    async def scenario():
        requests = Requests(Lane(3600, max_waiting, max_seconds))
        await requests.arrive("a1 a2 a3 a4 b1")
        await requests.end("a1")
        assert (requests.started, requests.refused) == (["a1", "a2"], refused)

    asyncio.run(scenario())


def placed(request_line, body_bytes=0):
    method, url = request_line.split()
    path, _, query = url.partition("?")
    return place(method, path, bool(query), body_bytes)


@pytest.mark.parametrize(
    ("request_line", "is_reserved"),
    [
        (f"GET {ROUND}/", True),
        (f"POST {ROUND}/?from=mail", True),
        (f"PUT /api/v1{ROUND}/my-entry/", True),
        (f"POST /api/v1{ROUND}/entries/", True),
        ("GET /entry/abc/", True),
        ("GET /contests/club/live/", True),
        ("POST /contests/club/projector/", True),
        ("GET /static/css/theme.css", True),
        ("GET /healthz", True),
        (f"GET {ROUND}/?search=a", False),
        (f"GET /api/v1{ROUND}/entries/", False),
        ("GET /contests/club/brackets/final/seeds/1/", False),
        ("POST /accounts/login/", False),
        ("GET /nowhere", False),
    ],
)
def test_only_entering_and_driving_a_class_are_reserved(request_line, is_reserved):
    assert placed(request_line).is_reserved == is_reserved
    assert not placed(request_line, 2_000_000).is_reserved or "static" in request_line


def test_one_routes_pages_share_a_queue_within_a_contest():
    queue = placed(f"GET {ROUND}/entries/1/").queue
    assert placed(f"HEAD {ROUND}/entries/2/").queue == queue
    assert placed("GET /contests/other/rounds/one/entries/1/").queue != queue
    assert placed(f"GET {ROUND}/story/").queue != queue


def test_every_reserved_route_exists():
    def names(resolver, prefix=""):
        for each in resolver.url_patterns:
            if isinstance(each, URLResolver):
                yield from names(each, f"{each.namespace}:" if each.namespace else prefix)
            else:
                yield f"{prefix}{each.name}"

    assert lanes.RESERVED_ROUTES - set(names(get_resolver())) == set()
