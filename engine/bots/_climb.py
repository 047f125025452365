"""Kernels for local search: random moves, and hill climbing under plain rules.

The field is castle by opponent, in the narrowest integers that hold the army and the castles'
values. Every sum is cast back to that width, so that LLVM packs many opponents into a register.
Each plan has its own seed, so it climbs the same way on any thread.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from engine._jit import kernel, kernel_part
from engine.plans import Plans

Seeds = NDArray[np.uint64]
Lanes = NDArray[Any]

MOST_OPPONENTS = 16_000
"""This fits the narrowest counter."""

_FIELD_BITS = 16
_FIELD = 2**_FIELD_BITS - 1


@kernel_part
def _random_bits(seeds: Seeds, row: int) -> int:
    """63 bits from SplitMix64."""
    seeds[row] += np.uint64(0x9E3779B97F4A7C15)
    bits = seeds[row]
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return np.int64((bits ^ (bits >> np.uint64(31))) >> np.uint64(1))  # type: ignore[return-value]


@kernel_part
def _draw_move(plans: Plans, row: int, seeds: Seeds) -> tuple[int, int, int]:
    """A source, a target and an amount. Every order of magnitude of amount is equally likely."""
    places = plans.shape[1]
    bits = _random_bits(seeds, row)
    giver = (bits & _FIELD) * places >> _FIELD_BITS
    while plans[row, giver] == 0:
        giver = (giver + 1) % places
    taker = (giver + 1 + ((bits >> 16 & _FIELD) * (places - 1) >> _FIELD_BITS)) % places
    held = plans[row, giver]
    # The power overshoots at times, which makes giving up a castle outright a common move.
    amount = int((1.5 * held + 1) ** ((bits >> 32) / 2.0**31))
    return giver, taker, min(amount, held)


@kernel
def shift(plans: Plans, seeds: Seeds) -> None:
    """Make one random move in each plan."""
    for row in range(len(plans)):
        giver, taker, amount = _draw_move(plans, row, seeds)
        plans[row, giver] -= amount
        plans[row, taker] += amount


@kernel
def climb(
    plans: Plans,
    seeds: Seeds,
    tries: int,
    field: Lanes,
    values: Lanes,
    leads: Lanes,
    win: int,
    tie: int,
    margins: Lanes,
    scores: NDArray[np.int64],
) -> None:
    """Try random moves on each plan, keeping those that are no worse, and give its final score.

    A win scores ``win`` and a tie ``tie``. ``margins`` is scratch space for two rows of the field.
    """
    lane = field.dtype.type
    opponents = field.shape[1]
    for row in range(len(plans)):
        now, then = margins[0], margins[1]
        for j in range(opponents):
            now[j] = 0
        for castle in range(len(field)):
            theirs, value = field[castle], values[castle]
            wins_to = lane(plans[row, castle] - leads[castle])
            loses_from = lane(plans[row, castle] + leads[castle])
            for j in range(opponents):
                now[j] += value * (theirs[j] <= wins_to) - value * (theirs[j] >= loses_from)
        won = held = lane(0)
        for j in range(opponents):
            won, held = lane(won + (now[j] > 0)), lane(held + (now[j] >= 0))
        best = (win - tie) * won + tie * held

        for _ in range(tries):
            giver, taker, amount = _draw_move(plans, row, seeds)
            at_giver, giver_value = field[giver], values[giver]
            at_taker, taker_value = field[taker], values[taker]
            # An opponent changes sides at a castle when its count lies in one of two windows.
            lost_win = lane(plans[row, giver] - amount - leads[giver])
            lost_tie = lane(plans[row, giver] - amount + leads[giver] - 1)
            new_win = lane(plans[row, taker] - leads[taker])
            new_tie = lane(plans[row, taker] + leads[taker] - 1)
            lost_win_end, lost_tie_end = lane(lost_win + amount), lane(lost_tie + amount)
            new_win_end, new_tie_end = lane(new_win + amount), lane(new_tie + amount)
            won = held = lane(0)
            for j in range(opponents):
                g, t = at_giver[j], at_taker[j]
                margin = lane(
                    now[j]
                    - giver_value * ((g > lost_win) & (g <= lost_win_end))
                    - giver_value * ((g > lost_tie) & (g <= lost_tie_end))
                    + taker_value * ((t > new_win) & (t <= new_win_end))
                    + taker_value * ((t > new_tie) & (t <= new_tie_end))
                )
                then[j] = margin
                won, held = lane(won + (margin > 0)), lane(held + (margin >= 0))
            score = (win - tie) * won + tie * held
            if score >= best:
                best = score
                now, then = then, now
                plans[row, giver] -= amount
                plans[row, taker] += amount
        scores[row] = best
