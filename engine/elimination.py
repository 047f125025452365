"""The elimination format: the bottom entry is removed repeatedly until one remains."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from engine._fight import by_castle, play_one
from engine.control import Control
from engine.plans import Plans
from engine.ranking import measure, rank, shared_ranks
from engine.rules import Rules
from engine.scoring import Tally

__all__ = ["Elimination"]

_Numbers = NDArray[np.int64]

# Each stage adds a base-3 digit to the history keys; this many fit above any count of entries.
_STAGES_PER_RENUMBERING = 20


@dataclass(frozen=True, eq=False)
class Elimination:
    """How an elimination went. All but ``leaving_order`` and ``field_sizes`` are by input row.

    ``leaving_order`` lists input rows from the first to leave to the winner. ``wins``, ``ties``
    and ``losses`` are each entry's record among those still in when it left. ``opening_ranks`` is
    the full round robin's ranking. ``rank_history[row, k]`` is an entry's rank by match points when
    ``field_sizes[k]`` entries were left, or 0 once it had gone; at most 20 stages are kept.
    """

    leaving_order: _Numbers
    wins: _Numbers
    ties: _Numbers
    losses: _Numbers
    opening_ranks: _Numbers
    field_sizes: _Numbers
    rank_history: _Numbers

    def to_dict(self) -> dict[str, list[Any]]:
        """The JSON form."""
        return {field.name: getattr(self, field.name).tolist() for field in fields(self)}

    @classmethod
    def from_dict(cls, data: Mapping[str, list[Any]]) -> Self:
        return cls(**{field.name: np.array(data[field.name], np.int64) for field in fields(cls)})


class _Survivors:
    """Those still in, with their records among themselves.

    Two entries level on match points differed a stage earlier by their results against the last
    leaver. So the tie-break through all earlier stages is one key per entry, ``history``, whose
    digits are those results, newest first, ending in the entry's place in the draw.
    """

    def __init__(self, plans: Plans, tally: Tally, rules: Rules) -> None:
        self.rules = rules
        self.count = len(plans)
        self._troops = by_castle(plans, rules).copy()
        # A generator's raw bits, unlike its shuffles, are the same in every numpy release.
        draw = np.random.PCG64(rules.draw_seed).random_raw(self.count)
        history = np.argsort(np.argsort(draw, kind="stable"))
        self._table = np.array(
            [np.arange(self.count), measure(tally, "match_points", rules), tally.wins, history]
        )
        win, tie = rules.result_weights
        self._worth = np.array([0, tie, win])
        # Results that earn the same match points get the same digit.
        self._digit = np.searchsorted(self._worth, self._worth)
        self._ties = tally.ties.copy()
        self._digits = 0

    def ranks(self) -> tuple[_Numbers, _Numbers]:
        """The survivors' input rows, and their ranks."""
        rows, match_points, _, _ = self._table[:, : self.count]
        return rows, shared_ranks([match_points])

    def remove_bottom(self) -> tuple[int, int, int]:
        """Take out the entry that must leave. Returns its input row, its wins and its ties."""
        _, match_points, wins, history = self._table[:, : self.count]
        level = np.flatnonzero(match_points == match_points.min())
        level = level[wins[level] == wins[level].min()]
        leaver = level[history[level].argmin()]
        row, _, its_wins, _ = self._table[:, leaver].tolist()
        plan = self._troops[:, [leaver]]
        self.count -= 1
        self._table[:, leaver] = self._table[:, self.count]
        self._troops[:, leaver] = self._troops[:, self.count]
        self._subtract_battles(*play_one(plan, self._troops[:, : self.count], self.rules))
        return row, its_wins, int(self._ties[row])

    def _subtract_battles(self, leavers_points: NDArray[Any], their_points: NDArray[Any]) -> None:
        rows, match_points, wins, history = self._table[:, : self.count]
        won = their_points > leavers_points
        results = np.add(won, their_points >= leavers_points, dtype=np.int8).astype(np.int64)
        match_points -= self._worth[results]
        self._ties[rows[results == 1]] -= 1
        wins -= won
        if self._digits == _STAGES_PER_RENUMBERING:
            history[history.argsort()] = np.arange(self.count)
            self._digits = 0
        history += (self._digit * (self._table.shape[1] * 3**self._digits))[results]
        self._digits += 1


def eliminate(plans: Plans, opening: Tally, rules: Rules, control: Control) -> Elimination:
    """Run the stages, starting from the full round robin. Each replays only its leaver."""
    count = len(plans)
    survivors = _Survivors(plans, opening, rules)
    field_sizes = _stages_to_keep(count)
    rank_history = np.zeros((count, len(field_sizes)), np.int64)
    leaving_order = np.empty(count, np.int64)
    wins, ties, losses = np.empty((3, count), np.int64)
    for left in range(count, 0, -1):
        if left in field_sizes:
            rows, ranks = survivors.ranks()
            rank_history[rows, field_sizes.index(left)] = ranks
        row, won, tied = survivors.remove_bottom()
        leaving_order[count - left] = row
        wins[row], ties[row], losses[row] = won, tied, left - 1 - won - tied
        if left % 32 == 0:
            control.report(1 - (left / count) ** 2)
    control.report(1.0)
    sizes = np.array(field_sizes, np.int64)
    opening_ranks = rank(opening, rules, plans, control)
    return Elimination(leaving_order, wins, ties, losses, opening_ranks, sizes, rank_history)


def _stages_to_keep(count: int) -> list[int]:
    """Every stage of a small field. Otherwise, even steps and then a closer look at the end."""
    if count <= 20:
        return list(range(count, 0, -1))
    sizes = {count * twelfths // 12 for twelfths in range(1, 13)} | {1, 2, 3, 4, 5, 10, 20, 50}
    return sorted((size for size in sizes if size <= count), reverse=True)
