"""The Celery worker and the sweep, as threads of `blotto serve`'s own process."""

import logging
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django.conf import settings
from django.db import Error, OperationalError, close_old_connections, connections

from contest.celery import app, worker_is_embedded
from contest.domain.jobs import lease, queue
from contest.domain.jobs.kinds import WORKER_THREADS
from contest.domain.scheduler import sweep
from contest.models import Job, JobState

SWEEP_SECONDS = 1
_NEW_JOB_SECONDS = 0.05

log = logging.getLogger(__name__)


def sweep_until(stop: threading.Event) -> None:
    """Sweep once a second, outside the worker's pool, where long jobs would starve it."""
    while not stop.is_set():
        try:
            close_old_connections()
            sweep()
        except OperationalError as error:
            log.warning("The sweep cannot use the database, and will try again: %s", error)
        except Exception:
            log.exception("The sweep failed and will try again")
        stop.wait(SWEEP_SECONDS)
    connections.close_all()


def _wake_for_new_jobs_until(stop: threading.Event) -> None:
    """The web processes cannot reach a broker in this one's memory, so send their messages."""
    new_jobs = Job.objects.filter(state=JobState.QUEUED, woken_at=None).only("pk").order_by()
    while settings.BROKER_URL == settings.EMBEDDED_BROKER and not stop.wait(_NEW_JOB_SECONDS):
        try:
            for job in new_jobs.all():
                queue.wake_on_commit(job)
        except Error:  # The sweep reports it, and wakes the worker for whatever is missed.
            connections.close_all()
            stop.wait(SWEEP_SECONDS)
    connections.close_all()


@contextmanager
def background_work() -> Iterator[None]:
    """Run jobs and the sweep for the length of the block. Jobs still running then are requeued."""
    worker = _Worker()
    threads = [
        threading.Thread(target=loop, args=[lease.stopping], name=loop.__name__, daemon=True)
        for loop in (sweep_until, _wake_for_new_jobs_until)
    ]
    worker.start()
    worker_is_embedded.set()
    for thread in threads:
        thread.start()
    try:
        yield
    finally:
        worker_is_embedded.clear()
        lease.stopping.set()
        for thread in threads:
            thread.join()
        worker.controller.pool.stop()


class _Worker(threading.Thread):
    """Restarts the Celery worker, which exits after an unexpected error."""

    def __init__(self) -> None:
        super().__init__(name="celery", daemon=True)
        self.controller = _new_controller()

    def run(self) -> None:
        while True:
            try:
                self.controller.start()
            except Exception:
                log.exception("The worker could not shut down cleanly")
            if lease.stopping.wait(SWEEP_SECONDS):
                return
            log.error("The worker stopped, and is starting again")
            self.controller = _new_controller()


def _new_controller() -> Any:
    return app.WorkController(
        pool_cls="threads",
        concurrency=WORKER_THREADS,
        use_eventloop=False,
        without_gossip=True,
        without_heartbeat=True,
        without_mingle=True,
    )
