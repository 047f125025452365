"""The cheapest attack on one defence."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from engine.plans import Plan, to_allocation
from engine.puzzles.errors import PuzzleError, TooLarge, whole_number
from engine.puzzles.spy._diagram import diagram_for, nodes_visited, prices_against
from engine.rules import Rules

__all__ = ["MAX_STATES", "Attack", "Outcome", "cheapest_attack", "check_game", "in_soldiers"]

MAX_STATES = 1_000_000

Outcome = Literal["lost", "tied", "won"]
"""How a castle ends, from the spy's side."""


@dataclass(frozen=True)
class Attack:
    """A winning attack. It may need more soldiers than the defender has."""

    plan: Plan
    outcomes: tuple[Outcome, ...]
    cost: int
    soldiers_needed: float
    points: float
    defender_points: float


def check_game(rules: Rules) -> None:
    """Refuse, without doing any work, rules that the spy cannot answer for."""
    if not rules.is_plain:
        raise PuzzleError(
            "The spy needs plain rules, where a castle's points depend only on whether it was "
            "won, tied or lost; these rules score in another way"
        )
    if nodes_visited(rules.castles) > MAX_STATES:
        raise TooLarge(
            f"{rules.castle_count} castles worth {sum(rules.castles):,} points are too much for "
            "the spy; use at most 13 castles, or keep the number of castles times their total "
            f"value under {MAX_STATES:,}",
            "castles",
        )


def in_soldiers(cost: int, rules: Rules) -> float:
    """A cost in steps as a number of soldiers."""
    return to_allocation([cost], rules)[0]


def cheapest_attack(defence: Sequence[int], rules: Rules) -> Attack:
    """The fewest soldiers that beat a defence, which is in steps and may be partly placed."""
    check_game(rules)
    if len(defence) != rules.castle_count:
        raise PuzzleError(
            f"A defence needs {rules.castle_count} numbers, not {len(defence):,}", "defence"
        )
    held = [whole_number("defence", steps, 0, rules.army) for steps in defence]
    if sum(held) > rules.army:
        raise PuzzleError(f"The defence is larger than the army of {rules.soldiers:,}", "defence")

    prices = prices_against([held], rules.leads_needed)
    [stances] = diagram_for(rules.castles).stances(prices)
    plan = tuple(int(prices[castle, stance, 0]) for castle, stance in enumerate(stances))
    # Read from the plan, not the stances: a castle left alone may still be a tie.
    outcomes = tuple(map(_outcome, plan, held, rules.leads_needed))
    worth = dict.fromkeys(("lost", "tied", "won"), 0)
    for outcome, value in zip(outcomes, rules.castles, strict=True):
        worth[outcome] += value
    shared = worth["tied"] / 2 if rules.castle_tie == "split" else 0
    return Attack(
        plan=plan,
        outcomes=outcomes,
        cost=sum(plan),
        soldiers_needed=in_soldiers(sum(plan), rules),
        points=worth["won"] + shared,
        defender_points=worth["lost"] + shared,
    )


def _outcome(sent: int, held: int, lead: int) -> Outcome:
    if abs(sent - held) < lead:
        return "tied"
    return "won" if sent > held else "lost"
