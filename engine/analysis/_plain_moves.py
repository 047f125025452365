"""The best move under plain rules, by branch and bound on the number of soldiers moved.

More soldiers at a castle never hurt. So no move of ``low`` to ``high`` steps can beat the imaginary
one in which only ``low`` leave and ``high`` arrive.
"""

import numpy as np
from numpy.typing import NDArray

from engine._fight import Integers
from engine._view import narrowest_integer
from engine.ranking import ranking_weights
from engine.rules import Rules

Numbers = NDArray[np.int64]

_CELLS_PER_BLOCK = 250_000
_MOST_CELLS = 1_000_000_000
_OVERHEAD_IN_CELLS = 500


class _Evaluator:
    """Scores changes to two castles. The reserve is a last castle, worth nothing."""

    def __init__(self, held: Numbers, theirs: Integers, rules: Rules) -> None:
        self.rules, self.held = rules, held
        self.theirs = np.vstack([theirs, np.zeros_like(theirs[:1])])
        self.needed = np.array([*rules.leads_needed, 1], theirs.dtype)[:, None]
        self.values = np.array([*rules.castles, 0], narrowest_integer(sum(rules.castles)))[:, None]
        places = np.arange(len(held))
        self.margins = self._margins(places, held)
        self.total = self.margins.sum(axis=0, dtype=self.margins.dtype)
        self.points = self._points(places, held)
        by_points = rules.ranking == "mean_points"
        self.before = 0 if by_points else int(self._results(self.total[None])[0])

    def gains(self, source: Numbers, target: Numbers, leave: Numbers, arrive: Numbers) -> Numbers:
        height = max(1, _CELLS_PER_BLOCK // self.theirs.shape[1])
        left, grown = self.held[source] - leave, self.held[target] + arrive
        blocks = (slice(top, top + height) for top in range(0, len(source), height))
        scores = [self._score(source[b], left[b], target[b], grown[b]) for b in blocks]
        gains: Numbers = np.concatenate([np.zeros(0, np.int64), *scores]) - self.before
        return gains

    def _score(self, source: Numbers, left: Numbers, target: Numbers, grown: Numbers) -> Numbers:
        if self.rules.ranking == "mean_points":
            after = self._points(source, left) + self._points(target, grown)
            return after - self.points[source] - self.points[target]
        margins = self.total - self.margins[source]
        margins -= self.margins[target]
        margins += self._margins(source, left)
        margins += self._margins(target, grown)
        return self._results(margins)

    def _results(self, margins: Integers) -> Numbers:
        win, tie = ranking_weights(self.rules)
        scores = (win - tie) * _count(margins > 0)
        return scores + tie * _count(margins >= 0) if tie else scores

    def _fight(self, places: Numbers, troops: Numbers) -> list[NDArray[np.bool]]:
        lead = troops.astype(self.theirs.dtype)[:, None] - self.theirs[places]
        return [lead >= self.needed[places], lead <= -self.needed[places]]

    def _margins(self, places: Numbers, troops: Numbers) -> Integers:
        won, lost = self._fight(places, troops)
        margins: Integers = (won.view(np.int8) - lost.view(np.int8)) * self.values[places]
        return margins

    def _points(self, places: Numbers, troops: Numbers) -> Numbers:
        won, lost = self._fight(places, troops)
        shares = _count(won) + (_count(~lost) if self.rules.castle_tie == "split" else 0)
        points: Numbers = shares * self.values[places, 0]
        return points


def _count(marks: NDArray[np.bool]) -> Numbers:
    counts: Numbers = np.bitwise_count(np.packbits(marks, axis=1)).sum(axis=1, dtype=np.uint32)
    return counts.astype(np.int64)


def search(
    held: Numbers, pairs: Numbers, theirs: Integers, rules: Rules
) -> tuple[Numbers, Numbers, bool]:
    """The moves tried (source, target, steps), their gains, and whether no other can be better."""
    evaluator = _Evaluator(held, theirs, rules)
    spans = np.column_stack([pairs, np.ones(len(pairs), np.int64), held[pairs[:, 0]]])
    tried, gains = [], []
    best, fewest, cells = 0, 0, 0
    while len(spans) and cells < _MOST_CELLS:
        cells += 2 * len(spans) * (theirs.shape[1] * evaluator.total.itemsize + _OVERHEAD_IN_CELLS)
        bounds = evaluator.gains(*spans.T)
        spans = spans[(bounds > best) | ((bounds == best) & (spans[:, 2] < fewest))]
        source, target, low, high = spans.T
        middle = (low + high) // 2
        tried.append(np.column_stack([source, target, middle]))
        gains.append(evaluator.gains(source, target, middle, middle))
        if len(spans):
            top = int(gains[-1].max())
            best, fewer = max((best, -fewest), (top, -int(middle[gains[-1] == top].min())))
            fewest = -fewer
        halves = np.hstack([[source, target, low, middle - 1], [source, target, middle + 1, high]])
        spans = halves.T[halves[2] <= halves[3]]
    return np.vstack(tried), np.concatenate(gains), not len(spans)
