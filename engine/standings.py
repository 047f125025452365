"""A field's final standings."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from engine.control import CancelCheck, Progress
from engine.plans import Plans
from engine.ranking import rank
from engine.rules import Rules
from engine.scoring import Tally, round_robin

__all__ = ["Standings", "score_field"]


@dataclass(frozen=True, eq=False)
class Standings:
    """``tally`` and ``ranks`` are in input order. ``order`` lists input rows, best first."""

    tally: Tally
    ranks: NDArray[np.int64]
    order: NDArray[np.int64]


def score_field(
    plans: Plans,
    rules: Rules,
    *,
    threads: int | None = None,
    progress: Progress | None = None,
    cancelled: CancelCheck | None = None,
) -> Standings:
    """Play a whole round under its rules. Level entries share a rank and keep their order."""
    tally = round_robin(plans, rules, threads=threads, progress=progress, cancelled=cancelled)
    ranks = rank(tally, rules)
    return Standings(tally, ranks, np.argsort(ranks, kind="stable"))
