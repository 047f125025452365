"""Starting Django, for the commands that need the site's database."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

import click

from contest.datadir import data_dir
from contest.domain.errors import Refusal

if TYPE_CHECKING:
    from contest.models import User


def start_django() -> None:
    import django
    from django.core.exceptions import ImproperlyConfigured

    try:
        django.setup()
    except OSError as error:
        raise click.ClickException(
            f"Cannot use {error.filename or data_dir()}: {error.strerror}. "
            "BLOTTO_DATA_DIR must name a directory that you can write to."
        ) from error
    except (ImproperlyConfigured, ValueError) as error:
        raise click.ClickException(f"A setting is wrong: {error}") from error


@contextmanager
def site() -> Iterator[None]:
    """Start Django, and report the block's refusals and database faults as sentences."""
    start_django()
    from django.db import OperationalError

    try:
        yield
    except Refusal as refusal:
        raise click.ClickException(str(refusal)) from refusal
    except OperationalError as error:
        raise click.ClickException(f"The database cannot be used: {error}") from error


def needs_migrating() -> bool:
    from django.db import connection
    from django.db.migrations.executor import MigrationExecutor

    executor = MigrationExecutor(connection)
    return bool(executor.migration_plan(executor.loader.graph.leaf_nodes()))


def require_migrated() -> None:
    if needs_migrating():
        raise click.ClickException(
            "The database needs setting up. Run `blotto serve` or `blotto migrate` first."
        )


def require_broker(role: str) -> None:
    from contest.celery import worker_can_hear

    if not worker_can_hear():
        raise click.ClickException(
            f"`blotto {role}` needs CELERY_BROKER_URL. Without a broker, use `blotto serve`."
        )


def migrate() -> None:
    from django.core.management import call_command
    from filelock import FileLock

    with FileLock(data_dir() / "migrate.lock"):
        if needs_migrating():
            call_command("migrate", verbosity=0, interactive=False, skip_checks=True)


def user_named(username: str) -> "User":
    from contest.models import User

    if user := User.objects.filter(username__iexact=username, is_active=True).first():
        return user
    raise click.ClickException(f"There is no active user called “{username}”.")
