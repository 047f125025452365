"""The review of one entry of a scored field."""

from dataclasses import dataclass

import numpy as np

from engine._fight import by_castle
from engine.analysis.castles import CastleReview, review_castles
from engine.analysis.moves import Move, Scope, best_move, exact_move
from engine.analysis.spread import Spread, sorted_garrisons, spread_of
from engine.battle import battle_field
from engine.control import Control
from engine.plans import Plans, to_allocation
from engine.ranking import place_on_joining
from engine.rules import Rules
from engine.scoring import Tally


@dataclass(frozen=True)
class Improvement:
    """A move and what it would have brought. Under elimination, ``rank`` is the opening one."""

    source: int | None
    target: int | None
    soldiers: float
    allocation: list[float]
    wins: int
    ties: int
    losses: int
    mean_points: float
    rank: int


@dataclass(frozen=True)
class Review:
    """``spread`` is that of the entry's opponents."""

    spread: Spread
    castles: list[CastleReview]
    move: Improvement | None
    scope: Scope


def review_entry(row: int, plans: Plans, tally: Tally, rules: Rules) -> Review:
    """Review one row of a field of two or more. ``tally`` is the field's round robin."""
    plan, opponents = plans[row], np.delete(plans, row, axis=0)
    garrisons = sorted_garrisons(by_castle(opponents, rules))
    move, scope = best_move(plan, opponents, rules)
    return Review(
        spread=spread_of(garrisons, rules, reach=int(plan.max())),
        castles=review_castles(plan, garrisons, rules),
        move=_improvement(move, row, plan, opponents, tally, rules) if move else None,
        scope=scope,
    )


def exact_improvement(
    row: int, plans: Plans, tally: Tally, rules: Rules, control: Control
) -> Improvement | None:
    """The review's move with nothing sampled, which is too slow for a page."""
    plan, opponents = plans[row], np.delete(plans, row, axis=0)
    move = exact_move(plan, opponents, rules, control)
    return _improvement(move, row, plan, opponents, tally, rules) if move else None


def _improvement(
    move: Move, row: int, plan: Plans, opponents: Plans, tally: Tally, rules: Rules
) -> Improvement:
    battles = battle_field(plan, opponents, rules)
    outcomes = battles.outcomes
    among_themselves = Tally(
        np.delete(tally.wins, row) - (outcomes < 0),
        np.delete(tally.ties, row) - (outcomes == 0),
        np.delete(tally.losses, row) - (outcomes > 0),
        np.delete(tally.points, row) - battles.their_points,
        tally.point_scale,
    )
    return Improvement(
        source=move.source,
        target=move.target,
        soldiers=to_allocation([move.steps], rules)[0],
        allocation=to_allocation(move.plan, rules),
        wins=int(move.tally.wins[0]),
        ties=int(move.tally.ties[0]),
        losses=int(move.tally.losses[0]),
        mean_points=float(move.tally.mean_points[0]),
        rank=place_on_joining(move.plan, opponents, among_themselves, rules),
    )
