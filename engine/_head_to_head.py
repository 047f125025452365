"""The battles among entries that are level, in memory that is linear in the entries."""

import numpy as np
from numpy.typing import NDArray

from engine._fight import battles_per_block, by_castle, fight, total_points
from engine.control import Control
from engine.plans import Plans, merge_identical
from engine.rules import Rules
from engine.scoring import round_robin

_Numbers = NDArray[np.int64]

# Up to this many distinct plans, numpy has finished before a kernel could be loaded.
_LARGEST_SMALL_GROUP = 2_000


def match_points_within(groups: _Numbers, plans: Plans, rules: Rules, control: Control) -> _Numbers:
    """Each entry's match points, in ``rules.result_weights``, against the rest of its group.

    ``groups`` labels the entries with small numbers. Identical plans have the same label.
    """
    win, tie = rules.result_weights
    firsts, places = merge_identical(plans)
    labels, copies = groups[firsts], np.bincount(places)
    sizes = np.bincount(labels)
    small = np.flatnonzero(sizes[labels] <= _LARGEST_SMALL_GROUP)
    small = small[np.argsort(labels[small], kind="stable")]
    earned = tie * (copies - 1)
    earned[small] += _play_runs(labels[small], plans[firsts[small]], copies[small], rules, control)
    points: _Numbers = earned[places]
    for label in np.flatnonzero(sizes > _LARGEST_SMALL_GROUP):
        rows = np.flatnonzero(groups == label)
        watch = control.part(1, 1).report
        tally = round_robin(plans[rows], rules, threads=control.threads, progress=watch)
        points[rows] = win * tally.wins + tie * tally.ties
    return points


def _play_runs(
    labels: _Numbers, plans: Plans, copies: _Numbers, rules: Rules, control: Control
) -> _Numbers:
    """Play all runs of equal labels at once: first neighbours, then those two apart, and so on."""
    win, tie = rules.result_weights
    worth = np.array([0, tie, win])
    troops, width = by_castle(plans, rules)[:, None], battles_per_block(rules)
    run_ends = np.searchsorted(labels, labels, "right")
    points = np.zeros(len(labels), np.int64)
    rows, gap = np.arange(len(labels)), 1
    while len(rows := rows[rows + gap < run_ends[rows]]):
        control.report(1.0)
        for start in range(0, len(rows), width):
            us = rows[start : start + width]
            view = fight(troops.take(us, axis=2), troops.take(us + gap, axis=2), rules)
            ours, theirs = total_points(view, rules)[0], total_points(view.opposite(), rules)[0]
            results = np.add(ours > theirs, ours >= theirs, dtype=np.int8)
            points[us] += worth[results] * copies[us + gap]
            points[us + gap] += worth[2 - results] * copies[us]
        gap += 1
    return points
