import click

from contest.management.site import require_migrated, site


@click.command()
def command() -> None:
    """Run a Celery worker, for a site with an outside broker."""
    with site():
        from celery.signals import worker_shutting_down

        from contest.celery import WORKER_THREADS, app, worker_can_hear
        from contest.domain import lease

        if not worker_can_hear():
            raise click.ClickException(
                "A separate worker needs CELERY_BROKER_URL. Without a broker, use `blotto serve`."
            )
        require_migrated()
        worker_shutting_down.connect(lambda **_: lease.stopping.set(), weak=False)
        click.echo("The worker is starting.", err=True)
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
