"""Sharing a time limit among the stages of a search.

A stage sizes its work from the seconds that it was *promised*, which follow from the limit alone,
so the same settings give the same answer. The clock only cuts short a stage that runs late.
"""

import time
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from engine.bots._run import Run
from engine.bots.settings import LIMITS, BotSettings
from engine.control import Control
from engine.rules import Rules

_GRACE = 0.3  # A late stage may take this share of the time promised to those after it.


class Stage(Run):
    seconds: float

    def seconds_left(self) -> float:
        return self.settings.time_limit * (1 - self._share_of_time())

    def must_stop(self) -> bool:
        was_cut_short, is_late = self.timed_out, super().must_stop()
        self.timed_out = was_cut_short or is_late
        return is_late


class Schedule:
    def __init__(self, rules: Rules, settings: BotSettings, control: Control) -> None:
        self._rules, self._settings, self._control = rules, settings, control
        self._started = time.monotonic()
        self._used = 0.0
        self._stages: list[Stage] = []

    @property
    def timed_out(self) -> bool:
        return any(stage.timed_out for stage in self._stages)

    def uncounted(self, work: Callable[[], object]) -> None:
        """Stop the clock, as for compiling."""
        paused = time.monotonic()
        work()
        self._started += time.monotonic() - paused

    def stage(self, share: float) -> Stage:
        """The next stage, with this share of what is left. It may use time that others saved."""
        start, limit = self._used, self._settings.time_limit
        self._used = end = start + share * (1 - start)
        left = self._started + (end + _GRACE * (1 - end)) * limit - time.monotonic()
        settings = replace(
            self._settings, time_limit=min(limit, max(left, LIMITS["time_limit"][0]))
        )
        stage = Stage(self._rules, settings, self._control.part(start, end))
        stage.seconds = (end - start) * limit
        stage.rng = np.random.default_rng([settings.seed, len(self._stages)])
        self._stages.append(stage)
        return stage
