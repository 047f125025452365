"""One entry's round, replayed on request. Where that samples moves, a job can play them all."""

from dataclasses import asdict, dataclass, replace
from functools import cached_property, lru_cache

import numpy as np
from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop
from numpy.typing import NDArray

from contest.domain import visibility
from contest.domain.debrief.story import EntryLuck, luck_of
from contest.domain.entries.fields import ScoredField, require_one_plan_each, scored_field
from contest.domain.errors import Invalid, NotFound, WrongState
from contest.domain.jobs.kinds import BEST_MOVE
from contest.domain.jobs.lease import Lease
from contest.domain.rate_limits import RateLimit
from contest.domain.results.analyses import Data, Topic
from contest.domain.results.leaderboard import Leaderboard, standing_of
from contest.domain.visibility import Viewer
from contest.models import Job, ResultSet, Round, Standing
from engine.analysis.moves import Scope, can_play_every_move
from engine.analysis.review import (
    Improvement,
    Review,
    Shift,
    best_shift,
    exact_improvement,
    review_entry,
)
from engine.battle import Battle, Battles, Result, battle_field, explain_battle
from engine.control import Control
from engine.rules import Rules

RESULTS: dict[Result, int] = {"lost": -1, "tied": 0, "won": 1}
SEARCHES = RateLimit(gettext_noop("searches for a best move"), most=60, seconds=3_600)


@dataclass(frozen=True)
class Meeting:
    """An opponent, and how the battle went for the entry under review."""

    opponent: Standing
    my_points: float
    their_points: float
    result: Result | None
    """None where the points are a lottery's expected ones."""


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

    @property
    def rules(self) -> Rules:
        """The game as the entry's side sees it."""
        return self.result_set.rules.for_side(self.standing.side)

    @property
    def opponent_count(self) -> int:
        return self.result_set.opponent_count(self.standing.side)

    @cached_property
    def percentile(self) -> float | None:
        """The percentage of its side's others that finished lower, rounded down to a tenth."""
        ranks = self.field.ranks[self.field.sides == self.standing.side]
        if len(ranks) < 2:
            return None
        return 1000 * int(np.count_nonzero(ranks > self.standing.rank)) // (len(ranks) - 1) / 10

    @cached_property
    def luck(self) -> EntryLuck | None:
        return luck_of(self.standing, self.result_set)

    @cached_property
    def review(self) -> Review | None:
        """With the exact move, if a job has found it. None if the entry had no opponent."""
        if not self.opponent_count:
            return None
        review = _review(self.result_set, self.row)
        move, scope = self._exact_move(review.scope) or (review.move, review.scope)
        return replace(review, move=move, scope=scope)

    def move_alone(self) -> tuple[Shift | None, Scope]:
        """The review's move without the rest, for a whole class at once. It needs an opponent."""
        move, scope = _shift(self.result_set, self.row)
        return self._exact_move(scope) or (move, scope)

    def _exact_move(self, tried: Scope) -> tuple[Improvement | None, Scope] | None:
        if tried.is_exhaustive or not (found := _topic(self.row).stored(self.result_set)):
            return None
        return found["move"] and Improvement(**found["move"]), Scope(finalists=1)

    @property
    def has_sampled_move(self) -> bool:
        return self.review is not None and not self.review.scope.is_exhaustive

    @property
    def offers_exact_move(self) -> bool:
        return self.has_sampled_move and can_play_every_move(self.opponent_count, self.rules)

    @cached_property
    def exact_move_job(self) -> Job | None:
        return _topic(self.row).latest_job(self.result_set)

    def request_exact_move(self, *, party: str) -> Job | None:
        """The job that plays every move, or None if the move is exact already."""
        if not self.has_sampled_move:
            return None
        if not self.offers_exact_move:
            raise WrongState(_("This round has too many moves and opponents to play them all."))
        return _topic(self.row).ask(self.result_set, SEARCHES, party)

    def opponents(self, result: str = "", search: str = "") -> "Opponents":
        """Best first. ``result`` keeps only the battles that the entry won, tied or lost."""
        if result and result not in RESULTS:
            raise Invalid("The result must be won, tied or lost.", "result")
        among = np.zeros(len(self.field), bool)
        if self.rules.has_results or not result:
            wanted = [n for name, n in RESULTS.items() if result in ("", name)]
            among[self._met] = np.isin(self._battles.outcomes, wanted)
        among[self.row] = False
        return Opponents(self, Leaderboard(self.result_set, search, among))

    def meeting(self, opponent: Standing) -> Meeting:
        row, scale = np.searchsorted(self._met, self._row_of(opponent)), self._battles.point_scale
        mine, theirs = int(self._battles.my_points[row]), int(self._battles.their_points[row])
        result: Result = "won" if mine > theirs else "lost" if mine < theirs else "tied"
        return Meeting(
            opponent, mine / scale, theirs / scale, result if self.rules.has_results else None
        )

    def meets(self, other: Standing) -> bool:
        return other.side != self.standing.side if self.rules.sides else other != self.standing

    def battle(self, opponent: Standing) -> Battle:
        require_one_plan_each(self.rules)
        if opponent == self.standing:
            raise NotFound(_("An entry never meets itself."))
        if not self.meets(opponent):
            raise NotFound(_("Entries of one side never meet."))
        return explain_battle(self.standing.entry.plan, opponent.entry.plan, self.rules)

    @cached_property
    def _met(self) -> NDArray[np.int64]:
        """The rows of the opposing side. With no sides, that is all of them."""
        return self.field.rows_of(1 - self.standing.side if self.rules.sides else 0)

    @cached_property
    def _battles(self) -> Battles:
        opponents = self.field.opponents_of(self.standing.side)
        return battle_field(self.field.plans[self.row], opponents, self.rules)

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
    return review_entry(row, field.plans, field.tally, field.rules, sides=field.sides)


@lru_cache(maxsize=1_024)
def _shift(result_set: ResultSet, row: int) -> tuple[Shift | None, Scope]:
    field = scored_field(result_set)
    side = int(field.sides[row])
    met = field.opponents_of(side) if field.rules.sides else np.delete(field.plans, row, axis=0)
    return best_shift(field.plans[row], met, field.rules.for_side(side))


def find_debrief(viewer: Viewer, round_: Round, entry_id: int) -> Debrief:
    result_set = visibility.find_results(viewer, round_)
    standing = standing_of(visibility.find_entry(viewer, round_, entry_id), result_set)
    if standing is None:
        raise NotFound(_("That entry is not in the results."))
    return Debrief(result_set, standing)


def search(lease: Lease) -> None:
    row = lease.job.params["row"]
    control = Control(1, lease.stage("Playing every move"), lease.cancelled)

    def play_every_move(result_set: ResultSet) -> Data:
        field = scored_field(result_set)
        move = exact_improvement(
            row, field.plans, field.tally, field.rules, control, sides=field.sides
        )
        return {"move": move and asdict(move)}

    # The move stays out of the job's result, which anyone with the job's id can read.
    _topic(row).work_out(lease, play_every_move)


def _topic(row: int) -> Topic:
    return Topic(f"move:{row}", BEST_MOVE, {"row": row})
