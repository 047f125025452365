"""Results go to standard output; warnings and progress go to standard error."""

import csv
import json
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager

import click

from engine.control import Progress, no_progress


def print_json(result: object) -> None:
    click.echo(json.dumps(result))


def print_csv(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    writer = csv.writer(sys.stdout, lineterminator="\n")
    writer.writerow(header)
    writer.writerows(rows)


def warn(message: str) -> None:
    click.echo(message, err=True)


@contextmanager
def progress_bar(description: str) -> Iterator[Progress]:
    """A progress callback that draws a bar when standard error is a terminal."""
    if not sys.stderr.isatty():
        yield no_progress
        return
    from rich.console import Console
    from rich.progress import Progress as Bar

    with Bar(console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        task = bar.add_task(description, total=1)
        yield lambda share: bar.update(task, completed=share)
