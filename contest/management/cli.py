"""The entry point of both `blotto` and `manage.py`.

Commands load on demand, so the offline ones never pay for starting Django. Any name that is not
one of ours goes to Django: `migrate`, `changepassword`, `shell` and the rest.
"""

import os
import sys
from importlib import import_module

import click

from contest.datadir import keep_compiled_kernels

# Each is the `command` of the module with that name, dashes read as underscores.
COMMANDS = (
    "serve",
    "token",
    "load-riddler",
    "web",
    "worker",
    "beat",
    "score",
    "challenge",
    "spy",
    "night-king",
    "verify",
)


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return _django_command(cmd_name)
        module = import_module(f"contest.management.{cmd_name.replace('-', '_')}")
        command: click.Command = module.command
        return command


def _django_command(name: str) -> click.Command | None:
    from django.core.management import execute_from_command_line, get_commands

    from contest.management.site import start_django

    start_django()
    if name not in get_commands():
        return None

    @click.command(name, add_help_option=False, context_settings={"ignore_unknown_options": True})
    @click.argument("arguments", nargs=-1, type=click.UNPROCESSED)
    def forward(arguments: tuple[str, ...]) -> None:
        execute_from_command_line([sys.argv[0], name, *arguments])

    return forward


@click.group(
    cls=_Commands,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    epilog="Django's own commands work too, such as migrate, changepassword and shell.",
)
@click.version_option(package_name="blotto-arena", prog_name="Blotto Arena")
def cli() -> None:
    """Host, score and study Colonel Blotto tournaments."""


def main() -> None:
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "contest.settings")
    keep_compiled_kernels()
    cli()
