import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from engine.equilibrium import Mix, best_reply
from tests.engine.bots.games import every_plan, plain_games
from tests.engine.equilibrium.reference import payoffs


def weights_of(kind, count):
    rng = np.random.default_rng(count)
    return {"equal": None, "whole": rng.integers(1, 9, count), "any": rng.random(count) ** 4}[kind]


@pytest.mark.slow
@settings(max_examples=60, deadline=None, derandomize=True)
@given(plain_games(), st.sampled_from(["equal", "whole", "any"]))
def test_the_searches_for_large_games_match_brute_force_on_weighted_mixes(game, kind):
    rules, field = game
    mix = Mix(rules, field, weights_of(kind, len(field)))
    truth = (payoffs(every_plan(rules), mix.plans, rules) @ mix.probabilities).max()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("engine.equilibrium._small.MOST_PLANS", 0)
        patch.setattr("engine.equilibrium._replies._MOST_CLIMBS", 32)
        patch.setattr("engine.equilibrium._replies._TRIES_PER_CASTLE", 1)
        reply = best_reply(mix)
    scale = sum(rules.castles) if mix.payoff == "margin" else 1
    assert reply.score - 1e-10 * scale <= truth <= reply.upper_bound + 1e-10 * scale
    assert reply.upper_bound - reply.score < 1e-5 * scale
    assert reply.proved or kind == "any"
