"""A worker's lease on a job. Its writes succeed only while the lease is still its own."""

import logging
import math
import threading
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime, timedelta
from typing import Any, Self

from django.conf import settings
from django.db import Error, connection, transaction
from django.db.models import F, QuerySet
from django.utils import timezone

from contest.domain.jobs import sharing
from contest.models import Job, JobState
from contest.models.jobs import Lane
from engine.control import Cancelled, Progress

_REPORT_SECONDS = 0.25
_SILENT_LEASES = 2

log = logging.getLogger(__name__)

stopping = threading.Event()
"""Set when this process is shutting down, so that running jobs hand themselves back."""

held_here: set[uuid.UUID | None] = set()
"""The leases of the jobs that this process is running."""

# Renewals take turns, so that together they need one database connection.
_renewing = threading.Lock()


class TryAgain(Exception):
    """Raised by a handler to have its job run again, ``after`` a delay or its kind's usual pause.

    ``why`` is a sentence without its full stop, for when no attempt is left. A handler that only
    waits its turn passes ``counts=False``, which uses up no attempt and shows ``why`` meanwhile.
    """

    def __init__(self, why: str, after: timedelta | None = None, *, counts: bool = True) -> None:
        super().__init__(why)
        self.after, self.counts = after, counts


def _lease_end() -> datetime:
    return timezone.now() + timedelta(seconds=settings.JOB_LEASE_SECONDS)


def _end_transaction_if_silent() -> None:
    """If a worker's machine dies, its connection stays open and would hold its locks for hours."""
    if connection.vendor == "postgresql":
        limit = f"{math.ceil(_SILENT_LEASES * settings.JOB_LEASE_SECONDS)}s"
        with connection.cursor() as cursor:
            cursor.execute(
                "SELECT set_config('idle_in_transaction_session_timeout', %s, true)", [limit]
            )


class Lease:
    def __init__(self, job: Job) -> None:
        self.job = job
        self._row = Job.objects.filter(pk=job.pk, state=JobState.RUNNING, lease=job.lease)
        self._progress = job.progress
        self._reported_at = time.monotonic()
        self._lost = False
        self._slot = sharing.current_slot()

    @classmethod
    def claim(cls, job_id: uuid.UUID | str, among: QuerySet[Job] | None = None) -> Self | None:
        """Take a queued job. Of any number of workers that try, one succeeds."""
        token, jobs = uuid.uuid4(), Job.objects.all() if among is None else among
        jobs.filter(pk=job_id, state=JobState.QUEUED).update(
            state=JobState.RUNNING,
            lease=token,
            lease_ends_at=_lease_end(),
            attempts=F("attempts") + 1,
            stage="",
        )
        job = Job.objects.filter(pk=job_id, lease=token).first()
        return cls(job) if job else None

    def stage(self, label: str, start: float = 0, end: float = 1) -> Progress:
        """Begin a named part of the job. The callback takes that part's own progress."""
        self._progress = start
        self._renew_or_stop(stage=label[:100])

        def report(share: float) -> None:
            self._progress = start + (end - start) * min(max(share, 0), 1)
            if self.cancelled():
                raise Cancelled

        return report

    def cancelled(self) -> bool:
        """Whether to stop. It is cheap, saves progress now and then, and may pause briefly."""
        if self._slot and not connection.in_atomic_block:
            sharing.give_way(self._slot)
        if time.monotonic() - self._reported_at >= _REPORT_SECONDS:
            self._report()
        return self._lost or self.is_interrupted

    @property
    def is_interrupted(self) -> bool:
        """Whether the job must go back to the queue, through no fault of its own."""
        return stopping.is_set() or bool(self._slot and self._slot.must_leave)

    def hand_back(self) -> None:
        """Requeue an interrupted job without using up an attempt."""
        lane = Lane.LONG if self._slot and self._slot.must_leave else self.job.lane
        self.release(state=JobState.QUEUED, attempts=F("attempts") - 1, progress=0, lane=lane)

    @contextmanager
    def holding(self) -> Iterator[None]:
        """A transaction that starts only if the job is still ours, and keeps it so until the end.

        Where the round's lock is needed too, take that first.
        """
        with transaction.atomic():
            _end_transaction_if_silent()
            self._renew_or_stop()
            yield
            # Nothing else could renew the lease while this transaction held its row.
            self._row.update(lease_ends_at=_lease_end())

    def finish(self, result: Any) -> None:
        """Mark the job done, or raise Cancelled and so undo the surrounding transaction."""
        done = {"state": JobState.DONE, "progress": 1, "stage": "", "finished_at": timezone.now()}
        if not self.release(result=result, **done):
            raise Cancelled

    def await_shards(self, stage: str) -> None:
        """Free this thread. The job is queued again after its shards, and uses no attempt."""
        if not self.release(stage=stage, attempts=F("attempts") - 1):
            raise Cancelled

    def release(self, **outcome: Any) -> bool:
        return bool(self._row.update(**{"lease": None, **outcome}))

    @contextmanager
    def kept_alive(self) -> Iterator[None]:
        """Renew from another thread too, since a compile or a solver can be silent for long."""
        done = threading.Event()

        def beat() -> None:
            while not done.wait(settings.JOB_LEASE_SECONDS / 3):
                with _renewing:
                    self._renew_unless_locked()

        threading.Thread(target=beat, name="lease", daemon=True).start()
        held_here.add(self.job.lease)
        try:
            yield
        finally:
            held_here.discard(self.job.lease)
            done.set()

    def _renew_unless_locked(self) -> None:
        """A locked row is in the job's own transaction, which renews the lease as it ends."""
        try:
            with transaction.atomic():
                if self._row.select_for_update(skip_locked=True, no_key=True).only("pk").first():
                    self._row.update(lease_ends_at=_lease_end())
        except Error as error:
            log.warning("Job %s could not renew its lease: %s", self.job.pk, error)
        finally:
            connection.close()

    def _report(self) -> None:
        """Ignore a database outage: only the job's writes need the lease."""
        try:
            self._renew()
        except Error:
            if connection.in_atomic_block:
                raise
            connection.close()
            self._reported_at = time.monotonic()

    def _renew(self, **also: Any) -> None:
        progress = min(self._progress, 1)
        if self._slot and self._slot.job.lane == Lane.LONG:
            also["lane"] = Lane.LONG
        self._lost = not self._row.update(lease_ends_at=_lease_end(), progress=progress, **also)
        self._reported_at = time.monotonic()

    def _renew_or_stop(self, **also: Any) -> None:
        self._renew(**also)
        if self._lost or stopping.is_set():
            raise Cancelled
