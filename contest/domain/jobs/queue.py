"""The queue of background jobs: adding, cancelling, retrying and waking workers."""

import logging
from datetime import timedelta
from typing import Any

from django.db import IntegrityError, transaction
from django.db.models import Case, Min, Q, QuerySet, When
from django.utils import timezone
from django.utils.crypto import salted_hmac

from contest.celery import RUN_JOB, app, worker_can_hear
from contest.domain.errors import WrongState
from contest.domain.jobs.kinds import kind_named
from contest.domain.jobs.lease import held_here
from contest.domain.jobs.sharing import Demand, Wait, obstacle
from contest.models import Job, JobState, Organiser, Round, User
from contest.models.bulk import delete_some
from contest.models.jobs import ACTIVE, Lane

_WAKE_AGAIN_AFTER = timedelta(seconds=0.9)
_MESSAGES_PER_SWEEP = 4
_ROUNDLESS_JOBS_KEPT_FOR = timedelta(days=7)

log = logging.getLogger(__name__)


def account_owner(user_id: int | None) -> str:
    return f"account:{user_id}" if user_id else ""


def contest_owner(contest_id: int) -> str:
    """Work that a contest starts by itself is charged to its first organiser."""
    organisers = Organiser.objects.filter(contest=contest_id).order_by("pk")
    return account_owner(organisers.values_list("user", flat=True).first())


def visitor_owner(ip: str) -> str:
    """Hashed with the date, so that neither an IP nor a lasting trace of one is stored."""
    digest = salted_hmac("job owner", f"{ip}:{timezone.now().date()}", algorithm="sha256")
    return f"visitor:{digest.hexdigest()[:16]}"


def enqueue(
    kind: str,
    *,
    round_: Round | None = None,
    params: dict[str, Any] | None = None,
    key: str = "",
    by: User | None = None,
    owner: str = "",
    lane: Lane | None = None,
) -> Job:
    """Record a job and wake a worker. An unfinished job with this ``key`` is returned instead.

    The ``owner`` is ``by`` unless it is given, or else the round's contest.
    """
    owner = owner or account_owner(by.pk if by else None)
    if round_ and not owner:
        owner = contest_owner(round_.contest_id)
    for last_try in (False, False, True):
        if duplicate := _active_duplicate(kind, key):
            return duplicate
        job = Job(kind=kind, round=round_, params=params or {}, key=key, created_by=by)
        job.owner, job.lane = owner, lane or kind_named(kind).lane
        try:
            with transaction.atomic():
                job.save(force_insert=True)
            break
        except IntegrityError:  # A duplicate got in first, and it may have ended already.
            if last_try:
                raise
    wake_on_commit(job)
    return job


def cancel(job: Job) -> None:
    """End a job. Its worker finds out at its next report, and can store nothing more."""
    cancel_unfinished(Job.objects.filter(pk=job.pk))
    job.refresh_from_db()
    if job.state != JobState.CANCELLED:
        raise WrongState("The job has already ended.")


@transaction.atomic
def cancel_unfinished(some: QuerySet[Job]) -> None:
    """Cancel these jobs, and then their shards."""
    for group in (some, Job.objects.filter(parent__in=some)):
        unfinished = group.filter(state__in=ACTIVE)
        unfinished.update(state=JobState.CANCELLED, lease=None, finished_at=timezone.now())


def retry(job: Job) -> None:
    """Give a failed or cancelled job a fresh set of attempts."""
    try:
        with transaction.atomic():
            requeue_stopped(Job.objects.filter(pk=job.pk))
    except IntegrityError:
        raise WrongState("The same work has been started again already.") from None
    job.refresh_from_db()
    if job.state == JobState.DONE:
        raise WrongState("The job has finished, so there is nothing to retry.")
    wake_on_commit(job)


def put_off(some: QuerySet[Job], pause: timedelta, why: str) -> None:
    """Stop these jobs if they are unfinished, and start them afresh after the pause."""
    later = {"not_before": timezone.now() + pause, "stage": why, "attempts": 0, "progress": 0}
    some.filter(state__in=ACTIVE).update(state=JobState.QUEUED, lease=None, **later)


def requeue_stopped(some: QuerySet[Job]) -> None:
    stopped = some.filter(state__in=[JobState.FAILED, JobState.CANCELLED])
    blank = {"stage": "", "error": "", "finished_at": None, "not_before": None}
    stopped.update(state=JobState.QUEUED, attempts=0, progress=0, **blank)


def due() -> QuerySet[Job]:
    is_due = Q(not_before=None) | Q(not_before__lte=timezone.now())
    return Job.objects.filter(is_due, state=JobState.QUEUED).order_by("created_at")


