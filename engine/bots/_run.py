"""The state of one bot's run: its random generator, time limit and progress."""

import time
from dataclasses import dataclass, field

import numpy as np

from engine.bots.champion import Generation, OnGeneration
from engine.bots.settings import BotSettings
from engine.control import Control
from engine.rules import Rules


@dataclass
class Run:
    rules: Rules
    settings: BotSettings
    control: Control
    on_generation: OnGeneration | None = None
    history: list[Generation] = field(default_factory=list)
    timed_out: bool = False

    def __post_init__(self) -> None:
        # Only the caller's thread draws, so the number of threads changes nothing.
        self.rng = np.random.default_rng(self.settings.seed)
        self._started = time.monotonic()
        self._share = 0.0

    def report(self, share: float) -> None:
        """Pass on progress, which never falls, or raise ``Cancelled``."""
        self._share = min(1.0, max(self._share, share, self._share_of_time()))
        self.control.report(self._share)

    def must_stop(self) -> bool:
        """Whether time is up. Ask only with work left, since a yes marks the run as cut short."""
        self.report(0.0)
        self.timed_out = self._share_of_time() >= 1
        return self.timed_out

    def record(self, best: float, mean: float) -> None:
        generation = Generation(len(self.history) + 1, float(best), float(mean))
        self.history.append(generation)
        if self.on_generation is not None:
            self.on_generation(generation)

    def _share_of_time(self) -> float:
        return (time.monotonic() - self._started) / self.settings.time_limit
