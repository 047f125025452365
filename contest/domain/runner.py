"""Running one job, in whichever process was woken for it."""

import logging
import threading
import time
from uuid import UUID

from django.db.models import F
from django.utils.module_loading import import_string

from contest.domain import jobs
from contest.domain.errors import Refusal
from contest.domain.job_kind import LANE_WIDTHS
from contest.domain.job_kinds import JOB_KINDS
from contest.domain.lease import Lease
from contest.models import Job, JobState
from engine.control import Cancelled

log = logging.getLogger(__name__)

_lanes = {lane: threading.BoundedSemaphore(width) for lane, width in LANE_WIDTHS.items()}


def run(job_id: UUID | str) -> None:
    """Run the job if it is waiting and its lane has room. Otherwise the sweep wakes it again."""
    job = Job.objects.filter(pk=job_id, state=JobState.QUEUED).only("kind").first()
    if job is None:
        return
    lane = _lanes.get(JOB_KINDS[job.kind].lane)
    if lane and not lane.acquire(blocking=False):
        return
    try:
        if lease := Lease.claim(job_id):
            _attempt(lease)
    finally:
        if lane:
            lane.release()


def run_to_end(job: Job) -> None:
    """For commands: run a job here, or wait for the worker that got to it first."""
    while True:
        run(job.pk)
        job.refresh_from_db()
        if not job.is_active:
            break
        time.sleep(0.2)
        jobs.recover_abandoned()
    if job.state != JobState.DONE:
        raise Refusal(job.error or "The job was cancelled.")


def _attempt(lease: Lease) -> None:
    job = lease.job
    try:
        with lease.kept_alive():
            import_string(JOB_KINDS[job.kind].handler)(lease)
    except Cancelled:
        # Still ours only if this process is stopping, which is no fault of the job's.
        lease.release(state=JobState.QUEUED, attempts=F("attempts") - 1, woken_at=None)
    except Refusal as refusal:
        lease.release(**jobs.failure(str(refusal)))
    except Exception as error:
        log.exception("Job %s (%s) failed on attempt %s", job.pk, job.kind, job.attempts)
        cause = f"The job met an unexpected {type(error).__name__} (the server's log has more)"
        lease.release(**jobs.after_mishap(job, cause))
