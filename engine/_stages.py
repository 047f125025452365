"""The stages of an elimination, in numpy."""

import numpy as np

from engine._blocks import Counts
from engine._fight import by_castle, play_one
from engine.plans import Plans
from engine.rules import Rules

GONE = 2**62
"""The key of a slot whose entry has left. It stays above half of this, and the others below."""


class Stages:
    """Some plans, one to a slot. There may be spare slots after them."""

    def __init__(self, plans: Plans, rules: Rules) -> None:
        self._rules, self._troops = rules, by_castle(plans, rules)
        self.slots = len(plans)

    def play(self, keys: Counts, history: Counts, worth: Counts, digits: Counts) -> Counts:
        """Play a stage for each row of ``digits``. Returns each leaver's slot, wins and losses.

        By its loss, tie or win against the leaver, each slot has an item of ``worth`` taken from
        its key, and an item of the stage's digits added to its history.
        """
        leavers = np.empty((len(digits), 3), np.int64)
        for stage, digit in enumerate(digits):
            slot = self.bottom(keys, history)
            keys[slot] = GONE
            its, theirs = play_one(self._troops[:, [slot]], self._troops, self._rules)
            results = np.add(theirs > its, theirs >= its, dtype=np.intp)
            keys -= worth[results]
            history += digit[results]
            wins, _, losses = np.bincount(results[keys < GONE // 2], minlength=3)
            leavers[stage] = slot, wins, losses
        return leavers

    @staticmethod
    def bottom(keys: Counts, history: Counts) -> int:
        level = np.flatnonzero(keys == keys.min())
        return int(level[history[level].argmin()])
