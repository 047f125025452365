"""The Celery worker and the sweep, as threads of the current process."""

import logging
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django.db import OperationalError, close_old_connections, connections

from contest.celery import app, worker_is_embedded
from contest.domain.jobs import lease
from contest.domain.jobs.kinds import WORKER_THREADS
from contest.domain.scheduler import sweep

SWEEP_SECONDS = 1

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


@contextmanager
def background_work() -> Iterator[None]:
    """Run jobs and the sweep for the length of the block. Jobs still running then are requeued."""
    worker = _Worker()
    sweeper = threading.Thread(target=sweep_until, args=[lease.stopping], name="sweep", daemon=True)
    worker.start()
    worker_is_embedded.set()
    sweeper.start()
    try:
        yield
    finally:
        worker_is_embedded.clear()
        lease.stopping.set()
        sweeper.join()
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
