"""What happened in a round, as figures. The same field always gives the same story."""

import math
from dataclasses import dataclass

import numpy as np

from engine._fight import by_castle, play
from engine.analysis.effort import Rows
from engine.analysis.families import Family, find_families
from engine.analysis.returns import Returns, soldier_returns
from engine.analysis.spread import Spread, sorted_garrisons, spread_of
from engine.control import Control, Progress
from engine.plans import Plans, merge_identical, to_allocation
from engine.rules import Rules

LEADERS = 20
"""A cycle is looked for among this many of the best distinct plans."""

_MOST_POPULAR = 6
_MOST_WINNERS = 100


@dataclass(frozen=True)
class Winners:
    """The average plans of the best entries and of all the others."""

    count: int
    means: list[float]
    crowd_means: list[float]


@dataclass(frozen=True)
class PopularPlan:
    allocation: list[float]
    count: int
    best_rank: int
    best_row: int


@dataclass(frozen=True)
class Victory:
    winner_row: int
    loser_row: int
    winner_points: float
    loser_points: float


@dataclass(frozen=True)
class Story:
    """A part is None or empty where the field is too small or too alike to have it."""

    entries: int
    distinct_plans: int
    spread: Spread | None
    winners: Winners | None
    returns: Returns | None
    popular: list[PopularPlan]
    families: list[Family]
    families_sampled: bool
    cycle: list[Victory]


def tell_story(plans: Plans, ranks: Rows, rules: Rules, progress: Progress | None = None) -> Story:
    if not len(plans):
        return Story(0, 0, None, None, None, [], [], False, [])
    control, troops = Control(1, progress), by_castle(plans, rules)
    returns = soldier_returns(troops, rules, control.part(0, 0.5)) if len(plans) > 1 else None
    families, sampled = find_families(plans, ranks, rules)
    control.report(0.8)

    _, places = merge_identical(plans)
    order = np.argsort(ranks, kind="stable")
    _, lines, counts = np.unique(places[order], return_index=True, return_counts=True)
    best_rows = order[lines]
    popular = [
        PopularPlan(to_allocation(plans[row], rules), int(count), int(ranks[row]), int(row))
        for place in np.lexsort([lines, -counts])[:_MOST_POPULAR]
        for row, count in [(best_rows[place], counts[place])]
        if count > 1
    ]
    return Story(
        entries=len(plans),
        distinct_plans=len(counts),
        spread=spread_of(sorted_garrisons(troops), rules),
        winners=_winners(plans, ranks, rules),
        returns=returns,
        popular=popular,
        families=families,
        families_sampled=sampled,
        cycle=_cycle(plans, order[np.sort(lines)[:LEADERS]], rules),
    )


def _winners(plans: Plans, ranks: Rows, rules: Rules) -> Winners | None:
    best = ranks <= min(math.ceil(len(plans) / 20), _MOST_WINNERS)
    count = int(best.sum())
    if count == len(plans):
        return None
    theirs, per_soldier = plans[best].sum(axis=0), rules.steps_per_soldier
    crowd = (plans.sum(axis=0) - theirs) / (len(plans) - count)
    return Winners(count, (theirs / count / per_soldier).tolist(), (crowd / per_soldier).tolist())


def _cycle(plans: Plans, leaders: Rows, rules: Rules) -> list[Victory]:
    """Three leaders that each beat the next, chosen so that the lowest ranks highest."""
    troops = by_castle(plans[leaders], rules)
    ours, theirs = play(troops, troops, rules)
    beats = ours > theirs
    trios = np.argwhere(beats[:, :, None] & beats[None, :, :] & beats.T[:, None, :]).tolist()
    if not trios:
        return []
    trio = min(trios, key=lambda trio: (max(trio), sum(trio), trio))
    scale = rules.point_scale
    return [
        Victory(
            int(leaders[a]), int(leaders[b]), int(ours[a, b]) / scale, int(theirs[a, b]) / scale
        )
        for a, b in zip(trio, [*trio[1:], trio[0]], strict=True)
    ]
