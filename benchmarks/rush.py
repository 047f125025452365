"""The deadline rush: 30 clients load the form, post it and load the receipt, here and in oTree.

The goal is 3 times oTree's rate. oTree is installed from PyPI into a virtual environment of its
own, and runs otree_app/ on SQLite. Its participants are made and started beforehand, so both
servers answer the same three requests. The clients share the machine, whose speed may drift, so
the servers take turns. Any unexpected answer, or any entry lost or doubled, fails the run.
"""

import argparse
import asyncio
import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
import venv
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any
from urllib.parse import urljoin

import requests

from benchmarks.browser import Browser, Unexpected, typed_entry
from benchmarks.sites import (
    NO_RATE_LIMITS,
    ROOT,
    Run,
    argument_parser,
    positive,
    running_site,
    servers,
    sites,
)

OTREE = "otree==6.0.15"
TURNS = 4


class Rush(Run):
    def __init__(self, site: Any, form_urls: Sequence[str], clients: int) -> None:
        """Each client makes one entry to warm the server up."""
        super().__init__(site)
        self._clients, self._seconds = clients, 0.0
        self._guests = list(enumerate(form_urls))
        asyncio.run(self._enter(self._guests[:clients]))
        self.waits.clear()

    @property
    def rate(self) -> float:
        return len(self.waits["Load the receipt"]) / self._seconds

    def take_turn(self, turn: int) -> None:
        started = time.perf_counter()
        asyncio.run(self._enter(self._guests[self._clients + turn :: TURNS]))
        self._seconds += time.perf_counter() - started

    async def _enter(self, guests: Sequence[tuple[int, str]]) -> None:
        queue = iter(guests)
        await asyncio.gather(*(self._client(queue) for _ in range(self._clients)))

    async def _client(self, guests: Iterator[tuple[int, str]]) -> None:
        for number, url in guests:
            name = f"Guest {number}"
            with closing(Browser(url)) as browser, self.noting_problems():
                with self.timing("Load the form"):
                    form = await browser.open(url)
                with self.timing("Submit"):
                    receipt_url = await browser.submit(form, typed_entry(name))
                self.entered.append(name)
                with self.timing("Load the receipt"):
                    if name not in (await browser.open(receipt_url)).text:
                        raise Unexpected("receipts without the guest's name")


@contextmanager
def otree_forms(environment: Path, count: int) -> Iterator[list[str]]:
    """Run oTree's production server, and give the URL of each participant's form."""
    if not (environment / "bin/otree").exists():
        venv.create(environment, with_pip=True)
        subprocess.run([environment / "bin/pip", "install", "--quiet", OTREE], check=True)
    with tempfile.TemporaryDirectory() as folder:
        project = Path(shutil.copytree(ROOT / "benchmarks/otree_app", Path(folder, "project")))
        (project / "_static").mkdir()
        port = servers.free_port()
        host = f"127.0.0.1:{port}"
        env = {"PATH": str(environment.absolute() / "bin"), "OTREE_PRODUCTION": "1"}
        env["PYTHONUNBUFFERED"] = "1"
        server = sites.Process(
            ["otree", "prodserver", host], project / "log", env=env, cwd=project, process_group=0
        )
        try:
            server.wait_for_line("Running prodserver")
            sites.wait_for(lambda: _is_listening(port), "oTree to listen")
            wanted: dict[str, str | int] = {
                "session_config_name": "blotto",
                "num_participants": count,
            }
            session = requests.post(f"http://{host}/api/sessions", json=wanted, timeout=300)
            session.raise_for_status()
            link = session.json()["session_wide_url"]
            yield [_first_page(link) for _ in range(count)]
        finally:
            os.killpg(server.popen.pid, signal.SIGKILL)  # It starts a second process.
            server.popen.wait()


def _is_listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def _first_page(url: str) -> str:
    while "/p/" not in url:
        answer = requests.get(url, allow_redirects=False, timeout=60)
        url = urljoin(url, answer.headers["Location"])
    return url


def main(options: argparse.Namespace) -> None:
    clients, count = options.clients, options.clients + options.entries
    with (
        running_site(options.setup, **NO_RATE_LIMITS) as site,
        otree_forms(options.otree_environment, clients + options.otree_entries) as urls,
    ):
        route = site.new_round(guest_cap=count)
        site.api("POST", f"{route}open/")
        ours, theirs = (
            Rush(site, [f"{site.url}/{route}"] * count, clients),
            Rush(None, urls, clients),
        )
        for turn in range(TURNS):
            ours.take_turn(turn)
            theirs.take_turn(turn)
        ours.check_entries(route)

    for server, run in ((f"Blotto Arena, {options.setup}", ours), ("oTree", theirs)):
        print(f"{server}: {clients} clients")
        run.print_steps()
        run.print_problems()
        print()
    print(f"Entries a second: {ours.rate:.1f} here and {theirs.rate:.1f} in oTree,", end=" ")
    print(f"a ratio of {ours.rate / theirs.rate:.2f}. The goal is at least 3.")
    sys.exit(bool(ours.problems or theirs.problems))


if __name__ == "__main__":
    parser = argument_parser(__doc__)
    parser.add_argument("--clients", type=positive, default=30)
    parser.add_argument("--entries", type=positive, default=1_440)
    parser.add_argument("--otree-entries", type=positive, default=480)
    parser.add_argument(
        "--otree-environment",
        type=Path,
        default=ROOT / ".otree_cache",
        help="made if it is missing",
    )
    main(parser.parse_args())
