"""Filters for the projector and the phones."""

import math
from dataclasses import dataclass

from django import template

from engine.battle import Battle, CastleResult

register = template.Library()


@dataclass(frozen=True)
class Turn:
    """A castle of a replay, with the score once it has been fought."""

    castle: CastleResult
    my_total: float
    their_total: float


@register.filter
def countdown(seconds: float) -> str:
    minutes, rest = divmod(math.ceil(seconds), 60)
    return f"{minutes:02}:{rest:02}" if minutes < 60 else f"{minutes // 60} h {minutes % 60} min"


@register.filter
def turns(battle: Battle) -> list[Turn]:
    found, mine, theirs = [], 0.0, 0.0
    for castle in battle.castles:
        mine, theirs = mine + (castle.my_points or 0), theirs + (castle.their_points or 0)
        found.append(Turn(castle, mine, theirs))
    return found


@register.filter
def largest_force(battle: Battle) -> float:
    return max(max(castle.mine, castle.theirs) for castle in battle.castles) or 1
