"""Kernels for winning the battle under plain rules, against fields of any size.

A field is castle by opponent, in the narrowest integers that hold the army and the castles' total
value: one byte in the standard game. Every sum is cast back to that width, so that LLVM packs as
many opponents as it can into a register. Scores here are wins less losses.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from engine._jit import kernel, kernel_part
from engine.plans import Plans

Lanes = NDArray[Any]
Ints = NDArray[np.int64]

# One counter would overflow a byte, so results go to a row of counters, which is summed in time.
_COUNTERS = 2048
_STRETCH = 127 * _COUNTERS


@kernel_part
def _set_margins(plan: Ints, field: Lanes, values: Lanes, leads: Ints, margins: Lanes) -> None:
    lane = field.dtype.type
    top = np.iinfo(field.dtype).max
    for j in range(len(margins)):
        margins[j] = 0
    for castle in range(len(field)):
        theirs, value = field[castle], values[castle]
        beats = lane(plan[castle] - leads[castle])
        holds = lane(min(top, plan[castle] + leads[castle] - 1))
        for j in range(len(margins)):
            margins[j] += value * (theirs[j] <= beats) - value * (theirs[j] > holds)


@kernel_part
def _move(
    field: Lanes,
    values: Lanes,
    leads: Ints,
    move: tuple[int, int, int, int, int, int],
    now: Lanes,
    then: Lanes,
    counters: Lanes,
) -> int:
    """The score, and in ``then`` the margins, after two castles change: (castle, from, to) each."""
    lane = field.dtype.type
    top = np.iinfo(field.dtype).max
    a, a_from, a_to, b, b_from, b_to = move
    a_value, b_value = values[a], values[b]
    a_beat, a_held = lane(a_from - leads[a]), lane(min(top, a_from + leads[a] - 1))
    a_beats, a_holds = lane(a_to - leads[a]), lane(min(top, a_to + leads[a] - 1))
    b_beat, b_held = lane(b_from - leads[b]), lane(min(top, b_from + leads[b] - 1))
    b_beats, b_holds = lane(b_to - leads[b]), lane(min(top, b_to + leads[b] - 1))
    score = 0
    for start in range(0, len(now), _COUNTERS):
        end = min(len(now), start + _COUNTERS)
        at_a, at_b = field[a, start:end], field[b, start:end]
        before, after = now[start:end], then[start:end]
        for j in range(end - start):
            p, q, margin = at_a[j], at_b[j], before[j]
            margin = lane(margin + a_value) if p <= a_beats else margin
            margin = lane(margin + a_value) if p <= a_holds else margin
            margin = lane(margin - a_value) if p <= a_beat else margin
            margin = lane(margin - a_value) if p <= a_held else margin
            margin = lane(margin + b_value) if q <= b_beats else margin
            margin = lane(margin + b_value) if q <= b_holds else margin
            margin = lane(margin - b_value) if q <= b_beat else margin
            margin = lane(margin - b_value) if q <= b_held else margin
            after[j] = margin
            counters[j] += lane(lane(margin > 0) - lane(margin < 0))
        if end == len(now) or end % _STRETCH == 0:
            total = np.int32(0)
            for j in range(min(end, _COUNTERS)):
                total = np.int32(total + counters[j])
                counters[j] = 0
            score += int(total)
    return score


@kernel
def add_results(plans: Plans, field: Lanes, values: Lanes, leads: Ints, totals: Lanes) -> None:
    """Add to each opponent's total its wins less its losses against the plans."""
    margins = np.empty(field.shape[1], field.dtype)
    for row in range(len(plans)):
        _set_margins(plans[row], field, values, leads, margins)
        for j in range(len(margins)):
            totals[j] += (margins[j] < 0) - (margins[j] > 0)


@kernel
def climb(
    plans: Plans,
    draws: NDArray[np.float64],
    heat: float,
    field: Lanes,
    values: Lanes,
    leads: Ints,
    scores: Ints,
) -> None:
    """Anneal each plan, and leave the best that it met, with its score.

    ``draws`` has four random shares for each plan and move. A move may lose about ``heat`` at the
    start, and nothing by the end.
    """
    castles, opponents = field.shape
    margins, counters = np.empty((2, opponents), field.dtype), np.zeros(_COUNTERS, field.dtype)
    tries = draws.shape[1]
    for row in range(len(plans)):
        plan, now, then = plans[row].copy(), margins[0], margins[1]
        _set_margins(plan, field, values, leads, now)
        zero = 0 * tries  # A plain 0 would make numba compile a second copy of the move.
        stay = (zero, zero, zero, zero, zero, zero)
        score = scores[row] = _move(field, values, leads, stay, now, then, counters)
        for turn in range(tries):
            a = int(draws[row, turn, 0] * castles)
            while plan[a] == 0:
                a = (a + 1) % castles
            b = (a + 1 + int(draws[row, turn, 1] * (castles - 1))) % castles
            # Small moves are the likeliest, and the overshoot makes giving up a castle common.
            amount = min(plan[a], int((1.5 * plan[a] + 1) ** (draws[row, turn, 2] ** 1.5)))
            move = (a, plan[a], plan[a] - amount, b, plan[b], plan[b] + amount)
            moved = _move(field, values, leads, move, now, then, counters)
            if moved >= score + heat * (1 - turn / tries) * np.log1p(-draws[row, turn, 3]):
                score, now, then = moved, then, now
                plan[a] -= amount
                plan[b] += amount
                if score >= scores[row]:
                    scores[row] = score
                    for castle in range(castles):
                        plans[row, castle] = plan[castle]
