import itertools
import random

import numpy as np
import pytest
from hypothesis import given, settings

from engine._fight import by_castle
from engine.analysis import moves
from engine.analysis.profiles import sorted_garrisons, spread_of
from engine.analysis.review import best_shift, review_castles, review_entry
from engine.battle import battle_field
from engine.control import Control
from engine.fields import human_like_field
from engine.presets import PRESETS
from engine.ranking import measure
from engine.rules import Rules
from engine.scoring import Tally, play_field
from tests.engine import plain_blotto as plain


def every_move(plan, rules):
    held = [*plan, rules.army - sum(plan)]
    for a, b in itertools.permutations(range(len(plan) + (rules.budget == "at_most")), 2):
        for steps in range(1, held[a] + 1):
            yield steps, [n - steps * (c == a) + steps * (c == b) for c, n in enumerate(plan)]


def score(plan, opponents, rules):
    return int(measure(battle_field(plan, opponents, rules).tally, rules.ranking, rules)[0])


def small_rules(rng):
    count = rng.randint(2, 4)
    twists = [{}] * 4 + [{"race_to": 1}, {"streak_takes_rest": 2}]
    twists += [{"formula": "sum(value * won) - sum(mine) / 2"}]
    return Rules(
        castles=[rng.randint(1, rng.choice([3, 90])) for _ in range(count)],
        **rng.choice([{"soldiers": 14}, {"soldiers": 2, "step": 0.1}]),
        budget=rng.choice(["exact", "at_most"]),
        castle_tie=rng.choice(["split", "nobody"]),
        ranking=rng.choice(plain.MEASURES),
        result_points=rng.choice([(1, 0.5, 0), (3, 1, 0), (1, 1, -1)]),
        capture_margin=rng.choice([None, None, 2]),
        **rng.choice(twists),
    )


@pytest.mark.parametrize("by_job", [False, pytest.param(True, marks=pytest.mark.slow)])
def test_the_best_move_is_the_best_of_all_and_the_smallest_such(by_job):
    for seed in range(120):
        rng = random.Random(seed)
        rules = small_rules(rng)
        field = plain.awkward_field(rules, rng.choice([2, 9, 30]), rng)
        plan, opponents = field[0].tolist(), field[1:]
        options = [(0, plan), *every_move(plan, rules)]
        tally = play_field([p for _, p in options], opponents, rules)
        best = max(zip(measure(tally, rules.ranking, rules), (-n for n, _ in options), strict=True))
        move, scope = moves.best_move(field[0], opponents, rules)
        assert scope.is_exhaustive
        if by_job:
            move = moves.exact_move(field[0], opponents, rules, Control(1))
        steps, moved = (move.steps, move.plan.tolist()) if move else (0, plan)
        assert (steps, moved) in options
        assert (score(moved, opponents, rules), -steps) == best, seed


def test_playing_every_move_in_several_blocks_finds_the_same_best_move():
    rules = Rules(castles=(1, 2, 3, 4), soldiers=80_000)
    plan, *opponents = human_like_field(rules, 12, seed=1)
    searched, scope = moves.best_move(plan, np.array(opponents), rules)
    shares = []
    played = moves.exact_move(plan, np.array(opponents), rules, Control(1, shares.append))
    assert scope.is_exhaustive
    assert (played.steps, played.tally.wins) == (searched.steps, searched.tally.wins)
    assert shares == sorted(shares)


@settings(max_examples=30)
@given(plain.any_rules(most_castles=7), plain.randoms)
def test_a_review_agrees_with_playing_the_round_again(rules, rng):
    field = plain.awkward_field(rules, 8, rng)
    records = [(*r[:3], int(r[3] * rules.point_scale)) for r in plain.round_robin(field, rules)]
    review = review_entry(3, field, Tally(*np.array(records).T, rules.point_scale), rules)
    assert {sum(counts) for counts in review.spread.counts} == {7}
    shift, scope = best_shift(field[3], np.delete(field, 3, axis=0), rules)
    assert (scope, bool(shift)) == (review.scope, bool(review.move))
    assert shift is None or vars(shift).items() <= vars(review.move).items()
    if move := review.move:
        field[3] = [round(soldiers * rules.steps_per_soldier) for soldiers in move.allocation]
        again = plain.round_robin(field, rules)
        assert (move.wins, move.ties, move.losses) == again[3][:3]
        assert move.rank == plain.ranks(field, rules)[3]


@pytest.mark.parametrize("preset", ["riddler", "narrow-double"])
def test_past_its_budget_the_search_says_so_and_its_figures_stay_exact(preset, monkeypatch):
    monkeypatch.setattr(moves, "_MAX_PLAIN_PAIRINGS", 20_000)
    monkeypatch.setattr(moves, "_MAX_OPERATIONS", 5_000_000)
    rules = PRESETS[preset].rules
    field, plan = human_like_field(rules, 1000, seed=1), np.full(10, 10)
    move, scope = moves.best_move(plan, field, rules)
    assert not scope.is_exhaustive
    assert scope.screened_on < 1000
    assert measure(move.tally, rules.ranking, rules)[0] == score(move.plan, field, rules)
    assert score(move.plan, field, rules) > score(plan, field, rules)


def test_spare_soldiers_and_near_misses():
    rules = Rules(castles=(1, 2, 3), soldiers=60)
    opponents = np.array([[5, 21, 34]] * 98 + [[30, 0, 30], [28, 2, 30]])
    first, second, third = review_castles(
        np.array([30, 20, 10]), sorted_garrisons(by_castle(opponents, rules)), rules
    )
    assert (first.won, first.tied, first.spare, first.spare_changes) == (99, 1, 24, 2)
    assert (first.surplus, third.surplus) == (pytest.approx((98 * 24 + 1) / 99), 0)
    assert (first.short_by, second.short_by, second.would_take) == (0, 2, 98)
    assert (third.lost, third.spare, third.spare_changes, third.short_by) == (100, 10, 0, 0)


def test_the_spread_counts_soldiers_not_steps():
    rules = Rules(castles=(1, 2), soldiers=20, step=0.1)
    spread = spread_of(sorted_garrisons(by_castle(np.array([[0, 200], [15, 185]]), rules)), rules)
    assert (spread.bin_width, spread.counts[0][:3], spread.counts[1][18:]) == (
        1,
        [1, 1, 0],
        [1, 0, 1],
    )
    assert (spread.medians, spread.empty) == ([0.75, 19.25], [1, 0])
