"""The whole site in one process."""

import os
import signal
import socket
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext

import click

from contest.datadir import data_dir
from contest.management.site import migrate, site

_WEB_THREADS = 8
_LOOPBACK = ("127.0.0.1", "localhost", "::1")
_EVERY_INTERFACE = ("0.0.0.0", "::")


@click.command()
@click.option("--demo", is_flag=True, help="Add a demo contest, unless it is there already.")
@click.option(
    "--host",
    default="127.0.0.1",
    show_default=True,
    help="Where to listen. 0.0.0.0 lets other machines in.",
)
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    default=8000,
    show_default=True,
    help="0 picks a free port.",
)
@click.option(
    "--web-only", is_flag=True, help="Leave background work to `blotto worker` and `blotto beat`."
)
def command(demo: bool, host: str, port: int, web_only: bool) -> None:
    """Run the site, its worker and its scheduler in one process."""
    if host not in _LOOPBACK and not os.environ.get("BLOTTO_URL"):
        # Nobody knows in advance what a laptop will be called on a classroom's network.
        os.environ.setdefault("BLOTTO_ALLOWED_HOSTS", "*")
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with site(), _sole_server(), _listen(host, port) as listener:
        from django.conf import settings
        from waitress.server import create_server

        from contest.embedded import background_work
        from contest.wsgi import application

        if web_only and settings.BROKER_URL == settings.EMBEDDED_BROKER:
            raise click.UsageError("--web-only needs CELERY_BROKER_URL, or no job would ever run.")
        _prepare(demo)
        server = create_server(
            application,
            sockets=[listener],
            threads=_WEB_THREADS,
            connection_limit=1000,
            asyncore_use_poll=True,
            ident="Blotto Arena",
        )
        with nullcontext() if web_only else background_work():
            address = settings.SITE_URL or _address(host, listener.getsockname()[1])
            click.echo(f"Blotto Arena is serving {address}/ (Ctrl-C stops it)")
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


def _listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host, port), family=family, backlog=1024)
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno and error.errno > 0 else "no such address"
        raise click.ClickException(
            f"Cannot listen on {host} port {port}: {cause}. Choose another --host or --port."
        ) from error


def _address(host: str, port: int) -> str:
    if host in _EVERY_INTERFACE:
        host = "localhost"
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
