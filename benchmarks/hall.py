"""A lecture hall: phones poll, all submit within ten seconds, and all read their result.

Each phone is a thread that does what static/js/phone.js does, in a private class that it joins by
its code. Any unexpected answer, or any entry lost or doubled, fails the run.
"""

import argparse
import json
import random
import re
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np

from benchmarks.sites import Run, guests, positive, run_on_each_setup

TRIVIAL, POLL, FORM, SUBMIT, RECEIPT, RESULT, SCREEN = STEPS = (
    "/healthz, for a poll",
    "Poll",
    "Load the form",
    "Submit",
    "See it stored",
    "Read the result",
    "The projector's state",
)
POLL_SECONDS = (1.5, 3)
BASELINE_SECONDS = 6


class Phone:
    def __init__(self, hall: "Hall", number: int) -> None:
        self.hall, self.random = hall, random.Random(number)
        self.guest = guests.Guest(hall.site.url, f"{hall.contest}live/", f"Phone {number}")
        self.text = self.poll = self.version = ""

    def join(self) -> None:
        self.guest.send(f"/join/{self.hall.code}/")
        self.show(self.guest.send(self.guest.path)[2])

    def show(self, page: str) -> None:
        if found := re.search(r'data-poll="([^"]*)".*? data-version="([^"]*)"', page):
            self.poll, self.version = found.groups()

    def get(self, step: str, path: str) -> bool:
        def send() -> int:
            status, _, self.text = self.guest.send(path)
            return int(status)

        return self.hall.timed(step, send)

    def pause(self, until: float = np.inf) -> bool:
        """Wait for the next poll. False if ``until`` came first."""
        wait, left = self.random.uniform(*POLL_SECONDS), until - time.perf_counter()
        time.sleep(max(0, min(wait, left)))
        return wait < left

    def idle(self) -> None:
        end = time.perf_counter() + BASELINE_SECONDS
        while self.pause(end):
            self.get(TRIVIAL, "/healthz")

    def follow(self, phase: str, step: str) -> bool:
        """Poll until the class reaches a phase, fetching the page at each change."""
        while self.pause(self.hall.give_up_at):
            if self.get(POLL, self.poll):
                pulse = json.loads(self.text)
                if pulse["version"] != self.version:
                    name = step if pulse["phase"] == phase else "See it close"
                    if self.get(name, self.guest.path):
                        self.show(self.text)
            if self.version.startswith(phase):
                return True
        self.hall.problems.append(f"phones that never saw the phase “{phase}”")
        return False

    def play(self) -> None:
        hall, guest = self.hall, self.guest
        if not self.follow("open", FORM):
            return
        guest.fill_in(self.text)
        submit_at = hall.opened_at + POLL_SECONDS[1] + self.random.uniform(0, hall.options.seconds)
        while self.pause(submit_at):
            self.get(POLL, self.poll)
        if hall.timed(SUBMIT, lambda: guest.send(hall.action, guest.form)[0], 302):
            hall.acknowledged[guest.name] = guest.allocation
            self.get(RECEIPT, guest.path)
        hall.answered.append(guest.name)
        if self.follow("results", RESULT):
            hall.read_at.append(time.perf_counter())
            if "You came" not in self.text:
                hall.problems.append("results without the phone's place")


class Hall(Run):
    def measure(self) -> None:
        self.publish_a_round(self.options.phones)
        settings = {"title": "Hall", "visibility": "private", "admission": "join_code"}
        self.site.api("POST", "contests/", 201, json={"slug": "hall", **settings})
        self.contest = "contests/hall/"
        self.code = self.site.api("GET", f"{self.contest}join-code/")["code"]
        self.action = f"/{self.contest}live/?round={self._press('next_round')['round']}"
        self.acknowledged: dict[str, list[int]] = {}
        self.answered: list[str] = []
        self.read_at: list[float] = []
        phones = [Phone(self, number) for number in range(self.options.phones)]
        with ThreadPoolExecutor(8) as door:
            list(door.map(Phone.join, phones))
        with ThreadPoolExecutor(len(phones)) as pool:
            list(pool.map(Phone.idle, phones))
            slug = self._press("open", minutes=10)["round"]
            self.opened_at = time.perf_counter()
            self.give_up_at = self.opened_at + self.options.time_limit
            playing = pool.map(Phone.play, phones)
            self._watch(lambda _: len(self.answered) == len(phones))
            pressed_at = time.perf_counter()
            self._press("reveal")
            self._watch(lambda screen: screen["phase"] == "reveal")
            self._press("show", step="place-1")
            shown_at = time.perf_counter()
            self._watch(lambda _: len(self.read_at) + len(self.problems) >= len(phones))
            list(playing)
        for phone in phones:
            phone.guest.close()
        self.check_entries(f"{self.contest}rounds/{slug}/", self.acknowledged)
        self._report(pressed_at, shown_at)

    def _press(self, action: str, **details: object) -> Any:
        route = f"{self.contest}live/"
        press = {"action": action, "position": self.site.api("GET", route)["position"]}
        return self.site.api("POST", route, json=press | details)

    def _watch(self, is_ready: Callable[[Any], bool]) -> None:
        """As the projector does."""
        while True:
            started = time.perf_counter()
            screen = self.site.api("GET", f"{self.contest}live/")
            self.waits[SCREEN].append(time.perf_counter() - started)
            if is_ready(screen):
                return
            if time.perf_counter() > self.give_up_at:
                raise TimeoutError("The class did not get there within --time-limit.")
            time.sleep(0.5)

    def _report(self, pressed_at: float, shown_at: float) -> None:
        print(f"{self.options.phones} phones submit within {self.options.seconds} s.")
        print(f"{'':<22}Requests  p50 ms  p95 ms  Most ms  p95 × /healthz")
        trivial_p95 = np.percentile(self.waits[TRIVIAL], 95) * 1000
        for step in filter(self.waits.get, STEPS):
            p50, p95, most = np.percentile(self.waits[step], [50, 95, 100]) * 1000
            print(
                f"{step:<22}{len(self.waits[step]):>8,}{p50:>8.0f}{p95:>8.0f}{most:>9.0f}"
                f"{p95 / trivial_p95:>16.1f}"
            )
        last = max(self.read_at, default=np.nan)
        print(f"From pressing Reveal to the last phone: {last - pressed_at:.1f} s")
        print(f"From the winner on screen to the last phone: {last - shown_at:.1f} s,", end=" ")
        print(f"of which up to {POLL_SECONDS[1]} s is the pause between polls")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--phones", type=positive, default=300)
    parser.add_argument("--seconds", type=positive, default=10, help="within which all submit")
    parser.add_argument("--time-limit", type=positive, default=120, help="seconds for the round")
    run_on_each_setup(Hall, parser)
