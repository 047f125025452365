"""How a field differs from an earlier one that had the same castles and army."""

from dataclasses import dataclass

import numpy as np

from engine.analysis.effort import Rows
from engine.plans import PlanError, Plans, parse_plan, to_allocation
from engine.ranking import place_on_joining
from engine.rules import Rules
from engine.scoring import Tally


@dataclass(frozen=True)
class Movement:
    """A lookalike is at most a tenth of the army's moves away from the earlier winner's plan.

    ``winner_rank_now`` is that plan's place on joining this round robin; None if it is illegal now.
    """

    earlier_means: list[float]
    earlier_entries: int
    winner_allocation: list[float]
    winner_rank_now: int | None
    lookalikes_then: int
    lookalikes_now: int


def are_comparable(rules: Rules, earlier: Rules) -> bool:
    return (rules.castles, rules.soldiers) == (earlier.castles, earlier.soldiers)


def movement_since(
    earlier: Plans, ranks: Rows, earlier_rules: Rules, plans: Plans, tally: Tally, rules: Rules
) -> Movement:
    """``ranks`` are the earlier field's and ``tally`` is this one's. Neither field is empty."""
    winner = to_allocation(earlier[ranks.argmin()], earlier_rules)
    try:
        rank = place_on_joining(parse_plan(winner, rules), plans, tally, rules)
    except PlanError:
        rank = None
    return Movement(
        earlier_means=(earlier.mean(axis=0) / earlier_rules.steps_per_soldier).tolist(),
        earlier_entries=len(earlier),
        winner_allocation=winner,
        winner_rank_now=rank,
        lookalikes_then=_lookalikes(winner, earlier, earlier_rules) - 1,
        lookalikes_now=_lookalikes(winner, plans, rules),
    )


def _lookalikes(allocation: list[float], plans: Plans, rules: Rules) -> int:
    # In hundredths, which are whole whatever the step. The reserve counts as a castle.
    scale = 100 // rules.steps_per_soldier
    apart, surplus = np.zeros((2, len(plans)), np.int64)
    for castle, soldiers in zip(plans.T, allocation, strict=True):
        gap = castle * scale - round(soldiers * 100)
        apart += np.abs(gap)
        surplus += gap
    moved = (apart + np.abs(surplus)) // 2
    return int(np.count_nonzero(moved <= rules.soldiers * 10))
