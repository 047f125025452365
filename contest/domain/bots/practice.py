"""Trying a plan against a round's results. Nothing is entered."""

from dataclasses import dataclass

from contest.domain.bots import placing
from contest.domain.bots.placing import Placing
from contest.domain.entries.fields import scored_field
from contest.models import ResultSet, Standing
from engine.battle import Battle, explain_battle
from engine.plans import Plan

_LEADERS = 5


@dataclass(frozen=True)
class Duel:
    standing: Standing
    battle: Battle


@dataclass(frozen=True)
class Trial:
    """``twins`` counts the entries with the very same plan; ``duels`` are with the leaders."""

    placing: Placing
    twins: int
    duels: list[Duel]


def try_plan(plan: Plan, result_set: ResultSet) -> Trial:
    """Get ``result_set`` from ``visibility.find_results``."""
    leaders = result_set.standings.select_related("entry__round__contest")[:_LEADERS]
    return Trial(
        placing=placing.place(plan, result_set),
        twins=int((scored_field(result_set).plans == plan).all(axis=1).sum()),
        duels=[
            Duel(leader, explain_battle(plan, leader.entry.plan, result_set.rules))
            for leader in leaders
        ],
    )
