"""The review of one entry: its spare soldiers, its near misses and its best move.

Castles are judged by the lead alone, ignoring any streak, race or formula.
"""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike

from engine._arrays import Integers
from engine._fight import by_castle, chances
from engine.analysis.moves import Move, Scope, best_move, exact_move
from engine.analysis.profiles import Spread, noticeable_steps, sorted_garrisons, spread_of
from engine.battle import battle_field
from engine.control import Control
from engine.plans import Plans, checked_sides, to_allocation
from engine.ranking import join_field, opponent_rows
from engine.rules import Rules
from engine.scoring import Tally

SPARE_PERCENT = 2
"""Soldiers are spare if leaving would change the castle's result in at most this many in 100."""

SHORT_PERCENT = 5
"""A plan is just short if each ``noticeable_steps`` more would win this many more in 100."""

_MAX_UNITS_SHORT = 3


@dataclass(frozen=True)
class CastleReview:
    """Amounts are in soldiers and the rest are counts of opponents.

    Without the ``spare`` soldiers, ``spare_changes`` results at the castle would be worse. With
    ``short_by`` more, it would be taken from ``would_take`` more opponents. ``surplus`` is
    how many more soldiers it had than it needed, on average, when it took the castle.
    """

    label: str
    value: int
    soldiers: float
    won: int
    tied: int
    lost: int
    surplus: float
    spare: float
    spare_changes: int
    short_by: float
    would_take: int


def review_castles(plan: Plans, garrisons: Integers, rules: Rules) -> list[CastleReview]:
    """``garrisons`` are those of at least one opponent, from ``sorted_garrisons``."""
    return [
        _review(castle, int(plan[castle]), theirs.astype(np.int64), rules)
        for castle, theirs in enumerate(garrisons)
    ]


def _review(castle: int, mine: int, theirs: Plans, rules: Rules) -> CastleReview:
    needed, count = rules.leads_needed[castle], len(theirs)
    won, unbeaten = map(int, np.searchsorted(theirs, [mine - needed + 1, mine + needed]))

    surplus = mine - needed - float(theirs[:won].mean()) if won else 0

    # How many steps may leave before each of the closest results changes.
    allowed = count * SPARE_PERCENT // 100
    in_wins = mine - needed - theirs[:won][-allowed - 1 :]
    in_ties = mine + needed - 1 - theirs[won:unbeaten][-allowed - 1 :]
    slack = np.sort(np.concatenate([in_wins, in_ties]))
    spare = min(mine, int(slack[allowed])) if len(slack) > allowed else mine

    unit = noticeable_steps(rules)
    furthest = min(_MAX_UNITS_SHORT * unit, rules.army - mine)
    extras = theirs[won : np.searchsorted(theirs, mine + furthest - needed + 1)] + needed - mine
    rates = np.arange(1, len(extras) + 1) * unit / np.maximum(extras, unit)
    short_by = would_take = 0
    if len(rates) and 100 * rates.max() >= SHORT_PERCENT * count:
        short_by, would_take = int(extras[rates.argmax()]), int(rates.argmax()) + 1

    soldiers, spared, lacking = to_allocation([mine, spare, short_by], rules)
    return CastleReview(
        label=rules.castle_label(castle),
        value=rules.castles[castle],
        soldiers=soldiers,
        won=won,
        tied=unbeaten - won,
        lost=count - unbeaten,
        surplus=surplus / rules.steps_per_soldier,
        spare=spared,
        spare_changes=int((slack < spare).sum()),
        short_by=lacking,
        would_take=would_take,
    )


@dataclass(frozen=True)
class Shift:
    """A move as people say it: between castles' indices, or None for the reserve."""

    source: int | None
    target: int | None
    soldiers: float


@dataclass(frozen=True)
class Improvement(Shift):
    """A move and what it would have brought. Under elimination, ``rank`` is the opening one."""

    allocation: list[float]
    wins: int
    ties: int
    losses: int
    mean_points: float
    rank: int


@dataclass(frozen=True)
class Review:
    """``spread`` is that of the entry's opponents.

    A lottery has no castles won, spare or just short. It has the mean of each one's ``chances``.
    """

    spread: Spread
    castles: list[CastleReview]
    move: Improvement | None
    scope: Scope
    chances: list[float] = field(default_factory=list)


def review_entry(
    row: int, plans: Plans, tally: Tally, rules: Rules, *, sides: ArrayLike | None = None
) -> Review:
    """Review a row that has at least one opponent. ``tally`` is the field's round robin."""
    rest = _Rest(row, plans, tally, rules, sides)
    plan, view, troops = plans[row], rest.view, by_castle(rest.opponents, rules)
    garrisons = sorted_garrisons(troops)
    move, scope = best_move(plan, rest.opponents, view)
    return Review(
        spread=spread_of(garrisons, view.opposite, reach=int(plan.max())),
        castles=[] if rules.is_lottery else review_castles(plan, garrisons, view),
        move=rest.improvement(move),
        scope=scope,
        chances=chances(plan[:, None], troops).mean(axis=1).tolist() if rules.is_lottery else [],
    )


def best_shift(plan: Plans, opponents: Plans, rules: Rules) -> tuple[Shift | None, Scope]:
    """The review's move alone. ``rules`` are as the plan's side sees them."""
    move, scope = best_move(plan, opponents, rules)
    if move is None:
        return None, scope
    return Shift(move.source, move.target, to_allocation([move.steps], rules)[0]), scope


def exact_improvement(
    row: int,
    plans: Plans,
    tally: Tally,
    rules: Rules,
    control: Control,
    *,
    sides: ArrayLike | None = None,
) -> Improvement | None:
    """The review's move with nothing sampled, which is too slow for a page."""
    rest = _Rest(row, plans, tally, rules, sides)
    return rest.improvement(exact_move(plans[row], rest.opponents, rest.view, control))


class _Rest:
    """A field without one of its rows. ``view`` is the game as that row's side sees it."""

    def __init__(
        self, row: int, plans: Plans, tally: Tally, rules: Rules, sides: ArrayLike | None
    ) -> None:
        sides, others = checked_sides(sides, len(plans), rules), np.arange(len(plans)) != row
        self._plan, self._side, self._rules = plans[row], int(sides[row]), rules
        self._plans, self._tally, self._sides = plans[others], tally.take(others), sides[others]
        self._met = opponent_rows(self._sides, self._side, rules)
        self.view, self.opponents = rules.for_side(self._side), self._plans[self._met]

    def improvement(self, move: Move | None) -> Improvement | None:
        if move is None:
            return None
        totals = self._tally.to_array()
        totals[:, self._met] -= battle_field(self._plan, self.opponents, self.view).their_records
        without = Tally.from_array(totals, self._tally.point_scale)
        _, rank = join_field(move.plan, self._plans, without, self._rules, self._sides, self._side)
        return Improvement(
            source=move.source,
            target=move.target,
            soldiers=to_allocation([move.steps], self.view)[0],
            allocation=to_allocation(move.plan, self.view),
            wins=int(move.tally.wins[0]),
            ties=int(move.tally.ties[0]),
            losses=int(move.tally.losses[0]),
            mean_points=float(move.tally.mean_points[0]),
            rank=rank,
        )
