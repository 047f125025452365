"""Duels on a real server, which is killed in mid-turn."""

from concurrent.futures import ThreadPoolExecutor

import pytest
import requests

from tests.support.duels import PAPER, ROCK, duel_rules

pytestmark = pytest.mark.slow


def test_a_kill_loses_no_plan_and_plays_no_turn_twice(either):
    site = either
    route = site.new_round(rules=duel_rules(turns=2).to_dict())
    site.api("POST", f"{route}open/")
    players = f"{site.url}/api/v1/{route}players/"
    ann, bo = (requests.post(players, json={"name": name}).json()["key"] for name in ("Ann", "Bo"))

    def due(key):
        return site.api("GET", f"play/{key}/?wait=30")

    def put(key, turn, plan, status=200):
        url = f"play/{key}/matches/{match}/turns/{turn}/"
        site.api("PUT", url, status, json={"allocation": plan})

    with ThreadPoolExecutor() as pool:
        waiting = pool.submit(due, ann)
        site.api("POST", f"{route}start/")
        match = waiting.result()["turns"][0]["match"]
    put(ann, 1, ROCK)
    put(bo, 1, PAPER)
    put(ann, 2, PAPER)
    site.web.kill()
    site.revive()

    put(bo, 1, PAPER)
    put(ann, 2, ROCK, 409)
    assert len(due(bo)["turns"][0]["history"]) == 1
    put(bo, 2, ROCK)
    assert due(ann) == {"state": "over", "turns": []}
    site.score(route)
    assert [(row["wins"], row["losses"]) for row in site.leaderboard(route)] == [(1, 1)] * 2
