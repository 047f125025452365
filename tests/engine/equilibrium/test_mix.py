import json
from dataclasses import replace

import numpy as np
import pytest

from engine.equilibrium import Equilibrium, EquilibriumError, Mix, solve
from engine.rules import Rules
from tests.engine.bots.games import random_field
from tests.engine.equilibrium.reference import payoffs

RULES = Rules(castles=(2, 3, 4), soldiers=6)
PLANS = [[2, 2, 2], [0, 0, 6], [2, 2, 2], [1, 2, 3]]


def test_identical_rows_merge_and_the_likeliest_comes_first():
    mix = Mix(RULES, PLANS, [1, 6, 1, 0])
    assert mix.plans.tolist() == [[0, 0, 6], [2, 2, 2]]
    assert mix.probabilities.tolist() == [0.75, 0.25]
    assert Mix(RULES, PLANS, [1e308] * 4).probabilities.tolist() == [0.5, 0.25, 0.25]


@pytest.mark.parametrize("ranking", ["wins", "mean_points"])
@pytest.mark.parametrize("changes", [{}, {"race_to": 4}, {"castles": (60, 1, 2)}])
def test_a_score_is_the_weighted_mean_of_the_battles(ranking, changes):
    rules = replace(RULES, ranking=ranking, **changes)
    field, weights = random_field(rules, 20, 0), np.arange(20) / 190
    mix = Mix(rules, field, weights)
    assert [mix.score(plan) for plan in field] == pytest.approx(
        payoffs(field, field, rules) @ weights
    )


def test_samples_follow_the_seed_and_the_probabilities():
    mix = Mix(RULES, PLANS, [1, 6, 1, 0])
    drawn = mix.sample(4_000, seed=1)
    assert np.array_equal(drawn, mix.sample(4_000, seed=1))
    assert not np.array_equal(drawn, mix.sample(4_000, seed=2))
    assert (drawn[:, 2] == 6).mean() == pytest.approx(0.75, abs=0.03)


@pytest.mark.parametrize(
    ("call", "key"),
    [
        (lambda: Mix(RULES, []), "plans"),
        (lambda: Mix(RULES, [[1, 1, 1]]), "plans"),
        (lambda: Mix(RULES, PLANS, [1, 2]), "weights"),
        (lambda: Mix(RULES, PLANS, [1, 1, 1, -1]), "weights"),
        (lambda: Mix(RULES, PLANS, [1, 1, 1, np.nan]), "weights"),
        (lambda: Mix(RULES, PLANS, [0] * 4), "weights"),
        (lambda: Mix(RULES, PLANS, ["a"] * 4), "weights"),
        (lambda: Mix(RULES, PLANS).score([6, 6, 6]), "plan"),
        (lambda: Mix(RULES, PLANS).sample(-1), "count"),
        (lambda: Mix(RULES, PLANS).sample(1, seed="x"), "seed"),
        (lambda: Equilibrium.from_dict({"rules": {}}), "data"),
        (lambda: Equilibrium.from_dict([]), "data"),
    ],
)
def test_bad_input_is_named(call, key):
    with pytest.raises(EquilibriumError) as caught:
        call()
    assert caught.value.key == key


def test_a_result_survives_json_and_is_written_in_soldiers():
    written = solve(replace(RULES, soldiers=1, step=0.1), seed=4).to_dict()
    assert [sum(row["allocation"]) for row in written["mix"]] == pytest.approx(
        [1] * len(written["mix"])
    )
    assert Equilibrium.from_dict(json.loads(json.dumps(written))).to_dict() == written
