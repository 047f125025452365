"""Tags and filters for rules and battles."""

from django import template

from engine.amounts import write_amount
from engine.battle import Battle, CastleResult

register = template.Library()


@register.filter
def points(amount: float | None) -> str:
    """Blank where a formula gives no points to single castles."""
    return "" if amount is None else write_amount(amount)


@register.filter
def margin(battle: Battle) -> str:
    gap = round(abs(battle.my_points - battle.their_points), 6)
    return f"{write_amount(gap)} point{'' if gap == 1 else 's'}"


@register.filter
def with_bars(battle: Battle) -> list[tuple[CastleResult, str, str]]:
    """Each castle with both sides' soldiers as percentages of the largest force."""
    largest = max(max(castle.mine, castle.theirs) for castle in battle.castles) or 1
    return [
        (castle, f"{100 * castle.mine / largest:.1f}", f"{100 * castle.theirs / largest:.1f}")
        for castle in battle.castles
    ]
