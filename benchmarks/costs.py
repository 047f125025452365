"""What the commonest requests cost over HTTP, in requests for /healthz.

One client at a time asks for each in turn, so that all meet the same state of the machine.
"""

import argparse
from contextlib import closing
from functools import partial
from typing import Any
from urllib.parse import urlsplit

import numpy as np

from benchmarks.sites import Run, guests, positive, run_on_each_setup

TRIVIAL = "/healthz"
FORM, POST, RECEIPT = ENTERING = ("The form", "The post", "The receipt")
PUBLISHED_ENTRIES = 1_000


class Costs(Run):
    def measure(self) -> None:
        published, route = self.publish_a_round(PUBLISHED_ENTRIES), self.site.new_round()
        self.site.api("POST", f"{route}open/")
        poll = self.site.api("GET", f"{route.partition('rounds/')[0]}live/")["poll"]
        pages = {"Leaderboard": "", "Story": "story/", "Embed": "embed/"}
        acknowledged = {}
        with closing(guests.Visitor(self.site.url)) as visitor:
            for number in range(self.options.repeats):
                self._read(TRIVIAL, visitor, "/healthz")
                self._read("A phone's poll", visitor, urlsplit(poll).path)
                for name, page in pages.items():
                    self._read(name, visitor, f"/{published}{page}")
                    etag = {"If-None-Match": visitor.headers["ETag"]}
                    self._read(f"{name}, with its ETag", visitor, f"/{published}{page}", etag)
                with closing(guests.Guest(self.site.url, route, f"Guest {number}")) as guest:
                    self._enter(guest)
                    acknowledged[guest.name] = guest.allocation
                    self._read("Leaderboard, with a session", guest, f"/{published}")
        self.check_entries(route, acknowledged)
        medians = {step: 1000 * np.median(waits) for step, waits in self.waits.items()}
        medians["Form, post and receipt"] = sum(medians[step] for step in ENTERING)
        print(f"{'':<30}Median ms  × /healthz")
        for step, median in medians.items():
            print(f"{step:<30}{median:>9.2f}{median / medians[TRIVIAL]:>12.1f}")

    def _read(self, step: str, visitor: Any, path: str, etag: dict[str, str] | None = None) -> None:
        send = partial(visitor.send, path, headers=etag)
        self.timed(step, lambda: send()[0], 304 if etag else 200)

    def _enter(self, guest: Any) -> None:
        guest.send("/healthz")  # Like every other step, the form finds its connection open.
        self.timed(FORM, guest.load_form)
        if self.timed(POST, lambda: guest.submit()[0], 302):
            self._read(RECEIPT, guest, guest.receipt)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=positive, default=200)
    run_on_each_setup(Costs, parser)