def due_demands() -> list[Demand]:
    """The due jobs, with alike ones listed once. Rounds' own go first, then the oldest."""
    groups = due().order_by().values_list("owner", "kind", "lane")
    ordered = groups.annotate(
        roundless=Min(Case(When(round=None, then=1), default=0)), oldest=Min("created_at")
    ).order_by("roundless", "oldest")
    return [Demand(*group[:3]) for group in ordered]


def waiting_for(job: Job) -> Wait | None:
    """What a job is waiting for. A split scoring waits when all of its unfinished shards do."""
    if job.state == JobState.RUNNING and job.lease is None:
        shards = job.shards.filter(state__in=ACTIVE).order_by("-state")  # Running ones first.
        job = shards.first() or job
    if job.state != JobState.QUEUED:
        return None
    if job.not_before and job.not_before > timezone.now():
        return Wait.RETRY
    running = Job.objects.filter(state=JobState.RUNNING, lease__isnull=False)
    demands = [Demand(*row) for row in running.values_list("owner", "kind", "lane")]
    return obstacle(Demand(job.owner, job.kind, job.lane), demands) or Wait.WORKER


def status_of(job: Job) -> str:
    """What a job is doing, or what it waits for. It names no other account's work."""
    wait = waiting_for(job)
    if wait not in (Wait.OWN_JOBS, Wait.OTHER_JOBS):
        return job.stage or (wait.label if wait else "")
    ahead = due().filter(kind=job.kind, created_at__lt=job.created_at)
    ahead = ahead.filter(owner=job.owner) if wait == Wait.OWN_JOBS else ahead.filter(lane=job.lane)
    count = ahead.count()
    return f"{wait.label} to finish" + (f", with {count:,} queued ahead of it" if count else "")


def wake_on_commit(job: Job) -> None:
    transaction.on_commit(lambda: _wake(job), robust=True)


def wake_waiting() -> None:
    """Repeat the messages for a few due jobs. A woken worker chooses among all of them."""
    recently = timezone.now() - _WAKE_AGAIN_AFTER
    for job in due().only("woken_at")[:_MESSAGES_PER_SWEEP]:
        if not (job.woken_at and job.woken_at > recently) and not _wake(job):
            return


def recover_abandoned() -> None:
    """Requeue each job whose lease ran out, or fail it if that keeps happening."""
    now = timezone.now()
    abandoned = Job.objects.filter(state=JobState.RUNNING, lease_ends_at__lt=now)
    # After a laptop's sleep or a long wait for SQLite, our own jobs are late but not dead.
    abandoned = abandoned.filter(lease__isnull=False).exclude(lease__in=held_here.copy())
    if not abandoned.exists():
        return
    with transaction.atomic():
        # A locked row belongs to a live worker that is in the middle of a long write.
        for job in abandoned.select_for_update(skip_locked=True, no_key=True):
            log.warning("Job %s (%s) lost its worker on attempt %s", job.pk, job.kind, job.attempts)
            outcome = retry_or_fail(job, "The worker stopped before the job was finished")
            Job.objects.filter(pk=job.pk).update(**outcome)


def forget_old() -> None:
    """Delete old jobs that belong to no round. A round's jobs are its history, and go with it."""
    long_ago = timezone.now() - _ROUNDLESS_JOBS_KEPT_FOR
    delete_some(Job.objects.filter(round=None, parent=None, finished_at__lt=long_ago))


def retry_or_fail(job: Job, what_happened: str, pause: timedelta | None = None) -> dict[str, Any]:
    """The new values for a job whose attempt went wrong."""
    retries = kind_named(job.kind).retries
    if job.attempts < retries.attempts:
        return postponement(job, pause)
    return failure(f"{what_happened}, on the last of {retries.attempts} attempts.")


def postponement(job: Job, pause: timedelta | None) -> dict[str, Any]:
    if pause is None:
        pause = kind_named(job.kind).retries.pause_after(job.attempts)
    return {
        "state": JobState.QUEUED,
        "lease": None,
        "progress": 0,
        "stage": Wait.RETRY.label,
        "not_before": timezone.now() + pause,
    }


def failure(message: str) -> dict[str, Any]:
    return {
        "state": JobState.FAILED,
        "lease": None,
        "error": message,
        "finished_at": timezone.now(),
    }


def _active_duplicate(kind: str, key: str) -> Job | None:
    return Job.objects.filter(kind=kind, key=key, state__in=ACTIVE).first() if key else None


def _wake(job: Job) -> bool:
    if not worker_can_hear():
        return False
    try:
        app.send_task(RUN_JOB, args=[str(job.pk)], retry=False, ignore_result=True)
    except (
        Exception
    ) as error:  # Each transport has its own errors, and the sweep resends after any.
        log.warning("The broker is unreachable (%s); job %s waits", type(error).__name__, job.pk)
        return False
    Job.objects.filter(pk=job.pk, state=JobState.QUEUED).update(woken_at=timezone.now())
    return True
