"""What a few free soldiers at each castle would have brought the average entry."""

from dataclasses import dataclass

import numpy as np

from engine._fight import Integers, battles_per_block, fight, total_points
from engine.analysis.effort import battle_cost, handful, sample
from engine.control import Control
from engine.ranking import match_points
from engine.rules import Rules

_MOST_OPERATIONS = 3_000_000_000


@dataclass(frozen=True)
class Returns:
    """``gains`` is in the ranking measure, per 100 battles, for ``soldiers`` more at a castle."""

    soldiers: int
    gains: list[float]
    battles: int
    sampled: bool


def soldier_returns(troops: Integers, rules: Rules, control: Control) -> Returns:
    """Replay the battles of two or more plans, once for each castle, with one side reinforced."""
    castles, count = troops.shape
    extra, every = handful(rules), count * (count - 1)
    pairs = sample(every, _MOST_OPERATIONS // (battle_cost(rules) * (castles + 1)))
    gains, width = np.zeros(castles), battles_per_block(rules)
    for start in range(0, len(pairs), width):
        control.report(start / len(pairs))
        us, them = np.divmod(pairs[start : start + width], count - 1)
        mine, theirs = (troops.take(rows, axis=1)[:, None] for rows in (us, them + (them >= us)))
        before = _score(mine, theirs, rules)
        for castle in range(castles):
            stronger = mine.copy()
            stronger[castle] = np.minimum(mine[castle], rules.army - extra) + extra
            gains[castle] += _score(stronger, theirs, rules) - before
    per_hundred = (100 * gains / len(pairs)).tolist()
    return Returns(extra // rules.steps_per_soldier, per_hundred, len(pairs), len(pairs) < every)


def _score(mine: Integers, theirs: Integers, rules: Rules) -> float:
    view = fight(mine, theirs, rules)
    ours = total_points(view, rules)
    if rules.ranking == "mean_points":
        return int(ours.sum(dtype=np.int64)) / rules.point_scale
    others = total_points(view.opposite(), rules)
    wins, losses = np.count_nonzero(ours > others), np.count_nonzero(ours < others)
    if rules.ranking == "wins":
        return float(wins)
    return float(match_points(wins, ours.size - wins - losses, losses, rules))
