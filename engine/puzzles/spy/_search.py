"""What the solvers share: the clock, the attacks met so far, and the best defence seen."""

import time
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from engine.control import Control
from engine.puzzles.spy._diagram import TIE, Prices, diagram_for, prices_against
from engine.rules import Rules

# HiGHS cannot be interrupted through scipy, so no call to it may outlast this many seconds.
_LONGEST_CALL = 2.0
_SHORTEST_CALL = 0.01

Attacks = NDArray[np.integer]
"""A row of stances for each attack."""


@dataclass(frozen=True)
class Clock:
    limit: float
    started: float
    control: Control

    def running(self) -> bool:
        """Whether there is time left. Also reports progress, and may raise ``Cancelled``."""
        left = self.left()
        self.control.report(1 - left / self.limit if left else 1.0)
        return left > 0

    def left(self) -> float:
        return max(0, self.limit - (time.monotonic() - self.started))

    def solver_options(self) -> dict[str, float]:
        return {"time_limit": min(_LONGEST_CALL, max(_SHORTEST_CALL, self.left()))}


class Search:
    """``lower`` is what ``defence`` costs to beat, always worked out exactly."""

    def __init__(self, rules: Rules, earlier: "Search | None" = None) -> None:
        self.rules = rules
        self.diagram = diagram_for(rules.castles)
        self.lower = 0
        self.defence = np.zeros(rules.castle_count, dtype=np.int64)
        self.offer(rules.castles)
        self.attacks = self.cheap_attacks(prices_against([self.defence], rules.leads_needed))
        if earlier:
            self.attacks = merged(self.attacks, earlier.attacks)
            self.offer(earlier.defence)
            self.offer(
                earlier.defence + (rules.army - earlier.defence.sum()) * np.eye(len(self.defence))
            )

    def offer(self, shares: ArrayLike) -> None:
        """Try the whole defences nearest to these proportions, given as one row or several."""
        bounds = np.cumsum(np.maximum(np.atleast_2d(shares), 0.0), axis=1)
        marks = np.rint(bounds / bounds[:, -1:] * self.rules.army).astype(np.int64)
        defences = np.diff(marks, prepend=0)
        costs = self.diagram.costs(prices_against(defences, self.rules.leads_needed))
        if costs.max() > self.lower:
            self.lower, self.defence = int(costs.max()), defences[costs.argmax()]

    def cheap_attacks(self, prices: Prices, below: float = np.inf) -> Attacks:
        """The cheapest attack on one defence, and the cheapest that avoids each castle in turn."""
        castles = np.arange(self.rules.castle_count)
        variants = prices.repeat(len(castles) + 1, axis=2)
        variants[castles, TIE:, castles] += prices.sum() + 1
        found = self.diagram.stances(variants)
        return merged(found[prices[castles, found, 0].sum(axis=1) < below])


def merged(*attacks: Attacks) -> Attacks:
    return np.unique(np.concatenate(attacks).astype(np.int8), axis=0)
