"""What a battle is worth, in numpy alone.

A *gain* is 1, 0 or −1 for a win, a tie or a loss, or else the margin in the rules' point units.
One side's gain is the other's loss, so a mix is unbeatable when no plan's mean gain is above zero.
"""

from collections.abc import Iterator
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from engine._fight import Integers, battles_per_block, by_castle, play
from engine.plans import Plans
from engine.rules import Rules

Payoff = Literal["match_points", "margin"]
Floats = NDArray[np.float64]


def payoff_of(rules: Rules) -> Payoff:
    return "margin" if rules.ranking == "mean_points" else "match_points"


def to_score(gain: float, rules: Rules) -> float:
    """A mean gain as people read it: points, or a share of the match points."""
    return float(gain / rules.point_scale if payoff_of(rules) == "margin" else (1 + gain) / 2)


def gain_blocks(
    ours: Plans, theirs: Plans, rules: Rules
) -> Iterator[tuple[slice, slice, Integers]]:
    """The matrix of our gains, a block at a time, each with its rows and columns."""
    down, across = (by_castle(plans[:, : rules.castle_count], rules) for plans in (ours, theirs))
    width = max(1, min(len(theirs), battles_per_block(rules)))
    height = battles_per_block(rules) // width
    for top in range(0, len(ours), height):
        for left in range(0, len(theirs), width):
            rows, columns = slice(top, top + height), slice(left, left + width)
            our_points, their_points = play(down[:, rows], across[:, columns], rules)
            margins = our_points - their_points
            yield rows, columns, margins if payoff_of(rules) == "margin" else np.sign(margins)


def total_gains(ours: Plans, theirs: Plans, weights: Floats, rules: Rules) -> Floats:
    """Each of our plans' gains, weighted and summed."""
    totals = np.zeros(len(ours))
    for rows, columns, gains in gain_blocks(ours, theirs, rules):
        totals[rows] += np.einsum("ij,j->i", gains, weights[columns])
    return totals
