"""Where one plan had soldiers to spare, and where it fell just short.

Castles are judged by the lead alone, ignoring any streak, race or formula.
"""

from dataclasses import dataclass

import numpy as np

from engine._fight import Integers
from engine.analysis.effort import handful
from engine.plans import Plans, to_allocation
from engine.rules import Rules

SPARE_PERCENT = 2
"""Soldiers are spare if leaving would change the castle's result in at most this many in 100."""

SHORT_PERCENT = 5
"""A plan is just short if each extra handful would take the castle in this many more in 100."""

_MOST_HANDFULS_SHORT = 3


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

    unit = handful(rules)
    furthest = min(_MOST_HANDFULS_SHORT * unit, rules.army - mine)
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
