"""The deadline rush: many guests enter at once while others read a leaderboard.

It starts each set-up on loopback, with every commit flushed to disk. The clients run on the same
machine, so they take their share of it. Any 5xx, or any entry lost or doubled, fails the run.
"""

import argparse
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import numpy as np

from benchmarks.sites import Run, guests, positive, run_on_each_setup

TRIVIAL, FORM, SUBMIT, RECEIPT, LEADERBOARD = STEPS = (
    "/healthz, alone",
    "Load the form",
    "Submit",
    "Load the receipt",
    "Read a leaderboard",
)
PUBLISHED_ENTRIES = 1_000


class Rush(Run):
    def measure(self) -> None:
        options = self.options
        print(f"{options.clients} clients make {options.submissions:,} submissions,", end=" ")
        print(f"while {options.readers} read a leaderboard.")
        self.acknowledged: dict[str, list[int]] = {}
        self.published = self.publish_a_round(PUBLISHED_ENTRIES)
        self.route = self.site.new_round(guest_cap=options.submissions)
        self.site.api("POST", f"{self.route}open/")
        seconds = {TRIVIAL: self._crowd(self._ask_for_health)}
        over = threading.Event()
        with ThreadPoolExecutor(options.readers) as pool:
            readers = [pool.submit(self._read, over) for _ in range(options.readers)]
            try:
                seconds |= dict.fromkeys(STEPS[1:], self._crowd(self._enter))
            finally:
                over.set()
            for reader in readers:
                reader.result()
        self.check_entries(self.route, self.acknowledged)
        self._report(seconds)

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

    def _ask_for_health(self, _: int) -> None:
        with closing(guests.Visitor(self.site.url)) as visitor:
            self.timed(TRIVIAL, lambda: visitor.send("/healthz")[0])

    def _enter(self, number: int) -> None:
        with closing(guests.Guest(self.site.url, self.route, f"Guest {number}")) as guest:
            loaded = self.timed(FORM, guest.load_form)
            if loaded and self.timed(SUBMIT, lambda: guest.submit()[0], 302):
                self.acknowledged[guest.name] = guest.allocation
                self.timed(RECEIPT, lambda: guest.send(guest.receipt)[0])

    def _read(self, over: threading.Event) -> None:
        with closing(guests.Visitor(self.site.url)) as visitor:
            while not over.is_set():
                self.timed(LEADERBOARD, lambda: visitor.send(f"/{self.published}")[0])

    def _report(self, seconds: dict[str, float]) -> None:
        print(
            f"{'':<20}Requests  Per second  p50 ms  p95 ms  Most ms  Rate × trivial  p95 × trivial"
        )
        rates = {step: len(self.waits[step]) / seconds[step] for step in STEPS}
        trivial_p95 = np.percentile(self.waits[TRIVIAL], 95) * 1000
        for step in filter(self.waits.get, STEPS):
            p50, p95, most = np.percentile(self.waits[step], [50, 95, 100]) * 1000
            print(
                f"{step:<20}{len(self.waits[step]):>8,}{rates[step]:>12.1f}{p50:>8.0f}{p95:>8.0f}"
                f"{most:>9.0f}{rates[step] / rates[TRIVIAL]:>16.3f}{p95 / trivial_p95:>15.1f}"
            )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--clients", type=positive, default=200)
    parser.add_argument("--submissions", type=positive, default=1_000)
    parser.add_argument("--readers", type=positive, default=10)
    parser.add_argument("--time-limit", type=positive, default=600, help="seconds for each crowd")
    run_on_each_setup(Rush, parser)
