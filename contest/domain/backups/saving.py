"""Taking a backup while the site runs."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from io import BufferedWriter
from pathlib import Path
from typing import IO, Any, cast
from zipfile import ZIP_DEFLATED, ZipFile

from django.conf import settings
from django.db import connection, transaction
from django.db.migrations.loader import MigrationLoader
from django.utils import timezone

from contest.config.data_dir import atomic_write
from contest.domain.backups import tables
from contest.domain.backups.manifest import SECRET_KEY, Manifest, member_of
from contest.domain.errors import WrongState


def write_backup(stream: IO[bytes]) -> Manifest:
    """Write every table as it stood at one instant. The stream need not be seekable."""
    with _snapshot():
        made_at = timezone.now().isoformat(timespec="seconds")
        loader = MigrationLoader(connection)
        applied = sorted(loader.applied_migrations)
        if not applied:
            raise WrongState("The database is empty. Check DATABASE_URL and BLOTTO_DATA_DIR.")
        if not set(applied) <= loader.graph.nodes.keys():
            raise WrongState("A later release has migrated the database. Back it up with that one.")
        found = tables.tables_of(loader.project_state(cast(Any, applied)))
        with ZipFile(stream, "w", ZIP_DEFLATED, compresslevel=3) as backup:
            manifest = Manifest(
                made_at=made_at,
                migrations=[list(migration) for migration in applied],
                columns={name: list(tables.columns_of(table)) for name, table in found.items()},
                rows={name: _write_table(backup, name, table) for name, table in found.items()},
            )
            backup.writestr(SECRET_KEY, settings.SECRET_KEY)
            manifest.write(backup)  # Last, so that an interrupted backup has no manifest.
    return manifest


def copy_sqlite_file(name: str) -> Path | None:
    """Keep the database as it is now in the data directory, if it is SQLite and not empty."""
    if connection.vendor != "sqlite" or not connection.introspection.table_names():
        return None
    path: Path = settings.DATA_DIR / "copies" / f"{name}.sqlite3"
    path.parent.mkdir(mode=0o700, exist_ok=True)
    # Copying the file itself would miss whatever is still in the write-ahead log.
    with atomic_write(path) as draft, closing(sqlite3.connect(draft)) as copy:
        connection.connection.backup(copy)
    return path


def _write_table(backup: ZipFile, name: str, table: tables.Table) -> int:
    count = 0
    member: Any = backup.open(member_of(name), "w", force_zip64=True)
    with BufferedWriter(member, 1 << 18) as buffered:
        for line in tables.read_lines(table):
            buffered.write(line)
            count += 1
    return count


@contextmanager
def _snapshot() -> Iterator[None]:
    """A view of the database that no writer changes, and that keeps no writer waiting."""
    with connection.cursor() as cursor:
        if connection.vendor == "postgresql":
            with transaction.atomic():
                cursor.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY")
                yield
            return
        cursor.execute("BEGIN DEFERRED")  # atomic() would take the write lock.
        try:
            yield
        finally:
            connection.connection.rollback()
