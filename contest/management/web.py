"""The site alone, under gunicorn. `worker` and `beat` do its background work."""

import sys
from typing import Any

import click

from contest.management.listening import address, host_option, listen, port_option
from contest.management.site import require_broker, require_migrated, site

_THREADS = 8


@click.command()
@host_option
@port_option
def command(host: str, port: int) -> None:
    """Run the production web server, beside `worker` and `beat`."""
    if sys.platform == "win32":
        raise click.ClickException("gunicorn does not run on Windows. Use `blotto serve`.")
    with site():
        from django.conf import settings

        require_broker("web")
        require_migrated()
        _pool_connections()
        listener = listen(host, port)
        ready = f"Blotto Arena is serving {address(host, listener)}/"
        _run_gunicorn(
            bind=f"fd://{listener.detach()}",
            workers=settings.WEB_PROCESSES,
            worker_class="gthread",
            threads=_THREADS,
            preload_app=True,
            graceful_timeout=20,
            control_socket_disable=True,
            when_ready=lambda _: click.echo(ready),
        )


def _pool_connections() -> None:
    """Each process opens its pool after the fork. Jobs hold connections too long to share one."""
    from django.db import connection

    connection.close()
    if connection.vendor == "postgresql":
        connection.settings_dict["CONN_MAX_AGE"] = 0
        pool = {"min_size": 2, "max_size": _THREADS, "timeout": 10}
        connection.settings_dict["OPTIONS"]["pool"] = pool


def _run_gunicorn(**options: Any) -> None:
    from gunicorn.app.base import BaseApplication

    class Gunicorn(BaseApplication):  # type: ignore[misc]
        def load_config(self) -> None:
            for name, value in options.items():
                self.cfg.set(name, value)

        def load(self) -> Any:
            from contest.wsgi import application

            return application

    Gunicorn().run()
