"""An entry's exact best move, which a job finds where a page can only sample the moves."""

from dataclasses import asdict, replace

from contest.domain.entries.fields import scored_field
from contest.domain.errors import WrongState
from contest.domain.jobs.kinds import BEST_MOVE
from contest.domain.jobs.lease import Lease
from contest.domain.rate_limits import RateLimit
from contest.domain.results.analyses import Data, Topic
from contest.models import Job, ResultSet
from engine.analysis.moves import Scope, can_play_every_move
from engine.analysis.review import Improvement, Review, exact_improvement
from engine.control import Control

SEARCHES = RateLimit("searches for a best move", most=60, seconds=3_600)


def is_possible(result_set: ResultSet) -> bool:
    return can_play_every_move(result_set.entry_count - 1, result_set.rules)


def completed(review: Review, result_set: ResultSet, row: int) -> Review:
    """The review, with the exact move in place of a sampled one if a job has found it."""
    if review.scope.is_exhaustive or not (found := _topic(row).stored(result_set)):
        return review
    move = found["move"] and Improvement(**found["move"])
    return replace(review, move=move, scope=Scope(finalists=1))


def request(result_set: ResultSet, row: int, party: str) -> Job:
    if not is_possible(result_set):
        raise WrongState("This round has too many moves and opponents to play them all.")
    busy = "Other entries’ moves are being searched."
    return _topic(row).ask(result_set, SEARCHES, party, if_busy=busy)


def latest_job(result_set: ResultSet, row: int) -> Job | None:
    return _topic(row).latest_job(result_set)


def search(lease: Lease) -> None:
    row = lease.job.params["row"]
    control = Control(1, lease.stage("Playing every move"), lease.cancelled)

    def play_every_move(result_set: ResultSet) -> Data:
        field = scored_field(result_set)
        move = exact_improvement(row, field.plans, field.tally, field.rules, control)
        return {"move": move and asdict(move)}

    # The move stays out of the job's result, which anyone with the job's id can read.
    _topic(row).work_out(lease, play_every_move)


def _topic(row: int) -> Topic:
    return Topic(f"move:{row}", BEST_MOVE, {"row": row})
