"""A class plays duels in pairs, thinking for a few seconds before each turn.

Each phone does what static/js/phone.js does: it posts its plan, shows the answer, and fetches its
page when there is news. A turn's wait runs from the sending of its second plan until both phones
show the result. One pair first plays alone on the same server, and the goal is a p95 within ten
times theirs. Any unexpected answer, or any plan lost or played twice, fails the run.
"""

import argparse
import asyncio
import random
import re
import sys
import time
from collections import Counter, defaultdict
from contextlib import closing
from urllib.parse import urlencode

from benchmarks.browser import Browser, Page, Unexpected, plan_of
from benchmarks.sites import ROOT, Run, argument_parser, positive, running_site

ALONE, TOGETHER = "One pair alone", "The whole class"
GOAL = 10
_TURNS_ALONE, _THOUGHT_ALONE = 40, 0.5

Times = dict[tuple[str, int], list[float]]
"""By match and turn, a moment for each of the two phones."""


class Phone:
    def __init__(self, site_url: str, name: str) -> None:
        self.site_url, self.name, self.random = site_url, name, random.Random(name)
        self.browser, self.has_news, self.heard = Browser(site_url), asyncio.Event(), ""

    async def join(self, code: str) -> None:
        form = await self.browser.open(f"/join/{code}/")
        self.show(await self.browser.open(await self.browser.submit(form, {"name": self.name})))
        self.url, self.listener = self.page.url, asyncio.create_task(self._listen(self.poll_url))

    def show(self, page: Page) -> None:
        found = re.search(r'data-poll="([^"]*)".*? data-version="([^"]*)"', page.text)
        if not found or "notice error" in page.text:
            raise Unexpected("phones that were not shown their duel")
        self.page, (self.poll_url, self.version) = page, found.groups()

    async def play(self, turns: int, thought: float, sent: Times, shown: Times) -> None:
        await self._follow_until('name="turn"')
        for turn in range(1, turns + 1):
            await asyncio.sleep(self.random.uniform(thought / 2, 3 * thought / 2))
            url, hidden = self.page.form("turn")
            plan = {f"castle_{n}": s for n, s in enumerate(plan_of(f"{self.name} {turn}"), 1)}
            sent[hidden["match"], turn].append(time.perf_counter())
            body = urlencode(hidden | plan).encode()
            self.show(await self.browser.send(url, body, self.page.script_headers))
            await self._follow_until(f'data-turn="{turn}"')
            shown[hidden["match"], turn].append(time.perf_counter())

    async def _follow_until(self, mark: str) -> None:
        while mark not in self.page.text:
            await self.has_news.wait()
            self.has_news.clear()
            if self.heard != self.version:
                self.show(await self.browser.open(self.url, self.page.script_headers))

    async def _listen(self, url: str) -> None:
        with closing(Browser(self.site_url)) as second_connection:
            async for news in second_connection.events(url):
                self.heard = news["version"]
                self.has_news.set()


class Duels(Run):
    async def measure(self, options: argparse.Namespace) -> None:
        try:
            async with asyncio.timeout(options.time_limit):
                await self._run_class(ALONE, 2, _TURNS_ALONE, _THOUGHT_ALONE)
                await self._run_class(TOGETHER, 2 * options.pairs, options.turns, options.thought)
        except TimeoutError:
            self.problems["runs that did not end within --time-limit"] += 1

    async def _run_class(self, step: str, size: int, turns: int, thought: float) -> None:
        slug = step.lower().replace(" ", "-")
        contest, settings = f"contests/{slug}/", {"visibility": "private", "admission": "join_code"}
        self.site.api("POST", "contests/", 201, json={"slug": slug, "title": step, **settings})
        await self._press(contest, "next_round", duels={"turns": turns})
        await self._press(contest, "open")
        code = self.site.api("GET", f"{contest}join-code/")["code"]
        phones = [Phone(self.site.url, f"Phone {number}") for number in range(size)]
        for first in range(0, size, 8):
            await asyncio.gather(*(phone.join(code) for phone in phones[first : first + 8]))
        sent: Times = defaultdict(list)
        shown: Times = defaultdict(list)

        async def play(phone: Phone) -> None:
            with closing(phone.browser), self.noting_problems():
                await phone.play(turns, thought, sent, shown)
            phone.listener.cancel()

        await asyncio.gather(self._press(contest, "start"), *map(play, phones))
        self.waits[step] = [max(shown[turn]) - max(sent[turn]) for turn in shown]
        self._check_turns(contest, phones, turns)

    async def _press(self, contest: str, action: str, **details: object) -> None:
        def press() -> None:
            position = self.site.api("GET", f"{contest}live/")["position"]
            sent = {"action": action, "position": position, **details}
            self.site.api("POST", f"{contest}live/", json=sent)

        await asyncio.to_thread(press)

    def _check_turns(self, contest: str, phones: list[Phone], turns: int) -> None:
        rows = self.site.api("GET", f"{contest}rounds/round-1/exports/turns.json")["entries"]
        stored = Counter((row["name"], row["turn"], *row["allocation"]) for row in rows)
        sent = Counter(
            (phone.name, turn, *plan_of(f"{phone.name} {turn}"))
            for phone in phones
            for turn in range(1, turns + 1)
        )
        self.problems += {
            "plans lost": (sent - stored).total(),
            "plans doubled or never sent": (stored - sent).total(),
        }


def main(options: argparse.Namespace) -> None:
    print(f"{options.setup}: {2 * options.pairs:,} phones play {options.turns} turns", flush=True)
    with running_site(options.setup, ROOT) as site:
        run = Duels(site)
        asyncio.run(run.measure(options))
    run.print_steps()
    ratio = run.percentile(TOGETHER, 95) / run.percentile(ALONE, 95)
    print(f"The class's p95 is {ratio:.1f} times that of one pair alone. The goal is {GOAL}.")
    run.print_problems()
    sys.exit(bool(run.problems))


if __name__ == "__main__":
    parser = argument_parser(__doc__)
    parser.add_argument("--pairs", type=positive, default=150)
    parser.add_argument("--turns", type=positive, default=10)
    parser.add_argument("--thought", type=positive, default=5, help="mean seconds before a plan")
    parser.add_argument("--time-limit", type=positive, default=400, help="seconds")
    main(parser.parse_args())
