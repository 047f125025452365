from dataclasses import replace

import pytest
from bs4 import BeautifulSoup
from django.template.loader import render_to_string

from engine.battle import explain_battle
from engine.presets import preset
from engine.rules import Rules
from tests.support.factories import EVEN, SLOPE


def draw(mine, theirs, rules, mine_name="Ann"):
    battle = explain_battle(mine, theirs, rules)
    context = {"battle": battle, "rules": rules, "mine_name": mine_name, "theirs_name": "Bo"}
    page = BeautifulSoup(render_to_string("rules/_battle.html", context), "html.parser")
    return lambda selector: [" ".join(node.get_text().split()) for node in page.select(selector)]


def test_a_battle_reads_as_text():
    read = draw(EVEN, SLOPE, Rules(), "<b>Ann</b>")
    assert read(".battle-score p") == ["<b>Ann</b> 15", "Bo 40"]
    assert read(".battle-verdict") == ["Bo wins by 25 points."]
    assert read("tbody tr")[-1] == "0 10 Castle 10 worth 10 taken by Bo 19 10"


@pytest.mark.parametrize(
    ("name", "last_castle"),
    [
        ("three-in-a-row", "Castle 10 worth 10 taken by Ann by streak"),
        ("race-to-20", "Castle 10 worth 10 not fought"),
        ("clear-lead", "Castle 10 worth 10 tied"),
    ],
)
def test_a_castle_says_how_it_was_decided(name, last_castle):
    assert draw(EVEN, SLOPE, preset(name))("tbody th")[-1] == last_castle


def test_points_that_belong_to_no_castle_have_their_own_line():
    read = draw([5] * 10, [0] * 9 + [100], preset("reserve"))
    assert read("tfoot :is(th, td)") == [
        "25",
        "From the board as a whole",
        "0",
        "70",
        "Total",
        "10",
    ]


def test_empty_armies_and_a_formula_without_shares():
    rules = replace(preset("reserve"), formula="max(value * tied)")
    read = draw([0] * 10, [0] * 10, rules)
    assert read(".battle-verdict") == ["The battle is a tie."]
    assert set(read("tbody .gain")) == {""}


def test_a_formula_that_takes_no_castles_is_not_said_to():
    assert draw(EVEN, SLOPE, preset("districts"))("tbody th")[-1] == "Castle 10"


def test_points_are_rounded_but_a_narrow_win_still_shows():
    read = draw(EVEN, SLOPE, Rules(formula="1 / 3 + max(mine) / 1000000"))
    assert read(".battle-score strong") == ["0.33", "0.33"]
    assert read(".battle-verdict") == ["Bo wins by 0.000009 points."]
