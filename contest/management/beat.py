import signal
import threading

import click

from contest.management.site import require_migrated, site


@click.command()
def command() -> None:
    """Run the scheduler, which opens and closes rounds and revives lost jobs."""
    with site():
        from contest.embedded import sweep_until

        require_migrated()
        stop = threading.Event()
        for ending in (signal.SIGINT, signal.SIGTERM):
            signal.signal(ending, lambda *_: stop.set())
        click.echo("The scheduler is running.", err=True)
        sweep_until(stop)
