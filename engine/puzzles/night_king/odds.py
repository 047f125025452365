"""The chance that the living win one battle."""

from dataclasses import dataclass
from fractions import Fraction
from math import lcm

from engine.puzzles.errors import TooLarge
from engine.puzzles.night_king._tables import closed_form_table, recurrence_table
from engine.puzzles.night_king.battle import (
    FAIR,
    MAX_EXACT_ARMY,
    MAX_RECURRENCE_LIVING,
    Duel,
    check_armies,
    check_recurrence,
)

__all__ = ["Odds", "battle_odds", "closed_form", "exact_recurrence", "recurrence"]


@dataclass(frozen=True)
class Odds:
    """``probability`` is the most accurate answer. A method that does not apply gives None."""

    living: int
    dead: int
    probability: float
    fraction: Fraction | None
    recurrence: float | None
    closed_form: float | None


def battle_odds(living: int, dead: int, duel: Duel = FAIR) -> Odds:
    """The odds by every method that reaches armies of this size, short of simulating."""
    living, dead = check_armies(living, dead, duel)
    small = max(living, dead) <= MAX_EXACT_ARMY
    fraction = exact_recurrence(living, dead, duel) if small else None
    stepped = recurrence(living, dead, duel) if living <= MAX_RECURRENCE_LIVING else None
    closed = closed_form(living, dead) if duel == FAIR else None
    best = next(answer for answer in (fraction, closed, stepped) if answer is not None)
    return Odds(living, dead, float(best), fraction, stepped, closed)


def closed_form(living: int, dead: int) -> float:
    """Dan Swenson's formula, which is for the original duel."""
    return float(closed_form_table(*check_armies(living, dead)))


def recurrence(living: int, dead: int, duel: Duel = FAIR) -> float:
    """The recurrence in floating point."""
    living, dead = check_armies(living, dead, duel)
    check_recurrence(living)
    return float(recurrence_table(living, [dead], duel)[living, 0])


def exact_recurrence(living: int, dead: int, duel: Duel = FAIR) -> Fraction:
    """The recurrence in exact fractions."""
    living, dead = check_armies(living, dead, duel)
    if max(living, dead) > MAX_EXACT_ARMY:
        raise TooLarge(
            f"Exact fractions are for armies of up to {MAX_EXACT_ARMY}",
            "living" if living > MAX_EXACT_ARMY else "dead",
        )
    # Scaled by unit ** (2m + n), every chance is a whole number and nothing needs reducing.
    unit = lcm(*(chance.denominator for chance in duel.outcomes))
    destroys, raises, kills = (int(chance * unit) for chance in duel.outcomes)
    row = [0] * (living + dead + 1)
    for m in range(1, living + 1):
        fewer, row = row, [unit ** (2 * m)]
        for n in range(1, len(fewer) - 1):
            row.append(destroys * row[-1] + raises * fewer[n + 1] + kills * unit * fewer[n])
    return Fraction(row[dead], unit ** (2 * living + dead))
