"""One entry's round, replayed from the scored field on request."""

from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from contest.domain import visibility
from contest.domain.debrief import exact_move
from contest.domain.entries.fields import ScoredField, scored_field
from contest.domain.errors import Invalid, NotFound
from contest.domain.results.leaderboard import Leaderboard, standing_of
from contest.domain.visibility import Viewer
from contest.models import Job, ResultSet, Round, Standing
from engine.analysis.review import Review, review_entry
from engine.battle import Battle, Battles, Result, battle_field, explain_battle

RESULTS: dict[Result, int] = {"lost": -1, "tied": 0, "won": 1}


@dataclass(frozen=True)
class Meeting:
    """An opponent, and how the battle went for the entry under review."""

    opponent: Standing
    my_points: float
    their_points: float
    result: Result


@dataclass(frozen=True)
class Debrief:
    result_set: ResultSet
    standing: Standing

    @cached_property
    def field(self) -> ScoredField:
        return scored_field(self.result_set)

    @cached_property
    def row(self) -> int:
        return self._row_of(self.standing)

    @cached_property
    def percentile(self) -> float | None:
        """The percentage of the other entries that finished lower, rounded down to a tenth."""
        if len(self.field) < 2:
            return None
        lower = int(np.count_nonzero(self.field.ranks > self.standing.rank))
        return 1000 * lower // (len(self.field) - 1) / 10

    @cached_property
    def review(self) -> Review | None:
        """None for an entry that had no opponent."""
        if len(self.field) < 2:
            return None
        return exact_move.completed(_review(self.result_set, self.row), self.result_set, self.row)

    @property
    def has_sampled_move(self) -> bool:
        return self.review is not None and not self.review.scope.is_exhaustive

    @property
    def offers_exact_move(self) -> bool:
        return self.has_sampled_move and exact_move.is_possible(self.result_set)

    @cached_property
    def exact_move_job(self) -> Job | None:
        return exact_move.latest_job(self.result_set, self.row)

    def request_exact_move(self, *, party: str) -> Job | None:
        """The job that plays every move, or None if the move is exact already."""
        if not self.has_sampled_move:
            return None
        return exact_move.request(self.result_set, self.row, party)

    def opponents(self, result: str = "", search: str = "") -> "Opponents":
        """Best first. ``result`` keeps only the battles that the entry won, tied or lost."""
        if result and result not in RESULTS:
            raise Invalid("The result must be won, tied or lost.", "result")
        outcomes = self._battles.outcomes
        among = np.isin(outcomes, [n for name, n in RESULTS.items() if result in ("", name)])
        among[self.row] = False
        return Opponents(self, Leaderboard(self.result_set, search, among))

    def meeting(self, opponent: Standing) -> Meeting:
        row, scale = self._row_of(opponent), self._battles.point_scale
        mine, theirs = int(self._battles.my_points[row]), int(self._battles.their_points[row])
        result: Result = "won" if mine > theirs else "lost" if mine < theirs else "tied"
        return Meeting(opponent, mine / scale, theirs / scale, result)

    def battle(self, opponent: Standing) -> Battle:
        if opponent == self.standing:
            raise NotFound("An entry never meets itself.")
        return explain_battle(self.standing.entry.plan, opponent.entry.plan, self.result_set.rules)

    @cached_property
    def _battles(self) -> Battles:
        return battle_field(self.field.plans[self.row], self.field.plans, self.field.rules)

    def _row_of(self, standing: Standing) -> int:
        return int(np.searchsorted(self.field.entry_ids, standing.entry_id))


@dataclass(frozen=True)
class Opponents:
    """Meetings, in the shape that paginators take."""

    debrief: Debrief
    board: Leaderboard

    def __len__(self) -> int:
        return len(self.board)

    def __getitem__(self, lines: slice) -> list[Meeting]:
        return [self.debrief.meeting(standing) for standing in self.board[lines]]


@lru_cache(maxsize=128)
def _review(result_set: ResultSet, row: int) -> Review:
    field = scored_field(result_set)
    return review_entry(row, field.plans, field.tally, field.rules)


def find_debrief(viewer: Viewer, round_: Round, entry_id: int) -> Debrief:
    result_set = visibility.find_results(viewer, round_)
    standing = standing_of(visibility.find_entry(viewer, round_, entry_id), result_set)
    if standing is None:
        raise NotFound("That entry is not in the results.")
    return Debrief(result_set, standing)
