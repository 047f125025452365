"""Restoring a backup, in one transaction.

The tables are rebuilt as the backup's own migrations left them, filled, and then migrated like any
other database. So a backup from an older release needs no code of its own.
"""

import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import IO, Any
from zipfile import BadZipFile, ZipFile

from django.apps import apps
from django.conf import settings
from django.core.exceptions import ValidationError
from django.core.management import call_command
from django.core.management.color import no_style
from django.db import DataError, IntegrityError, connection, transaction
from django.db.migrations.executor import MigrationExecutor

from contest.domain.backups import tables
from contest.domain.backups.manifest import (
    FROM_LATER_RELEASE,
    NOT_A_BACKUP,
    SECRET_KEY,
    Manifest,
    member_of,
)
from contest.domain.errors import Invalid, WrongState
from contest.models import search_index

_FILLED_BY_MIGRATING = ("auth_permission", "django_content_type", "django_migrations")
_READ_ERRORS = (
    BadZipFile,
    EOFError,
    KeyError,
    TypeError,
    ValidationError,
    ValueError,
    zlib.error,
)


@dataclass(frozen=True)
class Restored:
    manifest: Manifest
    secret_key: str


def holds_data() -> bool:
    disposable = {*_FILLED_BY_MIGRATING, settings.CACHES["default"]["LOCATION"]}
    with connection.cursor() as cursor:
        for name in _site_tables() - disposable:
            cursor.execute(f"SELECT 1 FROM {connection.ops.quote_name(name)} LIMIT 1")
            if cursor.fetchall():
                return True
    return False


def restore_backup(stream: IO[bytes], *, replace: bool) -> Restored:
    """Make the database what the backup holds, or else leave it exactly as it was."""
    try:
        backup = ZipFile(stream)
    except BadZipFile as error:
        raise Invalid(NOT_A_BACKUP) from error
    with backup, _schema_transaction():
        with _reporting_damage():
            manifest = Manifest.read(backup)
            secret_key = backup.read(SECRET_KEY).decode()
            migrations = {(app, name) for app, name in manifest.migrations}
        if not replace and holds_data():
            raise WrongState(
                "The database already holds data. Restore into an empty one, or add --replace to "
                "discard what is there."
            )
        _require_no_other_connections()
        _drop_tables()
        rebuilt = _build_tables(migrations)
        with _reporting_damage():
            _fill(rebuilt, backup, manifest)
        _migrate_to_latest()
    return Restored(manifest, secret_key)


@contextmanager
def _schema_transaction() -> Iterator[None]:
    # SQLite changes tables inside a transaction only if foreign keys were switched off before it.
    with connection.constraint_checks_disabled(), transaction.atomic():
        yield


@contextmanager
def _reporting_damage() -> Iterator[None]:
    try:
        yield
    except (DataError, IntegrityError) as error:
        cause = str(error).partition("\n")[0]
        raise Invalid(f"The database refused a row, so nothing was changed: {cause}") from error
    except _READ_ERRORS as error:
        raise Invalid(f"The backup is damaged, so nothing was changed: {error}") from error


def _require_no_other_connections() -> None:
    if connection.vendor != "postgresql":
        return
    with connection.cursor() as cursor:
        # Autovacuum has no user, and is no reason to wait.
        cursor.execute(
            "SELECT 1 FROM pg_stat_activity WHERE datname = current_database() "
            "AND usename = current_user AND pid <> pg_backend_pid()"
        )
        if cursor.fetchall():
            raise WrongState("The database is in use. Stop web, every worker and beat first.")


def _site_tables() -> set[str]:
    """Known by prefix, so that a later release's tables count and another program's do not."""
    prefixes = ("django_", *(f"{app.label}_" for app in apps.get_app_configs()))
    return {name for name in connection.introspection.table_names() if name.startswith(prefixes)}


def _drop_tables() -> None:
    search_index.remove(connection)  # Its triggers queue the restored entries again.
    with connection.schema_editor() as editor:
        for name in _site_tables():
            editor.execute(editor.sql_delete_table % {"table": editor.quote_name(name)})


def _build_tables(migrations: set[tuple[str, str]]) -> dict[str, tables.Table]:
    executor: Any = MigrationExecutor(connection)
    if not migrations <= executor.loader.graph.nodes.keys():
        raise Invalid(FROM_LATER_RELEASE)
    full_plan = executor.migration_plan(executor.loader.graph.leaf_nodes())
    plan = [step for step in full_plan if (step[0].app_label, step[0].name) in migrations]
    return tables.tables_of(executor.migrate(targets=None, plan=plan))


def _migrate_to_latest() -> None:
    def check_pending(action: str, *_: object) -> None:
        if action == "apply_success":  # PostgreSQL alters no table that has checks pending.
            connection.check_constraints()

    executor: Any = MigrationExecutor(connection, check_pending)
    executor.migrate(executor.loader.graph.leaf_nodes())
    # Nothing is left to apply, but the command also makes permissions and the cache's table.
    call_command("migrate", verbosity=0, interactive=False, skip_checks=True)


def _fill(rebuilt: dict[str, tables.Table], backup: ZipFile, manifest: Manifest) -> None:
    operations = connection.ops
    if connection.vendor == "postgresql":
        with connection.cursor() as cursor:  # A migration that adds a key leaves it immediate.
            cursor.execute("SET CONSTRAINTS ALL DEFERRED")
    # A migration may have made rows of its own, which the backup holds too.
    operations.execute_sql_flush(operations.sql_flush(no_style(), list(rebuilt)))
    for name, table in rebuilt.items():
        with backup.open(member_of(name)) as lines:
            tables.write_lines(table, manifest.columns[name], lines)
        if table._base_manager.count() < manifest.rows[name]:
            raise ValueError(f"rows are missing from {name}")
    connection.check_constraints()
    with connection.cursor() as cursor:
        for statement in operations.sequence_reset_sql(no_style(), list(rebuilt.values())):
            cursor.execute(statement)
