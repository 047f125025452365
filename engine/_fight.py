"""Blocks of battles under any rules, in plain numpy.

Every array here has castles on its first axis and battles on the other two. The two sides
broadcast against each other, so shapes (castles, a, 1) and (castles, 1, b) give a × b battles.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from engine._view import View, narrowest_integer
from engine.plans import Plans
from engine.rules import Rules

Integers = NDArray[np.signedinteger[Any]]

# Large enough to hide the interpreter's overhead, and small enough to stay in the cache.
_CELLS_PER_BLOCK = 640_000


def battles_per_block(rules: Rules) -> int:
    return _CELLS_PER_BLOCK // rules.castle_count


def by_castle(plans: Plans, rules: Rules) -> Integers:
    """Plans with one row per castle, in the narrowest integers that hold any lead."""
    return np.ascontiguousarray(plans.T, dtype=narrowest_integer(rules.army))


def play(ours: Integers, theirs: Integers, rules: Rules) -> tuple[Integers, Integers]:
    """Both sides' points for every pair of columns, with ours down and theirs across."""
    view = fight(ours[:, :, None], theirs[:, None, :], rules)
    return total_points(view, rules), total_points(view.opposite(), rules)


def fight(mine: Integers, theirs: Integers, rules: Rules) -> View:
    """Decide every castle."""
    lead = mine - theirs
    needed = np.array(rules.leads_needed, lead.dtype)[:, None, None]
    won, lost = lead >= needed, lead <= -needed
    tied = ~(won | lost)
    return View(mine, theirs, won, lost, tied)


def castle_points(view: View, rules: Rules) -> Integers:
    """What each castle gives, in the rules' point units, when there is no formula."""
    dtype = narrowest_integer(rules.most_points * rules.point_scale)
    shares = view.won.view(np.int8)
    if rules.castle_tie == "split":
        shares = shares + shares + view.tied.view(np.int8)
    points: Integers = shares * np.array(rules.castles, dtype)[:, None, None]
    return points


def total_points(view: View, rules: Rules) -> Integers:
    """The viewer's points in each battle, in the rules' point units."""
    points = castle_points(view, rules)
    total: Integers = points.sum(axis=0, dtype=points.dtype)
    return total
