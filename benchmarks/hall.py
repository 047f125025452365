"""A lecture hall: phones join a private class, all submit within ten seconds, and read the result.

Each phone does what static/js/phone.js does: it listens for news, or polls a server that pushes
none. This checkout runs on default settings. With --baseline, another checkout then runs the same
class, with its rate limits lifted so that every phone gets in. Against 2d9a161, which needs
waitress and gunicorn installed, the goals are half the time from Reveal to the last result with 300
phones, and a fifth of a submission's p95 with 1,000. Any unexpected answer here, or any entry lost
or doubled, fails the run.
"""

import argparse
import asyncio
import json
import math
import random
import re
import sys
import time
from contextlib import closing
from pathlib import Path
from typing import Any

from benchmarks.browser import Browser, Page, Unexpected, typed_entry
from benchmarks.sites import NO_RATE_LIMITS, ROOT, Run, argument_parser, positive, running_site

CONTEST = "contests/hall/"
POLL_SECONDS, CLOSED_SECONDS = (1.5, 3), (1, 3)
READING_SECONDS = 3
"""From the round's opening until the first phone submits."""
_STEPS = {"open": "Load the form", "closed": "See it close", "results": "Read the result"}


class Phone:
    def __init__(self, hall: "Hall", number: int) -> None:
        self.hall, self.name, self.random = hall, f"Phone {number}", random.Random(number)
        self.browser = Browser(hall.site.url)
        self.news: asyncio.Queue[dict[str, Any]] = asyncio.Queue()
        self.is_listening = False

    async def join(self, code: str) -> None:
        with self.hall.timing("Join"):
            self.show(await self.browser.open(f"/join/{code}/"))
        self.listener = asyncio.create_task(self._listen())

    def show(self, page: Page) -> None:
        found = re.search(r'data-poll="([^"]*)".*? data-version="([^"]*)"', page.text)
        if not found:
            raise Unexpected("phones that were not shown the class's page")
        self.page, (self.poll_url, self.version) = page, found.groups()

    async def enter(self, submit_at: float) -> None:
        await self.follow(until_phase="open")
        await self.follow(until_time=submit_at)
        with self.hall.timing("Submit"):
            next_url = await self.browser.submit(self.page, typed_entry(self.name))
        self.hall.entered.append(self.name)
        with self.hall.timing("See it stored"):
            self.show(await self.browser.open(next_url, self.page.script_headers))

    async def read_result(self) -> None:
        await self.follow(until_phase="results")
        if "You came" not in self.page.text:
            raise Unexpected("results without the phone's rank")

    async def follow(self, until_phase: str = "never", until_time: float = math.inf) -> None:
        while not self.version.startswith(until_phase) and time.perf_counter() < until_time:
            pulse = await self._next_pulse(until_time)
            if pulse and pulse["version"] != self.version:
                with self.hall.timing(_STEPS[pulse["phase"]]):
                    self.show(await self.browser.open(self.page.url, self.page.script_headers))

    async def _listen(self) -> None:
        with closing(Browser(self.hall.site.url)) as second_connection:
            async for pulse in second_connection.events(self.poll_url):
                self.is_listening = True
                if pulse["version"] != self.version:
                    self.news.put_nowait(pulse)

    async def _next_pulse(self, until_time: float) -> Any:
        """None if the time comes first."""
        left = until_time - time.perf_counter()
        if self.is_listening:
            pulse = await self._pushed(left)
            if pulse and pulse["phase"] == "closed":  # A phone is in no hurry to show that.
                return await self._pushed(self.random.uniform(*CLOSED_SECONDS)) or pulse
            return pulse
        pause = self.random.uniform(*POLL_SECONDS)
        await asyncio.sleep(min(pause, left))
        if pause > left:
            return None
        with self.hall.timing("Poll"):
            return json.loads((await self.browser.open(self.poll_url)).text)

    async def _pushed(self, seconds: float) -> Any:
        try:
            return await asyncio.wait_for(self.news.get(), min(seconds, 3600))
        except TimeoutError:
            return None


