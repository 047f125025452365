"""Running jobs, in whichever process was woken for them."""

import logging
import threading
import time
from uuid import UUID

from django.db import connection
from django.db.models import F

from contest.domain.errors import Refusal
from contest.domain.jobs import queue
from contest.domain.jobs.kinds import JOB_KINDS, LANE_WIDTHS, kind_named, load
from contest.domain.jobs.lease import Lease, TryAgain, stopping
from contest.domain.outages import outage_behind
from contest.models import Job, JobState
from engine.control import Cancelled, Progress

log = logging.getLogger(__name__)

_lanes = {lane: threading.BoundedSemaphore(width) for lane, width in LANE_WIDTHS.items()}


def work(job_id: UUID | str) -> None:
    """Answer a message: run whatever is due in that job's lane, for as long as it has room."""
    kind = Job.objects.filter(pk=job_id).values_list("kind", flat=True).first()
    if kind is None:
        return
    lane = kind_named(kind).lane
    while not stopping.is_set():
        job = queue.due_in(lane).only("kind").first()
        if job is None or not _run_in_lane(job):
            return


def run(job_id: UUID | str) -> None:
    """Run this one job now, if it is queued and its lane has room."""
    if job := Job.objects.filter(pk=job_id, state=JobState.QUEUED).only("kind").first():
        _run_in_lane(job)


def run_to_end(job: Job, progress: Progress | None = None) -> None:
    """Run a job and its shards here, or wait for the workers that got to them first."""
    while True:
        run(job.pk)
        for shard in job.shards.filter(state=JobState.QUEUED):
            run(shard.pk)
        job.refresh_from_db()
        if progress:
            progress(job.progress)
        if not job.is_active:
            break
        time.sleep(0.05)
        queue.recover_abandoned()
        _follow_shards(job)
    if job.state != JobState.DONE:
        raise Refusal(job.error or "The job was cancelled.")


def _follow_shards(job: Job) -> None:
    if follower := kind_named(job.kind).follower:
        load(follower)(job.pk)


def _run_in_lane(job: Job) -> bool:
    """False if the lane is full. Whoever is in it then takes the job next."""
    lane = _lanes.get(kind_named(job.kind).lane)
    if lane and not lane.acquire(blocking=False):
        return False
    try:
        if lease := Lease.claim(job.pk):
            _attempt(lease)
            if lease.job.parent_id and (parent := Job.objects.filter(shards=job).first()):
                _follow_shards(parent)
    finally:
        if lane:
            lane.release()
    return True


def _attempt(lease: Lease) -> None:
    job = lease.job
    try:
        with lease.kept_alive():
            load(JOB_KINDS[job.kind].handler)(lease)
    except Cancelled:
        if stopping.is_set():  # No fault of the job's.
            lease.release(state=JobState.QUEUED, attempts=F("attempts") - 1, progress=0)
        else:  # Changes nothing if the lease is lost, which is the only other reason to stop.
            lease.release(**queue.retry_or_fail(job, "The job stopped without a result"))
    except TryAgain as again:
        if again.counts:
            lease.release(**queue.retry_or_fail(job, str(again), again.after))
        else:
            lease.release(**queue.postponement(job, again.after), attempts=F("attempts") - 1)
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
