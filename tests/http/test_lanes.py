import sys

import pytest
from django.urls import URLResolver, get_resolver

from contest.http import lanes
from contest.http.lanes import COSTLY, MAIN, PHONES, Lane, lane_for

ROUND = "/contests/club/rounds/one"


def test_a_lane_runs_so_many_in_order_and_refuses_past_its_room():
    lane, started = Lane(2, room=2), []
    assert [lane.join(lambda n=n: started.append(n)) for n in range(5)] == [True] * 4 + [False]
    assert started == [0, 1]
    for _ in range(4):
        lane.leave()
    assert (started, lane.running) == ([0, 1, 2, 3], 0)


def test_a_lane_that_has_fallen_behind_refuses_newcomers_but_serves_those_who_wait():
    lane, started = Lane(1, patience=-1), []
    assert [lane.join(lambda n=n: started.append(n)) for n in range(3)] == [True, True, False]
    lane.leave()
    assert started == [0, 1]


def test_threads_change_places_quickly_only_while_costly_work_runs():
    usual = sys.getswitchinterval()
    COSTLY["searches"].join(lambda: None)
    with lanes.turn(COSTLY["searches"], is_admitted=True):
        assert sys.getswitchinterval() < usual / 10
    assert sys.getswitchinterval() == pytest.approx(usual, rel=0.01)


@pytest.mark.parametrize(
    ("request_line", "name"),
    [
        (f"GET {ROUND}/", None),
        (f"POST {ROUND}/", None),
        (f"PUT /api/v1{ROUND}/my-entry/", None),
        (f"POST /api/v1{ROUND}/entries/", None),
        ("GET /entry/abc/", None),
        ("GET /contests/club/live/", "phones"),
        ("POST /contests/club/live/", None),
        ("GET /api/v1/contests/club/live/", None),
        ("GET /healthz", None),
        ("GET /nowhere", None),
        ("GET /accounts/login/", None),
        ("POST /accounts/login/", "passwords"),
        (f"GET /api/v1{ROUND}/entries/", "results"),
        (f"GET {ROUND}/entries/{'0' * 600}1/", "results"),
        (f"HEAD {ROUND}/leaderboard/?search=", "results"),
        (f"GET {ROUND}/leaderboard/?%73earch=a", "searches"),
        (f"GET {ROUND}/exports/leaderboard.csv", "downloads"),
        (f"GET /api/v1{ROUND}/write-up.zip", "downloads"),
        ("POST /api/v1/rules/fight/", "calculations"),
        ("GET /puzzles/spy/", "calculations"),
    ],
)
def test_requests_find_their_lanes(request_line, name):
    method, address = request_line.split()
    path, _, query = address.partition("?")
    assert lane_for(method, path, query, 0) is {None: MAIN, "phones": PHONES, **COSTLY}[name]


def test_every_route_that_a_lane_names_exists():
    def names(resolver):
        for pattern in resolver.url_patterns:
            yield from names(pattern) if isinstance(pattern, URLResolver) else [pattern.name]

    listed = " ".join((lanes.READS | lanes.WRITES | lanes.ANY_METHOD).values()).split()
    assert set(listed) - set(names(get_resolver())) == set()