class Hall(Run):
    async def measure(self, options: argparse.Namespace) -> None:
        self.reveal_seconds = math.nan
        if options.reveal:
            self.published_round(options.phones)
        settings = {"title": "Hall", "visibility": "private", "admission": "join_code"}
        self.site.api("POST", "contests/", 201, json={"slug": "hall", **settings})
        slug = (await self._press("next_round"))["round"]
        try:
            async with asyncio.timeout(options.time_limit):
                await self._run_class(await self._admit(options.phones), options)
        except TimeoutError:
            self.problems["classes that did not end within --time-limit"] += 1
        else:
            self.check_entries(f"{CONTEST}rounds/{slug}/")

    async def _admit(self, count: int) -> list[Phone]:
        code = self.site.api("GET", f"{CONTEST}join-code/")["code"]
        arriving, admitted = (Phone(self, number) for number in range(count)), []

        async def door() -> None:
            for phone in arriving:
                with self.noting_problems():
                    await phone.join(code)
                    admitted.append(phone)

        await asyncio.gather(*(door() for _ in range(8)))
        return admitted

    async def _run_class(self, phones: list[Phone], options: argparse.Namespace) -> None:
        await self._press("open", minutes=10)
        first_at, have_entered = time.perf_counter() + READING_SECONDS, asyncio.Semaphore(0)

        async def play(phone: Phone) -> None:
            with closing(phone.browser), self.noting_problems():
                try:
                    await phone.enter(first_at + phone.random.uniform(0, options.seconds))
                finally:
                    have_entered.release()
                await phone.read_result()

        playing = [asyncio.create_task(play(phone)) for phone in phones]
        for _ in phones:
            await have_entered.acquire()
        if options.reveal:
            pressed_at = time.perf_counter()
            await self._press("reveal")
            while (await self._screen())["phase"] != "reveal":
                await asyncio.sleep(0.2)
            await self._press("show", step="place-1")
            print(f"The winner is on screen {time.perf_counter() - pressed_at:.1f} s after Reveal.")
            await asyncio.gather(*playing)
            self.reveal_seconds = time.perf_counter() - pressed_at
        for task in (*playing, *(phone.listener for phone in phones)):
            task.cancel()

    async def _screen(self) -> Any:
        return await asyncio.to_thread(self.site.api, "GET", f"{CONTEST}live/")

    async def _press(self, action: str, **details: object) -> Any:
        press = {"action": action, "position": (await self._screen())["position"], **details}
        return await asyncio.to_thread(self.site.api, "POST", f"{CONTEST}live/", json=press)


def run_hall(options: argparse.Namespace, checkout: Path, **env: str) -> Hall:
    print(f"\n{'This checkout' if checkout == ROOT else 'The baseline'}, {options.setup}:", end=" ")
    print(f"{options.phones:,} phones submit within {options.seconds} s", flush=True)
    with running_site(options.setup, checkout, **env) as site:
        hall = Hall(site)
        asyncio.run(hall.measure(options))
    hall.print_steps()
    if options.reveal:
        print(f"From Reveal to the last result: {hall.reveal_seconds:.1f} s")
    hall.print_problems()
    return hall


def main(options: argparse.Namespace) -> None:
    ours = run_hall(options, ROOT)
    if options.baseline:
        base = run_hall(options, options.baseline, **NO_RATE_LIMITS)
        ratio = ours.percentile("Submit", 95) / base.percentile("Submit", 95)
        print(f"\nA submission's p95 is {ratio:.3f} of the baseline's.")
        if options.reveal:
            ratio = ours.reveal_seconds / base.reveal_seconds
            print(f"From Reveal to the last result takes {ratio:.2f} of the baseline's time.")
    sys.exit(bool(ours.problems))


if __name__ == "__main__":
    parser = argument_parser(__doc__)
    parser.add_argument("--baseline", type=Path, help="another checkout to compare with")
    parser.add_argument("--phones", type=positive, default=300)
    parser.add_argument("--seconds", type=positive, default=10, help="within which all submit")
    parser.add_argument("--reveal", action=argparse.BooleanOptionalAction, default=True)
    parser.add_argument("--time-limit", type=positive, default=240, help="seconds for each class")
    main(parser.parse_args())
