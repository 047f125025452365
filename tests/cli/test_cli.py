"""How the real program starts and ends."""

import errno
import os
import signal
import sqlite3
import subprocess
import sys
from unittest.mock import Mock

import click
import pytest
from django.db import OperationalError
from django.db.transaction import TransactionManagementError

from contest.cli.site import site as using_the_site
from tests.support.reference_data import INPUTS
from tests.support.sites import Site


def launch(site, *arguments, **streams):
    command = [*site.program, *map(str, arguments)]
    return subprocess.Popen(command, env=site.env, stderr=subprocess.PIPE, text=True, **streams)


def test_an_unknown_command_gets_a_suggestion(tmp_path):
    done = Site(tmp_path).run("bakup", check=False)
    assert done.returncode == 2
    assert done.stderr.endswith("There is no command 'bakup'. Did you mean 'backup'?\n")


def test_a_malformed_setting_is_one_sentence(tmp_path):
    done = Site(tmp_path, BLOTTO_DEBUG="perhaps").run("serve", check=False)
    assert done.stderr == "Error: A setting is wrong: BLOTTO_DEBUG must be true or false.\n"


def test_a_closed_pipe_ends_the_command_quietly(tmp_path):
    reading, writing = os.pipe()
    os.close(reading)
    process = launch(Site(tmp_path), "score", "--help", stdout=writing)
    os.close(writing)
    assert (process.communicate()[1], process.returncode) == ("", 141)


def test_an_interrupt_ends_the_command_without_a_traceback(tmp_path):
    process = launch(Site(tmp_path), "score", "-", stdin=subprocess.PIPE)
    process.stdin.write("1," * 500_000)  # More than a pipe holds, so the command is reading by now.
    process.send_signal(signal.SIGINT)
    assert (process.communicate()[1], process.returncode) == ("\nStopped.\n", 130)


def test_numba_is_not_loaded_under_the_lock_that_every_import_needs(tmp_path):
    """There it would deadlock with a job that is importing numpy.random on another thread."""
    script = """
import _imp, atexit, sys
from contest.cli.main import main
held = []
sys.addaudithook(lambda e, a: e == "import" and a[0] == "numba" and held.append(_imp.lock_held()))
atexit.register(lambda: print(set(held)))
atexit.register(__import__, "engine._jit")
main()
"""
    done = Site(tmp_path, program=[sys.executable, "-c", script]).run("--version")
    assert done.stdout.endswith("{False}\n")


@pytest.mark.slow
def test_only_the_first_run_says_that_it_is_compiling(tmp_path):
    site = Site(tmp_path, NUMBA_CACHE_DIR=str(tmp_path / "cache"))
    search = ["challenge", INPUTS / "clean.csv", "--population", "8", "--generations", "4"]
    first, second = (site.run(*search, "--format", "json") for _ in range(2))
    assert (first.stderr.count("Compiling"), second.stderr.count("Compiling")) == (1, 0)
    assert first.stdout == second.stdout


def write_in_a_broken_transaction():
    try:
        raise OperationalError("database or disk is full")
    finally:
        raise TransactionManagementError("An error occurred in the current transaction.")


@pytest.mark.parametrize(
    ("fault", "reason"),
    [
        (write_in_a_broken_transaction, "database or disk is full"),
        (sqlite3.OperationalError("disk I/O error"), "disk I/O error"),
        (OSError(errno.ENOSPC, "No space left on device"), "No space left on device"),
    ],
)
def test_a_full_disk_is_one_sentence(monkeypatch, fault, reason):
    monkeypatch.setattr("contest.cli.site.start_django", lambda: None)
    with pytest.raises(click.ClickException, match=reason), using_the_site():
        Mock(side_effect=fault)()
