"""The deadline rush: many guests enter at once while others read a leaderboard.

It starts each set-up on loopback, with every commit flushed to disk. The clients run on the same
machine, so they take their share of it. Any 5xx, or any entry lost or doubled, fails the run.
"""

import argparse
import shutil
import sys
import tempfile
import threading
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from http.client import HTTPException
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np

from engine.fields import human_like_field
from engine.rules import Rules

# By name, which keeps the tests' untyped code away from the type checker.
guests, production, servers, sites = (
    import_module(f"tests.{name}")
    for name in ("stack.guests", "stack.production", "stack.servers", "sites")
)

TRIVIAL, FORM, SUBMIT, RECEIPT, LEADERBOARD = STEPS = (
    "/healthz, alone",
    "Load the form",
    "Submit",
    "Load the receipt",
    "Read a leaderboard",
)
PUBLISHED_ENTRIES = 1_000
SETTINGS = {"BLOTTO_RATE_LIMIT_SCALE": "100000"}  # Every client has the same address.


class Rush:
    """One set-up's run, and what it measured."""

    def __init__(self, site: Any, options: argparse.Namespace) -> None:
        self.site, self.options = site, options
        self.waits: dict[str, list[float]] = defaultdict(list)
        self.seconds: dict[str, float] = {}
        self.problems: list[str] = []
        self.acknowledged: dict[str, list[int]] = {}
        self.published = self._publish_a_round()
        self.route = site.new_round(guest_cap=options.submissions)
        site.api("POST", f"{self.route}open/")

    def run(self) -> None:
        self.seconds[TRIVIAL] = self._crowd(self._ask_for_health)
        over = threading.Event()
        with ThreadPoolExecutor(self.options.readers) as pool:
            readers = [pool.submit(self._read, over) for _ in range(self.options.readers)]
            try:
                self.seconds |= dict.fromkeys(STEPS[1:], self._crowd(self._enter))
            finally:
                over.set()
            for reader in readers:
                reader.result()
        self._check_entries()

    def _publish_a_round(self) -> str:
        route: str = self.site.new_round()
        plans = human_like_field(Rules(), PUBLISHED_ENTRIES, seed=0).tolist()
        entries = [{"name": f"Plan {n}", "allocation": plan} for n, plan in enumerate(plans)]
        self.site.api("POST", f"{route}imports/", 201, json={"entries": entries})
        self.site.api("POST", f"{route}close/")
        self.site.score(route)
        self.site.api("POST", f"{route}publish/")
        return route

    def _crowd(self, visit: Callable[[int], None]) -> float:
        """The seconds that all the clients take to make one visit per submission."""
        started = time.perf_counter()

        def visit_in_time(number: int) -> None:
            if time.perf_counter() - started < self.options.time_limit:
                visit(number)
            else:
                self.problems.append("visits not made within the time limit")

        with ThreadPoolExecutor(self.options.clients) as pool:
            list(pool.map(visit_in_time, range(self.options.submissions)))
        return time.perf_counter() - started

    def _timed(self, step: str, request: Callable[[], int], expected: int = 200) -> bool:
        started = time.perf_counter()
        try:
            outcome: int | str = request()
        except (OSError, HTTPException) as error:
            outcome = type(error).__name__
        self.waits[step].append(time.perf_counter() - started)
        if outcome != expected:
            self.problems.append(f"answers of {outcome} to “{step}”")
        return outcome == expected

    def _ask_for_health(self, _: int) -> None:
        with closing(guests.Visitor(self.site.url)) as visitor:
            self._timed(TRIVIAL, lambda: visitor.send("/healthz")[0])

    def _enter(self, number: int) -> None:
        with closing(guests.Guest(self.site.url, self.route, f"Guest {number}")) as guest:
            loaded = self._timed(FORM, guest.load_form)
            if loaded and self._timed(SUBMIT, lambda: guest.submit()[0], 302):
                self.acknowledged[guest.name] = guest.allocation
                self._timed(RECEIPT, lambda: guest.send(guest.receipt)[0])

    def _read(self, over: threading.Event) -> None:
        with closing(guests.Visitor(self.site.url)) as visitor:
            while not over.is_set():
                self._timed(LEADERBOARD, lambda: visitor.send(f"/{self.published}")[0])

    def _check_entries(self) -> None:
        stored = Counter(
            (entry["name"], *entry["allocation"])
            for entry in self.site.listed(f"{self.route}entries/")
        )
        sent = Counter((name, *allocation) for name, allocation in self.acknowledged.items())
        self.problems += ["acknowledged entries lost"] * (sent - stored).total()
        self.problems += ["entries doubled or never acknowledged"] * (stored - sent).total()

    def report(self) -> None:
        print(
            f"{'':<20}Requests  Per second  p50 ms  p95 ms  Most ms  Rate × trivial  p95 × trivial"
        )
        rates = {step: len(self.waits[step]) / self.seconds[step] for step in STEPS}
        trivial_p95 = np.percentile(self.waits[TRIVIAL], 95) * 1000
        for step in filter(self.waits.get, STEPS):
            p50, p95, most = np.percentile(self.waits[step], [50, 95, 100]) * 1000
            print(
                f"{step:<20}{len(self.waits[step]):>8,}{rates[step]:>12.1f}{p50:>8.0f}{p95:>8.0f}"
                f"{most:>9.0f}{rates[step] / rates[TRIVIAL]:>16.3f}{p95 / trivial_p95:>15.1f}"
            )
        for problem, count in Counter(self.problems).items():
            print(f"FAILED: {count:,} {problem}")
        if not self.problems:
            print(f"No 5xx, and all {len(self.acknowledged):,} entries are stored exactly once.")


@contextmanager
def embedded_site(folder: Path) -> Iterator[Any]:
    with sites.Site(folder, **SETTINGS) as site:
        site.serve()
        yield site


@contextmanager
def production_site(folder: Path) -> Iterator[Any]:
    if servers.postgres_programs() is None or shutil.which("redis-server") is None:
        sys.exit("The production set-up needs PostgreSQL's server programs and redis-server.")
    with (
        servers.Postgres(durable=True) as postgres,
        servers.Redis() as redis,
        production.Production(folder, postgres, redis, **SETTINGS) as site,
    ):
        yield site


SETUPS = {"embedded": embedded_site, "production": production_site}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--clients", type=positive, default=200)
    parser.add_argument("--submissions", type=positive, default=5_000)
    parser.add_argument("--readers", type=positive, default=10)
    parser.add_argument("--time-limit", type=positive, default=600, help="seconds for each crowd")
    parser.add_argument("--setup", choices=SETUPS, help="only this one")
    options = parser.parse_args()
    print(f"{options.clients} clients make {options.submissions:,} submissions,", end=" ")
    print(f"while {options.readers} read a leaderboard.")
    failed = False
    for name in [options.setup] if options.setup else SETUPS:
        print(f"\n{name.capitalize()}")
        with tempfile.TemporaryDirectory() as folder, SETUPS[name](Path(folder)) as site:
            rush = Rush(site, options)
            rush.run()
            rush.report()
            failed = failed or bool(rush.problems)
    if failed:
        sys.exit(1)


def positive(text: str) -> int:
    if int(text) < 1:
        raise ValueError(text)
    return int(text)


if __name__ == "__main__":
    main()
