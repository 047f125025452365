"""Filters for the projector and the phones."""

import math
from dataclasses import dataclass

from django import template

from engine.battle import Battle, CastleResult
from engine.describe import taking_matters
from engine.rules import Rules

register = template.Library()


@dataclass(frozen=True)
class Turn:
    """A castle of a replay, with the score once it has been fought."""

    castle: CastleResult
    verdict: str
    my_total: float
    their_total: float


@register.filter
def countdown(seconds: float) -> str:
    minutes, rest = divmod(math.ceil(seconds), 60)
    return f"{minutes:02}:{rest:02}" if minutes < 60 else f"{minutes // 60} h {minutes % 60} min"


@register.filter
def turns(battle: Battle, rules: Rules) -> list[Turn]:
    found, mine, theirs = [], 0.0, 0.0
    for castle in battle.castles:
        gained, conceded = castle.my_points or 0, castle.their_points or 0
        mine, theirs = mine + gained, theirs + conceded
        # Under a formula such as carry-over's, the larger force need not get the castle.
        by_points = "won" if gained > conceded else "lost" if gained < conceded else "tied"
        verdict = castle.verdict if taking_matters(rules) or castle.my_points is None else by_points
        found.append(Turn(castle, verdict, mine, theirs))
    return found


@register.filter
def largest_force(battle: Battle) -> float:
    return max(max(castle.mine, castle.theirs) for castle in battle.castles) or 1


@register.filter
def fit(words: object) -> str:
    """The class that sets a title small enough to stay whole on the projector."""
    length = len(str(words))
    return "longest" if length > 100 else "longer" if length > 45 else "long" * (length > 16)
