import signal
import threading

import click

from contest.cli.site import production_role
from contest.config.logs import announce


@click.command()
def command() -> None:
    """Run the scheduler, beside `web` and `worker`."""
    with production_role("beat"):
        from contest.cli.servers.embedded import sweep_until
        from contest.domain.monitoring import heartbeat_until

        stop = threading.Event()
        for ending in (signal.SIGINT, signal.SIGTERM):
            signal.signal(ending, lambda *_: stop.set())
        threading.Thread(target=heartbeat_until, args=[stop], name="pulse", daemon=True).start()
        announce("The scheduler is running.")
        sweep_until(stop)
