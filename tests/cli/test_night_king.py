import json

import pytest
from click.testing import CliRunner

from contest.cli.main import cli


def night_king(arguments):
    return CliRunner().invoke(cli, ["night-king", *arguments.split()])


def test_the_break_even_as_json():
    result = json.loads(night_king("--dead 100 --format json").stdout)
    assert (result["dead"], result["living"]) == (100, 10_942)
    assert 0.5 < result["living_win_probability"] < 0.5001


def test_one_battle_as_a_table_and_as_csv():
    assert "65/128" in night_king("--dead 2 --living 4").stdout
    assert night_king("--dead 2 --living 4 --format csv").stdout == (
        "dead,living,living_win_probability,fraction\n2,4,0.5078125,65/128\n"
    )


def test_a_seeded_simulation_repeats():
    arguments = "--dead 5 --win 0.6 --rise 1/2 --simulate 1000 --seed 4"
    first = night_king(arguments).stdout
    assert "95% interval" in first
    assert first == night_king(arguments).stdout


def test_a_hopeless_battle_says_so():
    result = night_king("--dead 5 --win 0.3 --format json")
    assert json.loads(result.stdout)["living"] is None
    assert "No living army" in result.stderr
    assert "No living army" in night_king("--dead 5 --win 0.3").stdout


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("--dead -1", "from 0 to 10,000"),
        ("--dead 10001", "from 0 to 10,000"),
        ("--dead many", "not a valid integer"),
        ("--dead 0 --living 0", "no battle"),
        ("--dead 5 --win 2", "from 0 to 1"),
        ("--dead 5 --living 20000 --rise 0.5", "10,000 living"),
        ("--dead 10000 --simulate 1000", "allows 9 battles"),
    ],
)
def test_refusals_name_the_cause(arguments, cause):
    result = night_king(arguments)
    assert result.exit_code != 0
    assert not result.stdout
    assert cause in result.stderr
