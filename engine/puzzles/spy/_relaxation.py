"""The linear relaxation, in which soldiers are divisible, over a box of defences.

HiGHS solves it in floating point, so nothing here is trusted: its weights only suggest a bound,
which the callers then work out exactly.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import linprog

from engine.puzzles.spy._diagram import TAKE, TIE, prices_against
from engine.puzzles.spy._search import Attacks, Clock, Search, merged
from engine.rules import Rules

# Wider boxes are scaled down to this, where a double still resolves HiGHS's tolerances.
LARGEST_SCALE = 10**6
_TOLERANCE = 1e-6

Corner = NDArray[np.int64]
Pairs = Sequence[tuple[int, int]]


class Box:
    """The defences between two corners.

    A capture margin bends the cost of a tie, which stays at zero for a while and then climbs.
    The straight line between its ends stands in for it, and is never lower.
    """

    def __init__(self, low: Corner, high: Corner, rules: Rules) -> None:
        self.low, self.high, self.width = low, high, high - low
        self.spare = rules.army - int(low.sum())
        ends = prices_against([low, high], rules.leads_needed).astype(np.int64)
        self.at_low, self.rise = ends[:, :, 0], ends[:, :, 1] - ends[:, :, 0]
        self.slope = self.rise / np.maximum(self.width, 1)[:, None]

    def costs(self, attacks: Attacks) -> tuple[NDArray[np.int64], NDArray[np.float64]]:
        """Each attack's cost at the low corner, and its slope along each castle."""
        castles = np.arange(len(self.low))
        return self.at_low[castles, attacks].sum(axis=1), self.slope[castles, attacks]

    @property
    def bent(self) -> NDArray[np.bool_]:
        return np.asarray((self.rise[:, TIE] > 0) & (self.rise[:, TIE] < self.rise[:, TAKE]))


@dataclass(frozen=True)
class Relaxed:
    """The best divisible defence, with the dual weight of each attack and each ordered pair."""

    defence: NDArray[np.float64]
    attacks: Attacks
    weights: NDArray[np.float64]
    pair_weights: NDArray[np.float64]
    slack: NDArray[np.float64]


def relax(
    search: Search, box: Box, attacks: Attacks, clock: Clock, pairs: Pairs = (), goal: int = 0
) -> Relaxed | None:
    """Add attacks until none is cheaper, or the goal is out of reach. None if HiGHS gives up.

    In each pair of castles, the second holds at least as many soldiers as the first.
    """
    count = len(box.low)
    unit = max(1, box.width.max() / LARGEST_SCALE)
    ordering = np.zeros((len(pairs), count + 1))
    for row, pair in zip(ordering, pairs, strict=True):
        row[list(pair)] = 1, -1
    relaxed = None
    while clock.running():
        at_low, slopes = box.costs(attacks)
        base = at_low.min()
        result = linprog(
            np.append(np.zeros(count), -1),
            A_ub=np.vstack([np.column_stack([-slopes, np.ones(len(slopes))]), ordering]),
            b_ub=np.append(at_low - base, -ordering[:, :-1] @ box.low) / unit,
            A_eq=[np.append(np.ones(count), 0)],
            b_eq=[box.spare / unit],
            # The army already limits a castle as wide as itself, and a certificate needs it to.
            bounds=[(0, w / unit if w < box.spare else None) for w in box.width] + [(0, None)],
            method="highs-ds",
            options=clock.solver_options(),
        )
        if not result.success:
            break
        added, value = result.x[:-1] * unit, base + result.x[-1] * unit
        weights, pair_weights = np.split(np.maximum(-result.ineqlin.marginals, 0), [len(attacks)])
        slack = result.slack[: len(attacks)]
        relaxed = Relaxed(box.low + added, attacks, weights, pair_weights, slack)
        if value < goal - _TOLERANCE * unit:
            break
        prices = (box.at_low + box.slope * added[:, None])[:, :, None]
        attacks = merged(attacks, search.cheap_attacks(prices, below=value - _TOLERANCE * unit))
        if len(attacks) == len(relaxed.attacks):
            break
    return relaxed


def whole_weights(weights: NDArray[np.float64]) -> list[int]:
    return [round(weight * 2**52) for weight in weights.tolist()]
