import json

import pytest
from click.testing import CliRunner

from contest.cli.main import cli

TENS = ",".join(["10"] * 10)


def spy(*arguments):
    return CliRunner().invoke(cli, ["spy", *arguments])


def test_the_best_defence_as_json():
    result = json.loads(spy("--format", "json").stdout)
    assert (result["soldiers_needed"], sum(result["attack"]), result["exact"]) == (56, 56, True)
    assert result["defence"] == list(range(1, 20, 2))


def test_the_table_states_the_answer():
    assert "The spy’s number is 58." in spy("--set", "castles=[1,2,3,4,5]").stdout


@pytest.mark.parametrize("plan", [TENS, TENS.replace(",", " "), str([10] * 10)])
def test_an_attack_on_one_plan(plan):
    assert "with 43 soldiers" in spy("--against", plan).stdout


def test_amounts_are_in_soldiers():
    result = json.loads(
        spy("--preset", "riddler-open", "--against", TENS, "--format", "json").stdout
    )
    assert (result["soldiers_needed"], result["defence"]) == (40.3, [10] * 10)


def test_csv_has_a_row_for_each_castle():
    assert spy("--set", "castles=[1,2]", "--against", "90,10", "--format", "csv").stdout == (
        "castle,value,defence,attack,outcome\n1,1,90,0,lost\n2,2,10,11,won\n"
    )


def test_bounds_come_with_a_warning():
    result = spy("--set", "soldiers=1000", "--time-limit", "0.000000001", "--format", "json")
    assert json.loads(result.stdout)["exact"] is False
    assert "not exact" in result.stderr


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--against", "1,2"], "there are 10 castles"),
        (["--against", ""], "there are 10 castles"),
        (["--against", "x" + TENS], "not a number"),
        (["--against", "-" + TENS], "negative"),
        (["--set", "streak_takes_rest=3"], "plain rules"),
        (["--time-limit", "-1"], "above 0"),
        (["--set", f"castles={list(range(10**6, 10**6 + 20))}"], "too much for the spy"),
    ],
)
def test_refusals_name_the_cause(arguments, cause):
    result = spy(*arguments)
    assert (result.exit_code, result.stdout) == (1, "")
    assert cause in result.stderr
