"""The site alone, under gunicorn. `worker` and `beat` do its background work."""

import sys
from urllib.parse import urlsplit

import click

from contest.cli.servers.listening import address, host_option, is_loopback, listen, port_option
from contest.cli.site import production_role
from contest.config.logs import announce


@click.command()
@host_option
@port_option
def command(host: str, port: int) -> None:
    """Run the production web server, beside `worker` and `beat`."""
    if sys.platform == "win32":
        raise click.ClickException("gunicorn does not run on Windows. Use `blotto serve`.")
    with production_role("web"):
        from django.conf import settings

        from contest.cli.servers.gunicorn import Gunicorn

        public_host = urlsplit(settings.SITE_URL).hostname or host
        if not (settings.IN_PRODUCTION or (is_loopback(host) and is_loopback(public_host))):
            raise click.ClickException(
                "Other machines would reach this site unencrypted. Put a TLS proxy in front, and "
                "set BLOTTO_URL to its https address and BLOTTO_PROXY_COUNT=1. On a classroom's "
                "network, use `blotto serve --host 0.0.0.0` instead."
            )
        listener = listen(host, port)
        ready = f"Blotto Arena is serving {address(host, listener)}/"
        server = Gunicorn(listener, when_ready=lambda: announce(ready))
    server.run()
