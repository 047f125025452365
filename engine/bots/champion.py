"""The result of a bot's run."""

from collections.abc import Callable
from dataclasses import dataclass, field

from engine.equilibrium import Equilibrium
from engine.plans import Plan

__all__ = ["Champion", "Generation", "OnGeneration"]


@dataclass(frozen=True)
class Generation:
    """One generation's best and mean fitness, in the ranking measure. Numbers start at 1."""

    number: int
    best: float
    mean: float


OnGeneration = Callable[[Generation], None]
"""Receives each generation as it ends, on the caller's own thread."""


@dataclass(frozen=True, kw_only=True)
class Champion:
    """A bot's plan, in steps, with its record against all the training entries pooled.

    ``score`` is that record in the ranking measure, and no plan scores more than ``upper_bound``
    where there is one. ``timed_out`` says that the time limit cut the run short, so that the same
    seed may not give the same plan. ``mixture`` is a forecast's share for each kind of entrant.
    ``dealt_from`` is the equilibrium from which that method drew the plan.
    """

    plan: Plan
    wins: int
    ties: int
    losses: int
    mean_points: float
    score: float
    proved_optimal: bool
    upper_bound: float | None
    timed_out: bool
    seed: int
    history: tuple[Generation, ...]
    mixture: tuple[tuple[str, float], ...] = ()
    dealt_from: Equilibrium | None = field(default=None, compare=False)
