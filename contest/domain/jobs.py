"""Asking for background work, and keeping it moving. Workers' side: runner.py and lease.py."""

import logging
from datetime import timedelta
from typing import Any

from django.db import IntegrityError, transaction
from django.db.models import Q
from django.utils import timezone

from contest.celery import RUN_JOB, app, worker_can_hear
from contest.domain.errors import WrongState
from contest.models import Job, JobState, Round, User
from contest.models.jobs import ACTIVE

MAX_ATTEMPTS = 3
WAKE_AGAIN_AFTER = timedelta(seconds=5)
_MOST_WOKEN_AT_ONCE = 200

log = logging.getLogger(__name__)


def enqueue(
    kind: str,
    *,
    round_: Round | None = None,
    params: dict[str, Any] | None = None,
    key: str = "",
    by: User | None = None,
) -> Job:
    """Record a job and wake a worker. With a ``key``, an unfinished twin is returned instead."""
    while True:
        if twin := _active_twin(kind, key):
            return twin
        job = Job(kind=kind, round=round_, params=params or {}, key=key, created_by=by)
        try:
            with transaction.atomic():
                job.save(force_insert=True)
        except IntegrityError:
            if _active_twin(kind, key) is None:
                raise
        else:
            wake_on_commit(job)
            return job


def cancel(job: Job) -> None:
    """End a job. Its worker finds out at its next report, and can store nothing more."""
    unfinished = Job.objects.filter(pk=job.pk, state__in=ACTIVE)
    unfinished.update(state=JobState.CANCELLED, lease=None, finished_at=timezone.now())
    job.refresh_from_db()
    if job.state != JobState.CANCELLED:
        raise WrongState("The job has already ended.")


def retry(job: Job) -> None:
    """Give a failed or cancelled job a fresh set of attempts."""
    ended = Job.objects.filter(pk=job.pk, state__in=[JobState.FAILED, JobState.CANCELLED])
    try:
        with transaction.atomic():
            ended.update(
                state=JobState.QUEUED, attempts=0, progress=0, stage="", error="", finished_at=None
            )
    except IntegrityError:
        raise WrongState("The same work has been started again already.") from None
    job.refresh_from_db()
    if job.state == JobState.DONE:
        raise WrongState("The job has finished, so there is nothing to retry.")
    wake_on_commit(job)


def wake_on_commit(job: Job) -> None:
    transaction.on_commit(lambda: _wake(job), robust=True)


def wake_waiting() -> None:
    """Send a message for each queued job whose last one may have been lost."""
    unheard = Q(woken_at=None) | Q(woken_at__lt=timezone.now() - WAKE_AGAIN_AFTER)
    waiting = Job.objects.filter(unheard, state=JobState.QUEUED).order_by("created_at")
    for job in waiting.only("pk")[:_MOST_WOKEN_AT_ONCE]:
        if not _wake(job):
            break


def recover_abandoned() -> None:
    """Requeue each job whose lease ran out, or fail it if that keeps happening."""
    now = timezone.now()
    abandoned = Job.objects.filter(state=JobState.RUNNING, lease_ends_at__lt=now)
    if not abandoned.exists():
        return
    with transaction.atomic():
        # A locked row belongs to a live worker that is in the middle of a long write.
        for job in abandoned.select_for_update(skip_locked=True):
            log.warning("Job %s (%s) lost its worker on attempt %s", job.pk, job.kind, job.attempts)
            outcome = after_mishap(job, "The worker stopped before the job was finished")
            Job.objects.filter(pk=job.pk).update(**outcome)


def after_mishap(job: Job, what_happened: str) -> dict[str, Any]:
    """The new values for a job whose attempt went wrong."""
    if job.attempts < MAX_ATTEMPTS:
        return {"state": JobState.QUEUED, "lease": None, "stage": "Waiting to try again"}
    return failure(f"{what_happened}, on the last of {MAX_ATTEMPTS} attempts.")


def failure(message: str) -> dict[str, Any]:
    return {
        "state": JobState.FAILED,
        "lease": None,
        "error": message,
        "finished_at": timezone.now(),
    }


def _active_twin(kind: str, key: str) -> Job | None:
    return Job.objects.filter(kind=kind, key=key, state__in=ACTIVE).first() if key else None


def _wake(job: Job) -> bool:
    if not worker_can_hear():
        return False
    try:
        app.send_task(RUN_JOB, args=[str(job.pk)], retry=False, ignore_result=True)
    except Exception as error:  # Each transport has its own errors, and the cure is the same.
        log.warning("The broker is unreachable (%s); job %s waits", type(error).__name__, job.pk)
        return False
    Job.objects.filter(pk=job.pk, state=JobState.QUEUED).update(woken_at=timezone.now())
    return True
