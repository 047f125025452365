"""Running jobs, in whichever process was woken for them."""

import logging
import time
from dataclasses import asdict
from uuid import UUID

from django.db import connection
from django.db.models import F, Q, QuerySet

from contest.domain.errors import Refusal
from contest.domain.jobs import queue, sharing
from contest.domain.jobs.kinds import JOB_KINDS, kind_named, load
from contest.domain.jobs.lease import Lease, TryAgain, stopping
from contest.domain.outages import outage_behind
from contest.models import Job, JobState
from engine.control import Cancelled, Progress

log = logging.getLogger(__name__)


def work() -> None:
    """Answer a message: run due jobs in this thread, for as long as any may have it."""
    while not stopping.is_set():
        with sharing.thread_for(queue.due_demands()) as demand:
            if demand is None:
                return
            due = queue.due().filter(**asdict(demand))
            if job_id := due.values_list("pk", flat=True).first():
                run(job_id, among=due)  # It can be put off between finding and claiming it.


def run(job_id: UUID | str, among: QuerySet[Job] | None = None) -> None:
    """Run this job in this thread, if it is still queued."""
    if lease := Lease.claim(job_id, among):
        _attempt(lease)
        if lease.job.parent_id and (parent := Job.objects.filter(shards=lease.job).first()):
            _follow_shards(parent)


def run_to_end(job: Job, progress: Progress | None = None) -> None:
    """Run a job and its shards here, or wait for the workers that got to them first."""
    while True:
        queued = Job.objects.filter(Q(pk=job.pk) | Q(parent=job), state=JobState.QUEUED)
        if job_id := queued.values_list("pk", flat=True).last():
            run(job_id)
        else:
            time.sleep(0.05)
        job.refresh_from_db()
        if progress:
            progress(job.progress)
        if not job.is_active:
            break
        queue.recover_abandoned()
        _follow_shards(job)
    if job.state != JobState.DONE:
        raise Refusal(job.error or "The job was cancelled.")


def _follow_shards(job: Job) -> None:
    if follower := kind_named(job.kind).follower:
        load(follower)(job.pk)


def _attempt(lease: Lease) -> None:
    job = lease.job
    try:
        with lease.kept_alive():
            load(JOB_KINDS[job.kind].handler)(lease)
    except Cancelled:
        if lease.is_interrupted:
            lease.hand_back()
        else:  # Changes nothing if the lease is lost, which is the only other reason to stop.
            lease.release(**queue.retry_or_fail(job, "The job stopped without a result"))
    except TryAgain as again:
        if again.counts:
            lease.release(**queue.retry_or_fail(job, str(again), again.after))
        else:
            outcome = queue.postponement(job, again.after) | {"stage": str(again)}
            lease.release(**outcome, attempts=F("attempts") - 1)
    except Refusal as refusal:
        lease.release(**queue.failure(str(refusal)))
    except Exception as error:
        log.exception("Job %s (%s) failed on attempt %s", job.pk, job.kind, job.attempts)
        if not connection.in_atomic_block:
            connection.close()  # It may be what broke.
        cause = f"The job met an unexpected {type(error).__name__} (the server's log has more)"
        if outage := outage_behind(error):
            cause = str(outage).partition(".")[0]
        lease.release(**queue.retry_or_fail(job, cause))
