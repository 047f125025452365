"""Reading a file of entries for an offline command."""

import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO

import click

from contest.formats.options import ReadOptions
from contest.formats.reader import read_file
from contest.formats.rows import EntryRow, FormatError, Rejection
from contest.management.terminal import progress_bar, warn
from engine.plans import Plans, stack_plans
from engine.rules import Rules

entries_file = click.Path(exists=True, dir_okay=False, allow_dash=True, path_type=Path)


@dataclass(frozen=True)
class Field:
    """What a file holds. ``plans`` has one row for each of ``entries``."""

    entries: list[EntryRow]
    plans: Plans
    rejected: list[Rejection]
    notes: list[str]


def read_field(
    path: Path, rules: Rules, options: ReadOptions | None = None, *, strict: bool = False
) -> Field:
    """Read a file, or standard input for ``-``, and report rejections and notes on standard error.

    An unreadable file ends the command, and so does any rejection when ``strict``.
    """
    entries: list[EntryRow] = []
    rejected: list[Rejection] = []
    try:
        with _open_seekable(path) as stream, progress_bar("Reading") as progress:
            reading = read_file(stream, rules, options)
            for count, row in enumerate(reading):
                if isinstance(row, EntryRow):
                    entries.append(row)
                else:
                    rejected.append(row)
                if count % 5000 == 0:
                    progress(reading.progress)
    except (FormatError, OSError) as error:
        raise click.ClickException(f"{path}: {error}") from error
    for rejection in rejected:
        warn(f"{path}, row {rejection.row}: {rejection.reason}")
    for note in reading.notes:
        warn(f"{path}: {note}")
    if strict and rejected:
        rows = "1 row is" if len(rejected) == 1 else f"{len(rejected):,} rows are"
        raise click.ClickException(f"{path}: {rows} illegal, and --strict allows none.")
    plans = stack_plans((entry.plan for entry in entries), rules)
    return Field(entries, plans, rejected, reading.notes)


@contextmanager
def _open_seekable(path: Path) -> Iterator[IO[bytes]]:
    with sys.stdin.buffer if str(path) == "-" else path.open("rb") as stream:
        if stream.seekable():
            yield stream
            return
        with tempfile.TemporaryFile() as copy:
            shutil.copyfileobj(stream, copy)
            copy.seek(0)
            yield copy
