"""What the solver and the search for a best reply give back."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from engine.equilibrium._mix import EquilibriumError, Mix
from engine.plans import Plan, parse_plan, stack_plans, to_allocation
from engine.rules import Rules


@dataclass(frozen=True, kw_only=True)
class Reply:
    """The best plan found against a mix, and its ``score``. No plan passes ``upper_bound``.

    ``timed_out`` says that the clock cut the search short, so the same seed may find another.
    """

    plan: Plan
    score: float
    upper_bound: float
    timed_out: bool = False

    @property
    def proved(self) -> bool:
        """Whether no plan scores more than this one."""
        return self.upper_bound == self.score


@dataclass(frozen=True, kw_only=True, eq=False)
class Equilibrium:
    """The solver's mix, with the best reply that shows how near to unbeatable it is."""

    mix: Mix
    best_reply: Reply
    seed: int
    timed_out: bool = False

    def to_dict(self) -> dict[str, Any]:
        """The JSON form, in soldiers."""
        rules, reply = self.mix.rules, self.best_reply
        allocations = self.mix.plans.tolist()
        if rules.steps_per_soldier > 1:
            allocations = [to_allocation(plan, rules) for plan in allocations]
        return {
            "payoff": self.mix.payoff,
            "mix": [
                {"allocation": allocation, "probability": probability}
                for allocation, probability in zip(
                    allocations, self.mix.probabilities.tolist(), strict=True
                )
            ],
            "best_reply": {"allocation": to_allocation(reply.plan, rules), "score": reply.score},
            "upper_bound": reply.upper_bound,
            "proved": reply.proved,
            "seed": self.seed,
            "timed_out": self.timed_out,
            "rules": rules.to_dict(),
        }

    @classmethod
    def from_dict(cls, data: Mapping[str, Any]) -> Self:
        """The result that ``to_dict`` wrote. Its plans are checked; its scores are believed."""
        try:
            rules = Rules.from_dict(data["rules"])
            plans = stack_plans(
                (parse_plan(row["allocation"], rules) for row in data["mix"]), rules
            )
            mix = Mix(rules, plans, np.array([row["probability"] for row in data["mix"]]))
            timed_out = bool(data["timed_out"])
            reply = Reply(
                plan=parse_plan(data["best_reply"]["allocation"], rules),
                score=float(data["best_reply"]["score"]),
                upper_bound=float(data["upper_bound"]),
                timed_out=timed_out,
            )
            return cls(mix=mix, best_reply=reply, seed=int(data["seed"]), timed_out=timed_out)
        except KeyError as error:
            raise EquilibriumError(f"This equilibrium has no {error.args[0]}", "data") from None
        except (TypeError, ValueError) as error:
            raise EquilibriumError(f"This is not an equilibrium: {error}", "data") from None
