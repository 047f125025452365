import click

from contest.management.site import require_broker, require_migrated, site


@click.command()
def command() -> None:
    """Run a Celery worker, for a site with an outside broker."""
    with site():
        from celery.signals import worker_ready, worker_shutting_down

        from contest.celery import WORKER_THREADS, app
        from contest.domain import lease

        require_broker("worker")
        require_migrated()
        worker_shutting_down.connect(lambda **_: lease.stopping.set(), weak=False)
        worker_ready.connect(lambda **_: click.echo("The worker is ready.", err=True), weak=False)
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
