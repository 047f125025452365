import signal
import threading

import click

from contest.logs import announce
from contest.management.site import production_role


@click.command()
def command() -> None:
    """Run the scheduler, beside `web` and `worker`."""
    with production_role("beat"):
        from contest.domain.health import pulse_until
        from contest.embedded import sweep_until

        stop = threading.Event()
        for ending in (signal.SIGINT, signal.SIGTERM):
            signal.signal(ending, lambda *_: stop.set())
        threading.Thread(target=pulse_until, args=[stop], name="pulse", daemon=True).start()
        announce("The scheduler is running.")
        sweep_until(stop)
