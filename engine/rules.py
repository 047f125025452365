"""The rules of a round, as one validated value."""

import difflib
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, fields
from decimal import Decimal
from functools import cached_property
from typing import Any, Literal, Self, get_args

from engine.amounts import quote, read_amount, whole_steps

__all__ = ["Rules", "RulesError"]

Budget = Literal["exact", "at_most"]
CastleTie = Literal["split", "nobody"]
Measure = Literal["match_points", "wins", "mean_points"]

MIN_CASTLES = 2
MAX_CASTLES = 100
MAX_CASTLE_VALUE = 10**9
MAX_SOLDIERS = 10**9
STEPS = {Decimal("1"): 1, Decimal("0.1"): 0.1, Decimal("0.01"): 0.01}


class RulesError(ValueError):
    """Rules that cannot be played. ``key`` names the rule at fault, where there is one."""

    def __init__(self, message: str, key: str | None = None) -> None:
        super().__init__(message)
        self.key = key


@dataclass(frozen=True, kw_only=True)
class Rules:
    """A playable set of rules. Constructing one checks it and raises ``RulesError``."""

    castles: tuple[int, ...] = tuple(range(1, 11))
    soldiers: int = 100
    step: float = 1
    budget: Budget = "exact"
    castle_tie: CastleTie = "split"
    ranking: Measure = "match_points"
    capture_margin: float | tuple[float, ...] | None = None

    def __post_init__(self) -> None:
        self._set("castles", _castles(self.castles))
        self._set("soldiers", _whole("soldiers", "soldiers", self.soldiers, MAX_SOLDIERS))
        self._set("step", _step(self.step))
        _check_choice("budget", self.budget, get_args(Budget))
        _check_choice("castle_tie", self.castle_tie, get_args(CastleTie))
        _check_choice("ranking", self.ranking, get_args(Measure))
        self._set("capture_margin", self._checked_margin())

    @classmethod
    def from_dict(cls, data: object) -> Self:
        """Rules from their JSON form. Missing keys take their defaults."""
        if not isinstance(data, Mapping):
            raise RulesError('Rules are a JSON object, such as {"soldiers": 100}')
        known = [field.name for field in fields(cls)]
        for key in data:
            if key not in known:
                close = difflib.get_close_matches(str(key)[:50], known, n=1)
                hint = f"did you mean {close[0]}?" if close else f"the rules are {', '.join(known)}"
                raise RulesError(f"There is no rule called {quote(key)}; {hint}")
        return cls(**data)

    def to_dict(self) -> dict[str, Any]:
        """The JSON form. Optional rules appear only when they are in use."""
        values = {field.name: getattr(self, field.name) for field in fields(self)}
        return {
            key: list(value) if isinstance(value, tuple) else value
            for key, value in values.items()
            if value is not None
        }

    @property
    def castle_count(self) -> int:
        return len(self.castles)

    @cached_property
    def steps_per_soldier(self) -> int:
        return round(1 / self.step)

    @cached_property
    def army(self) -> int:
        """The army's size in steps, the unit of all arithmetic."""
        return self.soldiers * self.steps_per_soldier

    @cached_property
    def leads_needed(self) -> tuple[int, ...]:
        """The lead, in steps, that takes each castle. A smaller lead is a tie."""
        margin = self.capture_margin or 0
        margins = margin if isinstance(margin, tuple) else (margin,) * self.castle_count
        return tuple(max(1, round(m * self.steps_per_soldier)) for m in margins)

    @property
    def is_plain(self) -> bool:
        """Whether a castle's points depend only on whether it was won, tied or lost."""
        return True

    @property
    def measures(self) -> tuple[Measure, ...]:
        """The ranking measure, then the tie-breaks."""
        return (self.ranking,)

    @property
    def point_scale(self) -> int:
        """Points are counted in whole units, this many to a point."""
        return 2 if self.castle_tie == "split" else 1

    @property
    def most_points(self) -> int:
        """No side's points in a battle lie further from zero than this."""
        return sum(self.castles)

    def castle_label(self, index: int) -> str:
        """What to call the castle at a zero-based index."""
        return f"Castle {index + 1}"

    def _set(self, key: str, value: object) -> None:
        object.__setattr__(self, key, value)

    def _checked_margin(self) -> float | tuple[float, ...] | None:
        margin = self.capture_margin
        if margin is None:
            return None
        if not _is_list(margin):
            return self._one_margin(margin)
        assert isinstance(margin, Sequence)
        if len(margin) != self.castle_count:
            raise RulesError(
                f"capture_margin lists {len(margin)} leads for {self.castle_count} castles",
                "capture_margin",
            )
        return tuple(self._one_margin(m) for m in margin)

    def _one_margin(self, value: object) -> float:
        amount = read_amount(value)
        steps = None if amount is None else whole_steps(amount, self.steps_per_soldier)
        if amount is None or steps is None or not 0 <= steps <= self.army:
            raise RulesError(
                f"capture_margin is {quote(value)}; it must be from 0 to {self.soldiers:,} "
                f"soldiers, in steps of {self.step}",
                "capture_margin",
            )
        return int(amount) if amount == int(amount) else float(amount)


def _is_list(value: object) -> bool:
    return isinstance(value, Sequence) and not isinstance(value, str | bytes)


def _whole(key: str, subject: str, value: object, most: int) -> int:
    amount = read_amount(value)
    if amount is None or amount != int(amount) or not 1 <= amount <= most:
        raise RulesError(
            f"{subject} is {quote(value)}; it must be a whole number from 1 to {most:,}", key
        )
    return int(amount)


def _castles(values: Sequence[object]) -> tuple[int, ...]:
    if not _is_list(values):
        raise RulesError("castles must be a list of values, such as [1, 2, 3]", "castles")
    if not MIN_CASTLES <= len(values) <= MAX_CASTLES:
        raise RulesError(
            f"A game has {MIN_CASTLES} to {MAX_CASTLES} castles, not {len(values):,}", "castles"
        )
    return tuple(
        _whole("castles", f"The value of castle {number}", value, MAX_CASTLE_VALUE)
        for number, value in enumerate(values, start=1)
    )


def _step(value: object) -> float:
    amount = read_amount(value)
    if amount is None or amount not in STEPS:
        raise RulesError(f"step is {quote(value)}; it must be 1, 0.1 or 0.01", "step")
    return STEPS[amount]


def _check_choice(key: str, value: object, choices: Collection[str]) -> None:
    if not isinstance(value, str) or value not in choices:
        raise RulesError(f"{key} is {quote(value)}; it must be one of {', '.join(choices)}", key)
