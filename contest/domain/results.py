"""Asking for a scoring, and publishing it."""

from django.utils import timezone

from contest.domain import audit, jobs, rounds
from contest.domain.errors import WrongState
from contest.domain.fields import current_field
from contest.domain.job_kinds import JOB_KINDS, SCORE
from contest.models import Job, Round, State, User

_STALE = "The entries have changed since they were scored. Score the round again."


def require_scorable(round_: Round) -> None:
    if round_.is_published:
        raise WrongState("The results are already published.")
    if round_.state not in (State.CLOSED, State.SCORED):
        raise WrongState("Close the round before scoring it.")


def request_scoring(round_: Round, *, by: User | None, then_publish: bool = False) -> Job:
    """Start scoring, or return the scoring that is already under way."""
    with rounds.locked(round_):
        require_scorable(round_)
        params = {"then_publish": then_publish}
        return jobs.enqueue(SCORE, round_=round_, params=params, key=str(round_.pk), by=by)


def latest_scoring(round_: Round) -> Job | None:
    return round_.jobs.filter(kind=SCORE).first()


def was_overtaken(round_: Round) -> bool:
    """Whether the round is back to closed because its entries changed after a scoring."""
    older = round_.result_sets.filter(field_version__lt=round_.field_version)
    return round_.state == State.CLOSED and older.exists()


def publish(round_: Round, *, by: User | None, previewed: int | None = None) -> None:
    """Make the results public. ``previewed`` is the result set that the organiser saw."""
    round_.refresh_from_db()
    # Reading every entry is slow, so it happens before the lock; the version covers the gap.
    version = round_.field_version
    digest = current_field(round_).digest if round_.state == State.SCORED else None
    with rounds.locked(round_):
        if round_.is_published:
            return
        if round_.results is None:
            raise WrongState(_STALE if was_overtaken(round_) else "Score the round first.")
        if (round_.results.digest, round_.results.field_version) != (digest, version):
            raise WrongState(_STALE)
        if previewed not in (None, round_.results.pk):
            raise WrongState("The round has been scored again. Look at the new standings first.")
        release(round_, by=by)


def release(round_: Round, *, by: User | None) -> None:
    """Publish the round's results. Call under the lock, knowing that they are current."""
    result_set = round_.results
    assert result_set is not None
    result_set.published_at = timezone.now()
    result_set.save(update_fields=["published_at"])
    round_.state, round_.published_at = State.PUBLISHED, result_set.published_at
    round_.save(update_fields=["state", "published_at"])
    audit.record(round_, "published the results", by=by)
    for name, kind in JOB_KINDS.items():
        if kind.follows_publishing:
            params = {"result_set": result_set.pk}
            jobs.enqueue(name, round_=round_, params=params, key=str(result_set.pk))
