"""A mixed strategy: plans with probabilities."""

from collections.abc import Sequence
from numbers import Integral

import numpy as np
from numpy.typing import ArrayLike, NDArray

from engine.amounts import quote
from engine.equilibrium._payoffs import Floats, Payoff, payoff_of, to_score, total_gains
from engine.errors import InputError
from engine.plans import Plans, checked_plans, merge_identical
from engine.rules import Rules

_MOST_DRAWS = 10_000_000


class EquilibriumError(InputError):
    """A mix or a setting that cannot be used. ``key`` names the argument at fault."""

    def for_display(self) -> str:
        return f"{self}."


class Mix:
    """Distinct plans, in steps and likeliest first, with probabilities that add up to 1.

    Any field is a mix: identical rows are merged, and rows of weight 0 are left out.
    """

    def __init__(self, rules: Rules, plans: ArrayLike, weights: ArrayLike | None = None) -> None:
        rows = _legal(plans, rules, "plans")
        if not len(rows):
            raise EquilibriumError("A mix needs at least one plan", "plans")
        firsts, places = merge_identical(rows)
        shares = np.bincount(places, _checked_weights(weights, len(rows)))
        order = np.argsort(-shares, kind="stable")[: np.count_nonzero(shares)]
        total = shares.sum()
        self.rules = rules
        self.plans: Plans = rows[firsts[order]]
        # Probabilities are kept as they are, so that a mix is the same after a trip through JSON.
        self.probabilities: Floats = shares[order] / (1.0 if abs(total - 1) < 1e-13 else total)
        self.plans.flags.writeable = self.probabilities.flags.writeable = False

    def __len__(self) -> int:
        return len(self.plans)

    def __repr__(self) -> str:
        return f"<Mix of {len(self):,} plan{'' if len(self) == 1 else 's'}>"

    @property
    def payoff(self) -> Payoff:
        """``margin`` for rules ranked by mean points, and otherwise ``match_points``."""
        return payoff_of(self.rules)

    def score(self, plan: Sequence[int] | Plans) -> float:
        """What one plan, in steps, takes from the mix per battle."""
        ours = _legal([plan], self.rules, "plan")
        gain = total_gains(ours, self.plans, self.probabilities, self.rules)[0]
        return to_score(gain, self.rules)

    def sample(self, count: int, *, seed: int | None = None) -> Plans:
        """Plans drawn independently. The same seed draws the same plans."""
        if not _is_whole(count) or not 0 <= count <= _MOST_DRAWS:
            raise EquilibriumError(
                f"count is {quote(count)}; it must be a whole number from 0 to {_MOST_DRAWS:,}",
                "count",
            )
        if seed is not None and (not _is_whole(seed) or seed < 0):
            raise EquilibriumError(
                f"seed is {quote(seed)}; it must be a whole number, 0 or more", "seed"
            )
        return self.plans[
            np.random.default_rng(seed).choice(len(self), count, p=self.probabilities)
        ]

    def distributions(self) -> list[tuple[NDArray[np.int64], Floats]]:
        """For each castle, the steps that the mix ever sends, rising, and their probabilities."""
        found = (np.unique(column, return_inverse=True) for column in self.plans.T)
        return [
            (steps, np.asarray(np.bincount(places, self.probabilities), np.float64))
            for steps, places in found
        ]


def _is_whole(value: object) -> bool:
    return isinstance(value, Integral) and not isinstance(value, bool)


def _legal(plans: object, rules: Rules, name: str) -> Plans:
    try:
        return checked_plans(plans, rules, name)
    except ValueError as error:
        raise EquilibriumError(str(error), name) from None


def _checked_weights(weights: ArrayLike | None, rows: int) -> Floats:
    try:
        array = np.ones(rows) if weights is None else np.asarray(weights, np.float64)
    except (TypeError, ValueError, OverflowError):
        raise EquilibriumError("weights must be numbers, one for each plan", "weights") from None
    if array.shape != (rows,):
        raise EquilibriumError(
            f"weights has the shape {array.shape}, but there are {rows:,} plans", "weights"
        )
    if not (np.isfinite(array).all() and array.min() >= 0 and array.any()):
        raise EquilibriumError("weights must be finite, not negative and not all 0", "weights")
    return array / array.max() if array.max() > 1e100 else array  # The sum must stay finite.
