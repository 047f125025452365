"""How many soldiers a field sent to each castle."""

import math
from dataclasses import dataclass

import numpy as np

from engine._fight import Integers
from engine.rules import Rules

_MOST_BINS = 64
_SHARE_BEFORE_LAST_BIN = 0.99


@dataclass(frozen=True)
class Spread:
    """In soldiers. ``counts[castle][i]`` entries sent from ``i`` up to ``i + 1`` bin widths.

    The last bin also holds everything above it.
    """

    bin_width: float
    counts: list[list[int]]
    means: list[float]
    medians: list[float]
    empty: list[int]


def sorted_garrisons(troops: Integers) -> Integers:
    """Each castle's garrisons, smallest first."""
    return np.sort(troops, axis=1, kind="stable" if troops.itemsize <= 2 else None)


def spread_of(garrisons: Integers, rules: Rules, reach: int = 0) -> Spread:
    """The spread of one or more plans, from ``sorted_garrisons``. Bins go up to ``reach`` steps."""
    count, per_soldier = garrisons.shape[1], rules.steps_per_soldier
    top = max(reach, int(garrisons[:, int(count * _SHARE_BEFORE_LAST_BIN)].max()))
    grain = per_soldier if top >= 10 * per_soldier else 1
    width = grain * math.ceil((top + 1) / (_MOST_BINS * grain))
    edges = np.arange(0, top + 1, width).astype(garrisons.dtype)
    starts = np.array([np.searchsorted(castle, edges) for castle in garrisons])
    middle = garrisons[:, [(count - 1) // 2, count // 2]]
    return Spread(
        bin_width=width / per_soldier,
        counts=np.diff(starts, append=count).tolist(),
        means=(garrisons.mean(axis=1) / per_soldier).tolist(),
        medians=(middle.mean(axis=1) / per_soldier).tolist(),
        empty=[count - int(np.count_nonzero(castle)) for castle in garrisons],
    )
