"""A field's final standings."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from engine.control import CancelCheck, Control, Progress
from engine.elimination import Elimination
from engine.plans import Plans
from engine.rules import Rules
from engine.scoring import Tally, round_robin
from engine.tournament_formats import format_of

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
    share = format_of(rules).round_robin_share(rules)
    tally = round_robin(plans, rules, threads=threads, progress=control.part(0, share).report)
    return final_standings(plans, tally, rules, control.part(share, 1))


def final_standings(plans: Plans, tally: Tally, rules: Rules, control: Control) -> Standings:
    """The standings that follow from a finished round robin."""
    ranks, elimination = format_of(rules).play(plans, tally, rules, control)
    return Standings(tally, ranks, np.argsort(ranks, kind="stable"), elimination)
