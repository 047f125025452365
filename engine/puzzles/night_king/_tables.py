"""The chance that the living win, in floating point, for many armies at once."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray

from engine.puzzles.night_king.battle import Duel


def closed_form_table(living: ArrayLike, dead: ArrayLike) -> NDArray[np.float64]:
    """Swenson's formula. The dead win on the middle ``dead`` head counts of 2 × living + dead − 1
    flips, which leaves the living two equal binomial tails.
    """
    from scipy.special import betainc

    m, n = np.asarray(living, dtype=np.float64), np.asarray(dead, dtype=np.float64)
    tails = np.minimum(2 * betainc(m + n, np.maximum(m, 1), 0.5), 1)
    return np.where(m == 0, 0.0, np.where(n == 0, 1.0, tails))


def recurrence_table(most_living: int, deads: Sequence[int], duel: Duel) -> NDArray[np.float64]:
    """A row for each living army from 0 up, and a column for each of ``deads``.

    A duel lowers 2 × living + dead by one or two, so the states with one such total depend only on
    the two totals before. Three of those fronts, indexed by the living, are all that is kept.
    """
    destroys, raises, kills = map(float, duel.outcomes)
    dead = np.array(deads)
    columns, most_dead = np.arange(len(dead)), max(deads)
    table = np.zeros((most_living + 2, len(dead)))
    older, old, front = np.zeros((3, most_living + 2))
    for total in range(1, 2 * most_living + most_dead + 1):
        older, old, front = old, front, older
        # Risings add no more dead than there are living to lose, so no battle reaches the rest.
        low = max(1, total - most_living - most_dead)
        high = min(most_living, (total - 1) // 2) + 1
        front[low:high] = destroys * old[low:high] + raises * old[low - 1 : high - 1]
        if kills:
            front[low:high] += kills * older[low - 1 : high - 1]
        if total % 2 == 0 and total // 2 <= most_living:
            front[total // 2] = 1
        # Rounding up writes each cell a total early and then on time. The last row takes the rest.
        rows = np.minimum(np.maximum((total + 1 - dead) // 2, 0), most_living + 1)
        table[rows, columns] = front[rows]
    return np.minimum(table[:-1], 1)


def recurrence_error(living: int, dead: int) -> float:
    """A bound on the table's error: each front averages earlier ones, with four roundings."""
    return (2 * living + dead) * 2.0**-50
