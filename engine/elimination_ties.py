"""Which entries left an elimination on a tie-break, found by replaying it in the known order."""

import numpy as np
from numpy.typing import NDArray

from engine._fight import by_castle, play_one
from engine.control import Progress
from engine.plans import Plans
from engine.ranking import measure
from engine.rules import Rules
from engine.scoring import Tally

__all__: list[str] = []

TIE_BREAKS = ("", "wins", "earlier_stage", "draw")


def find_ties(
    plans: Plans, opening: Tally, ranks: NDArray[np.int64], rules: Rules, progress: Progress
) -> tuple[list[int], list[int]]:
    """From the winner down: how many others were level with each entry as it left, and the index
    in TIE_BREAKS of the last tie-break that was needed.
    """
    count, order = len(plans), np.argsort(ranks)
    troops = by_castle(plans[order], rules)
    points, wins = measure(opening, "match_points", rules)[order], opening.wins[order]
    win, tie = rules.result_weights
    # A 64-bit hash of the match points earned from each leaver stands for all earlier stages.
    history = np.zeros(count, np.int64)
    salts = np.random.PCG64(0).random_raw(count).view(np.int64)
    level_with, decided_by = [0] * count, [0] * count
    # Those still in are always the entries before the leaver.
    for leaver in range(count - 1, 0, -1):
        level = np.flatnonzero(points[:leaver] == points[leaver])
        level_with[leaver] = len(level)
        for key in wins, history:
            decided_by[leaver] += bool(len(level))
            level = level[key[level] == key[leaver]]
        decided_by[leaver] += bool(len(level))

        its, theirs = play_one(troops[:, [leaver]], troops[:, :leaver], rules)
        earned = win * (theirs > its) + tie * (theirs == its)
        points[:leaver] -= earned
        wins[:leaver] -= theirs > its
        history[:leaver] += earned * salts[leaver]
        if leaver % 32 == 0:
            progress(1 - (leaver / count) ** 2)
    return level_with, decided_by
