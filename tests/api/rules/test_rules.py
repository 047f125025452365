import cProfile
import json
import pstats

import pytest

from engine.presets import PRESETS
from engine.rules import Rules
from tests.support.factories import EVEN, api_of, api_url, make_round

pytestmark = pytest.mark.django_db


def post(route, **body):
    return api_of(None).post(
        f"/api/v1/rules/{route}/", json.dumps(body), content_type="application/json"
    )


def test_presets_and_vocabulary_are_public():
    presets = api_of(None).get("/api/v1/rules/presets/").json()
    assert {p["name"]: Rules.from_dict(p["rules"]) for p in presets} == {
        name: known.rules for name, known in PRESETS.items()
    }
    words = api_of(None).get("/api/v1/rules/vocabulary/").json()
    assert {"name": "ceil", "usage": "ceil(x)", "help": "Round up", "group": "Arithmetic"} in words


def test_valid_rules_are_explained():
    rules = {"race_to": "20", "castle_tie": "nobody", "ranking": "mean_points"}
    report = post("check", rules=rules).json()
    assert (report["valid"], report["fault"]) == (True, None)
    assert (report["preset"], report["is_plain"]) == ("race-to-20", False)
    assert report["rules"]["race_to"] == 20
    assert any("20 or more" in sentence for sentence in report["sentences"])
    assert len(report["example"]["castles"]) == 10


@pytest.mark.parametrize(
    ("rules", "key", "position"),
    [
        ({"formula": "sum(value * wun)"}, "formula", 12),
        ({"formula": "(" * 100_000}, "formula", 1_000),
        ({"formula": "\ud800"}, "formula", 0),
        ({"formula": "sum(rank(mine))", "castles": [1] * 100}, "formula", 4),
        ({"soldiers": None}, "soldiers", None),
        ({"castle_names": ["\0"] * 10}, "castle_names", None),
        ({"\ud800": 1}, None, None),
    ],
)
def test_a_fault_has_its_key_and_place(rules, key, position):
    report = post("check", rules=rules).json()
    assert (report["valid"], report["example"]) == (False, None)
    assert (report["fault"]["key"], report["fault"]["position"]) == (key, position)


def test_two_plans_fight():
    battle = post("fight", preset="reserve", mine=[5] * 10, theirs=[0] * 9 + [100]).json()
    assert (battle["result"], battle["my_points"], battle["their_points"]) == ("won", 70, 10)
    assert battle["my_bonus"] == 25
    assert battle["castles"][9] == {
        "name": "Castle 10",
        "value": 10,
        "mine": 5,
        "theirs": 100,
        "verdict": "lost",
        "by_streak": False,
        "my_points": 0,
        "their_points": 10,
    }


@pytest.mark.parametrize(
    "bad",
    [
        {"theirs": [100]},
        {"mine": [[]] * 10},
        {"mine": "all"},
        {"mine": [1e308] * 10},
        {"rules": {"formula": "sum("}},
        {"rules": []},
        {"preset": "chess"},
    ],
)
def test_a_bad_fight_names_the_field(bad):
    response = post("fight", **{"mine": EVEN, "theirs": EVEN} | bad)
    assert response.status_code == 400
    assert list(response.json()["fields"]) == list(bad)


def test_an_elimination_is_read_from_the_winner_down(contest, organiser_api):
    round_ = make_round(contest, "scored", field="clean", rules=Rules(format="elimination"))
    assert api_of(None).get(api_url(round_, "elimination/")).status_code == 403
    runs = organiser_api.get(api_url(round_, "elimination/")).json()["results"]
    board = organiser_api.get(api_url(round_, "leaderboard/")).json()["results"]
    assert [run["id"] for run in runs] == [standing["id"] for standing in board]
    assert [run["turn_to_leave"] for run in runs] == [8, 7, 6, 5, 4, 3, 2, 1]
    assert runs[0]["stages"] == [{"entries_left": left, "rank": 1} for left in range(8, 0, -1)]
    assert runs[-1]["stages"] == [{"entries_left": 8, "rank": 8}]
    assert [runs[-1][key] for key in ("opening_rank", "wins", "ties", "losses")] == [8, 1, 0, 6]
    found = organiser_api.get(api_url(round_, "elimination/"), {"search": "Zoë"}).json()
    assert found["results"] == runs[:1]


def test_a_huge_plan_is_refused_by_its_length_alone(client, db):
    def calls_to_refuse(count):
        sent = json.dumps({"mine": [1] * count, "theirs": [10] * 10})
        with cProfile.Profile() as profile:
            answer = client.post("/api/v1/rules/fight/", sent, "application/json")
        assert answer.json()["detail"].startswith(f"The plan has {count:,} numbers")
        return pstats.Stats(profile).total_calls

    assert calls_to_refuse(11) + 1000 > calls_to_refuse(800_000)
