"""The rules in plain sentences."""

from collections.abc import Sequence

from engine.amounts import write_amount
from engine.rules import Rules

__all__ = ["describe"]

_MEASURES = {
    "match_points": "match points (1 for a win, ½ for a tie)",
    "wins": "battles won",
    "mean_points": "average points per battle",
}


def describe(rules: Rules) -> list[str]:
    """What an entrant needs to know, one point per item. The items are text, never markup."""
    return [_castles(rules), _army(rules), *_battle(rules), *_tournament(rules)]


def _castles(rules: Rules) -> str:
    values, count = rules.castles, rules.castle_count
    if len(set(values)) == 1:
        worth = f"{_counted(values[0], 'point')} each"
    elif count > 3 and values == tuple(range(values[0], values[0] + count)):
        worth = f"{values[0]:,}, {values[1]:,} and so on up to {values[-1]:,} points"
    else:
        worth = f"{_listed([f'{value:,}' for value in values])} points"
    return f"There are {count} castles, worth {worth}."


def _army(rules: Rules) -> str:
    army = _counted(rules.soldiers, "soldier")
    amount = f"exactly {army}" if rules.budget == "exact" else f"up to {army}"
    pieces = "whole numbers" if rules.step == 1 else f"steps of {rules.step}"
    return f"You share {amount} among the castles, in {pieces}, without seeing any other plan."


def _battle(rules: Rules) -> list[str]:
    tie = "are split equally" if rules.castle_tie == "split" else "go to nobody"
    return [
        _capture(rules),
        f"A castle gives its points to the side that takes it. A tied castle’s points {tie}.",
        "The side with more points wins the battle.",
    ]


def _capture(rules: Rules) -> str:
    if set(rules.leads_needed) == {1}:
        return "In a battle, each castle is taken by the side that sent more soldiers to it."
    leads = [lead / rules.steps_per_soldier for lead in rules.leads_needed]
    if len(set(leads)) == 1:
        lead = _counted(leads[0], "soldier")
    else:
        lead = f"{_listed([write_amount(lead) for lead in leads])} soldiers, in castle order"
    return f"Taking a castle needs a lead of at least {lead}. A smaller lead is a tie."


def _tournament(rules: Rules) -> list[str]:
    ranked_by = ", then by ".join(_MEASURES[name] for name in rules.measures)
    return [
        "Your plan fights every other entry once.",
        f"Entries are ranked by {ranked_by}. Level entries share a rank.",
    ]


def _counted(amount: float, noun: str) -> str:
    return f"{write_amount(amount)} {noun}{'' if amount == 1 else 's'}"


def _listed(items: Sequence[str]) -> str:
    return f"{', '.join(items[:-1])} and {items[-1]}"
