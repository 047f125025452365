"""Optimistic fictitious play, for games with too many plans to list.

Plain fictitious play adds the best reply to all the plans so far, and goes round in wide circles.
Here each reply counts the latest plans many times over. Those are the plans that beat the mix, so
it learns to beat them. The earliest plans are forgotten, and climbs start from plans that do well
now, so that a short climb is enough.
"""

import math

import numpy as np

from engine.bots._genes import random_genomes
from engine.equilibrium._climbers import Climber
from engine.equilibrium._mix import Mix
from engine.equilibrium._stage import Stage

_BATCH = 32
_NEWCOMERS = 4
_LEADERS = 1_500
_RECENT = 64
_OPTIMISM = 12
_FORGOTTEN = 0.2
_TRIES_PER_CASTLE = 15
_BATTLES_OF_OVERHEAD = 2_000  # What a move costs besides its battles.


def optimistic_play(stage: Stage, climber: Climber) -> Mix:
    rules, rng = stage.rules, stage.rng
    total, tries = _sizes(stage, climber)
    genomes = random_genomes(rng, rules, _BATCH)
    plans = np.empty((genomes.shape[1], total + _BATCH), climber.lane)
    plans[:, :_BATCH] = genomes.T
    # Every plan's score against the mix, and roughly against the latest plans.
    scores, lately = np.zeros((2, total + _BATCH))
    scores[:_BATCH] = climber.field_scores(plans[:, :_BATCH], genomes)
    first, count = 0, _BATCH
    while count < total and not stage.must_stop():
        mix, recent = plans[:, first:count], plans[:, max(0, count - _RECENT) : count]
        promise = scores[:count] + _OPTIMISM * lately[:count]
        leaders = np.flatnonzero(promise >= np.quantile(promise, max(0, 1 - _LEADERS / count)))
        starts = plans[:, rng.choice(leaders, _BATCH - _NEWCOMERS)].T
        starts = np.vstack([starts, random_genomes(rng, rules, _NEWCOMERS)])
        replies, hopes = climber.climb(
            stage, starts, np.hstack([mix, *[recent] * _OPTIMISM]), tries
        )

        new = slice(count, count + _BATCH)
        plans[:, new] = replies.T
        lately[new] = climber.field_scores(plans[:, new], recent.T.astype(np.int64, order="C"))
        scores[new] = hopes - _OPTIMISM * lately[new]
        count += _BATCH
        latest = climber.field_scores(plans[:, :count], replies)
        scores[:count] += latest
        lately[:count] = lately[:count] * (1 - _BATCH / _RECENT) + latest
        if first + _BATCH <= _FORGOTTEN * count:
            oldest = plans[:, first : first + _BATCH].T.astype(np.int64, order="C")
            scores[:count] -= climber.field_scores(plans[:, :count], oldest)
            first += _BATCH
        stage.report((count / total) ** 2)
    return Mix(rules, plans[: rules.castle_count, first:count].T)


def _sizes(stage: Stage, climber: Climber) -> tuple[int, int]:
    """The plans to add and the moves to try on each. Both grow with the time allowed."""
    battles = stage.seconds * climber.battles_per_second
    tries = _TRIES_PER_CASTLE * stage.rules.castle_count * min(3, (battles / 1e11) ** 0.2)
    tries = max(10, round(tries))
    # A move costs the mix so far, which averages this share of the total, and a fixed part.
    share, fixed = (1 - _FORGOTTEN) / 2, _RECENT * _OPTIMISM + _BATTLES_OF_OVERHEAD
    moves = battles / (tries + stage.rules.castle_count)
    total = (math.sqrt(fixed**2 + 4 * share * moves) - fixed) / (2 * share)
    return min(int(total), climber.most_opponents), tries
