"""A field's final standings."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from engine.control import CancelCheck, Control, Progress
from engine.elimination import Elimination, eliminate
from engine.plans import Plans, checked_plans
from engine.ranking import rank
from engine.rules import Rules
from engine.scoring import Tally, round_robin

__all__ = ["Standings", "score_field"]


@dataclass(frozen=True, eq=False)
class Standings:
    """``tally`` and ``ranks`` are in input order. ``order`` lists input rows, best first.

    Under elimination, ``tally`` is the opening round robin, in which everyone took part.
    """

    tally: Tally
    ranks: NDArray[np.int64]
    order: NDArray[np.int64]
    elimination: Elimination | None = None


def score_field(
    plans: Plans,
    rules: Rules,
    *,
    threads: int | None = None,
    progress: Progress | None = None,
    cancelled: CancelCheck | None = None,
) -> Standings:
    """Play a whole round under its rules. Level entries share a rank and keep their order."""
    control = Control(1, progress, cancelled)
    share = round_robin_share(rules)
    tally = round_robin(plans, rules, threads=threads, progress=control.part(0, share).report)
    return conclude(plans, tally, rules, control.part(share, 1))


def round_robin_share(rules: Rules) -> float:
    """Roughly how much of a scoring's time the round robin takes."""
    if rules.format == "round_robin":
        return 1
    return 0.05 if rules.is_plain else 0.3


def conclude(plans: Plans, tally: Tally, rules: Rules, control: Control) -> Standings:
    """The standings that follow from a finished round robin."""
    if rules.format == "round_robin":
        ranks = rank(tally, rules)
        return Standings(tally, ranks, np.argsort(ranks, kind="stable"))
    elimination = eliminate(checked_plans(plans, rules), tally, rules, control)
    order = elimination.leaving_order[::-1].copy()
    return Standings(tally, np.argsort(order) + 1, order, elimination)
