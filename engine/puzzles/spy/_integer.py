"""Branch and bound over whole defences. A box is pruned only on an exact bound.

HiGHS has an integer solver of its own, but with capture margins and large armies it can report
that no better defence exists when one does.
"""

import heapq
from fractions import Fraction
from itertools import count, pairwise

import numpy as np

from engine.puzzles.spy._diagram import TIE
from engine.puzzles.spy._relaxation import Box, Corner, Pairs, Relaxed, relax, whole_weights
from engine.puzzles.spy._search import Clock, Search
from engine.rules import Rules

_ATTACKS_KEPT_PER_CASTLE = 5
_NEARLY_WHOLE = 1e-4


def improve(search: Search, upper: int, clock: Clock) -> int:
    """Raise the search's lower bound as far as time allows, and return the upper bound."""
    rules = search.rules
    pairs = _ordered_pairs(rules)
    nobody = np.zeros(rules.castle_count, dtype=np.int64)
    # The highest bound goes first, and among equals the newest, which searches depth first.
    age = count(0, -1)
    boxes = [(-upper, next(age), nobody, nobody + rules.army, search.attacks)]
    while boxes and -boxes[0][0] > search.lower and clock.running():
        negated, _, low, high, attacks = heapq.heappop(boxes)
        bound = -negated
        if not _tighten(low, high, pairs, rules.army):
            continue
        if (low == high).all():
            search.offer(low)
            continue
        box = Box(low, high, rules)
        relaxed = relax(search, box, attacks, clock, pairs, goal=search.lower + 1)
        if relaxed and relaxed.weights.any():
            search.offer(relaxed.defence)
            bound = min(bound, _exact_bound(box, relaxed, pairs))
            tightest = relaxed.slack.argsort()[: _ATTACKS_KEPT_PER_CASTLE * len(low)]
            attacks = relaxed.attacks[tightest]
        if bound > search.lower:
            castle, last = _cut(box, relaxed)
            below, above = high.copy(), low.copy()
            below[castle], above[castle] = last, last + 1
            heapq.heappush(boxes, (-bound, next(age), low, below, attacks))
            heapq.heappush(boxes, (-bound, next(age), above, high, attacks))
    return max(search.lower, -boxes[0][0]) if boxes else search.lower


def _ordered_pairs(rules: Rules) -> Pairs:
    """Pairs of castles of which the second may be assumed to hold at least as many soldiers.

    Between castles with the same capture margin, moving the larger garrison to the more valuable
    one never makes an attack cheaper.
    """
    leads = rules.leads_needed
    order = sorted(range(rules.castle_count), key=lambda c: (leads[c], rules.castles[c]))
    return [(a, b) for a, b in pairwise(order) if leads[a] == leads[b]]


def _tighten(low: Corner, high: Corner, pairs: Pairs, army: int) -> bool:
    """Move the corners in to fit the order and the army. False if no defence is left."""
    for lesser, greater in pairs:
        low[greater] = max(low[greater], low[lesser])
    for lesser, greater in reversed(pairs):
        high[lesser] = min(high[lesser], high[greater])
    if (low > high).any() or not low.sum() <= army <= high.sum():
        return False
    high[:] = np.minimum(high, low + army - low.sum())
    low[:] = np.maximum(low, high + army - high.sum())
    return True


def _exact_bound(box: Box, relaxed: Relaxed, pairs: Pairs) -> int:
    """The most that a defence in the box can make a weighted average of attacks cost.

    Any weights give a true bound, so rounding in the solver can only weaken it.
    """
    used = relaxed.weights > 0
    attacks = relaxed.attacks[used]
    weights = np.array(whole_weights(relaxed.weights[used]), dtype=object)
    castles = np.arange(len(box.low))
    lows, widths = box.low.tolist(), box.width.tolist()
    total = weights @ box.costs(attacks)[0].astype(object)
    rises = weights @ box.rise[castles, attacks].astype(object)
    slopes = [Fraction(rise, width or 1) for rise, width in zip(rises, widths, strict=True)]
    # An ordered pair's difference is never negative, so adding it keeps the bound true.
    for (lesser, greater), weight in zip(pairs, whole_weights(relaxed.pair_weights), strict=True):
        total += weight * (lows[greater] - lows[lesser])
        slopes[greater] += weight
        slopes[lesser] -= weight
    spare = box.spare
    for slope, width in sorted(zip(slopes, widths, strict=True), reverse=True):
        total += slope * min(width, spare)
        spare -= min(width, spare)
    return int(total // weights.sum())


def _cut(box: Box, relaxed: Relaxed | None) -> tuple[int, int]:
    """The castle to split on, and the largest garrison of the lower half."""
    if relaxed:
        added = relaxed.defence - box.low
        bend = box.width - box.rise[:, TIE]
        overpriced = box.bent * (box.slope[:, TIE] * added - np.maximum(added - bend, 0))
        overpriced *= relaxed.weights @ (relaxed.attacks == TIE)
        if overpriced.max() > _NEARLY_WHOLE:
            castle = int(overpriced.argmax())
            return castle, int(box.low[castle] + bend[castle])
        split = abs(added - np.rint(added)) * ((added > 0) & (added < box.width))
        if split.max() > _NEARLY_WHOLE:
            castle = int(split.argmax())
            return castle, int(box.low[castle] + int(added[castle]))
    castle = int(box.width.argmax())
    return castle, int(box.low[castle] + box.high[castle]) // 2
