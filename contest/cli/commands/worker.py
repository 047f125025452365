import click

from contest.cli.site import production_role
from contest.config.logs import announce


@click.command()
def command() -> None:
    """Run a Celery worker, for a site with an outside broker."""
    with production_role("worker"):
        from celery.signals import setup_logging, worker_ready, worker_shutting_down

        from contest.celery import app
        from contest.domain.jobs import lease
        from contest.domain.jobs.kinds import WORKER_THREADS

        # With a receiver here, Celery adds no handlers of its own, which would redact nothing.
        setup_logging.connect(lambda **_: None, weak=False)
        worker_ready.connect(lambda **_: announce("The worker is ready."), weak=False)
        worker_shutting_down.connect(lambda **_: lease.stopping.set(), weak=False)
        app.worker_main(
            [
                "--quiet",
                "worker",
                "--pool=threads",
                f"--concurrency={WORKER_THREADS}",
                "--without-gossip",
                "--without-heartbeat",
                "--without-mingle",
            ]
        )
