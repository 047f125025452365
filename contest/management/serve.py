"""The whole site in one process."""

import os
import signal
from collections.abc import Iterator
from contextlib import contextmanager

import click

from contest.datadir import data_dir
from contest.management.listening import address, host_option, listen, port_option
from contest.management.site import migrate, site

_WEB_THREADS = 8
_LOOPBACK = ("127.0.0.1", "localhost", "::1")


@click.command()
@click.option("--demo", is_flag=True, help="Add a demo contest, unless it is there already.")
@host_option
@port_option
def command(demo: bool, host: str, port: int) -> None:
    """Run the site, its worker and its scheduler in one process."""
    if host not in _LOOPBACK and not os.environ.get("BLOTTO_URL"):
        # Nobody knows in advance what a laptop will be called on a classroom's network.
        os.environ.setdefault("BLOTTO_ALLOWED_HOSTS", "*")
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with site(), _sole_server(), listen(host, port) as listener:
        from django.conf import settings
        from waitress.server import create_server

        from contest.embedded import background_work
        from contest.wsgi import application

        _prepare(demo)
        server = create_server(
            application,
            sockets=[listener],
            threads=_WEB_THREADS,
            connection_limit=1000,
            asyncore_use_poll=True,
            ident="Blotto Arena",
        )
        with background_work():
            url = settings.SITE_URL or address(host, listener)
            click.echo(f"Blotto Arena is serving {url}/ (Ctrl-C stops it)")
            server.run()


def _prepare(demo: bool) -> None:
    from contest.domain import accounts
    from contest.domain.demo import ensure_demo

    click.echo(f"Data directory: {data_dir()}")
    migrate()
    if password := accounts.create_first_operator():
        name = accounts.FIRST_USERNAME
        click.echo(
            f"\nSign in at /accounts/login/ with this new account:\n"
            f"  username: {name}\n"
            f"  password: {password}\n"
            f"It is shown only once. `blotto changepassword {name}` sets another.\n"
        )
    if demo:
        ensure_demo(accounts.first_operator())


@contextmanager
def _sole_server() -> Iterator[None]:
    from filelock import FileLock, Timeout

    try:
        lock = FileLock(data_dir() / "serve.lock").acquire(blocking=False)
    except Timeout:
        raise click.ClickException(
            f"Another `blotto serve` is using {data_dir()}. Stop it, or set BLOTTO_DATA_DIR."
        ) from None
    with lock:
        yield
