"""The general scorer: any rules, one block of battles at a time."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from engine._fight import Integers, battles_per_block, by_castle, fight, play, total_points
from engine.control import Control
from engine.plans import Plans
from engine.rules import Rules

Counts = NDArray[np.int64]
_Block = tuple[slice, slice]

# numpy is fastest along the last axis, so blocks are wide.
_WIDEST_BLOCK = 2048


def play_each_other(
    plans: Plans, weights: Counts, leading: int, rules: Rules, control: Control
) -> Counts:
    """Rows of wins, losses and points from the battles that the first ``leading`` plans fight."""
    troops = by_castle(plans, rules)
    count = len(plans)
    height, width = _block_shape(count, rules)

    def blocks() -> Iterator[_Block]:
        for top in range(0, leading, height):
            rows = slice(top, min(top + height, leading))
            yield rows, rows
            yield from ((rows, slice(at, at + width)) for at in range(rows.stop, count, width))

    def work(block: _Block) -> tuple[Counts, Counts]:
        rows, columns = block
        ours, theirs = play(troops[:, rows], troops[:, columns], rules)
        return _records(ours, theirs, weights[columns]), _records(theirs.T, ours.T, weights[rows])

    totals = np.zeros((3, count), np.int64)
    played = 0
    for (rows, columns), (of_rows, of_columns) in control.run(work, blocks()):
        battles = of_rows.shape[1] * of_columns.shape[1]
        totals[:, rows] += of_rows
        played += battles
        if rows != columns:
            totals[:, columns] += of_columns
            played += battles
        control.report(played / (count**2 - (count - leading) ** 2))
    return totals


def play_against(
    challengers: Plans, field: Plans, weights: Counts, rules: Rules, control: Control
) -> Counts:
    """Rows of the challengers' wins, losses and points against the weighted field."""
    our_troops, their_troops = by_castle(challengers, rules), by_castle(field, rules)
    height, width = _block_shape(len(field), rules)
    if len(challengers) < height:
        width = battles_per_block(rules) // len(challengers)
    tops, lefts = range(0, len(challengers), height), range(0, len(field), width)

    def work(block: _Block) -> Counts:
        rows, columns = block
        return _records(
            *play(our_troops[:, rows], their_troops[:, columns], rules), weights[columns]
        )

    blocks = ((slice(t, t + height), slice(at, at + width)) for t in tops for at in lefts)
    totals = np.zeros((3, len(challengers)), np.int64)
    for done, ((rows, _), records) in enumerate(control.run(work, blocks), start=1):
        totals[:, rows] += records
        control.report(done / (len(tops) * len(lefts)))
    return totals


def points_against_self(plans: Plans, rules: Rules) -> Counts:
    if rules.formula is None:  # Every castle is tied, whatever the plan.
        troops = by_castle(plans[:1], rules)
        return np.full(len(plans), play(troops, troops, rules)[0].item(), np.int64)
    troops = by_castle(plans, rules)[:, None, :]
    width = battles_per_block(rules)
    blocks = (troops[:, :, at : at + width] for at in range(0, len(plans), width))
    points = [total_points(fight(block, block, rules), rules)[0] for block in blocks]
    return np.concatenate(points, dtype=np.int64)


def _block_shape(columns: int, rules: Rules) -> tuple[int, int]:
    width = min(columns, _WIDEST_BLOCK)
    return max(1, battles_per_block(rules) // width), width


def _records(ours: Integers, theirs: Integers, weights: Counts) -> Counts:
    results = (ours > theirs, ours < theirs, ours)
    return np.array([np.einsum("ij,j->i", result, weights) for result in results])
