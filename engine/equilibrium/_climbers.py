"""Local search against a field of equal weights, by the fastest means that the rules allow.

A field here is genomes in columns. Scores are totals of gains.
"""

from functools import lru_cache

import numpy as np

from engine._compiled.general import General
from engine._cost import battle_seconds
from engine._fight import Integers
from engine._view import narrowest_integer
from engine.bots._fitness import climb_by
from engine.bots._run import Run
from engine.control import Control
from engine.equilibrium import _lanes
from engine.equilibrium._payoffs import Floats, payoff_of
from engine.plans import Plans
from engine.rules import Rules

_BATTLES_PER_JOB = 20_000_000
_MOVES_AT_ONCE = 4


class Climber:
    """Plays every battle in full, so it follows any rules."""

    most_opponents = 30_000
    overhead = 4_000
    """What a move costs besides its battles, in battles."""

    def __init__(self, rules: Rules) -> None:
        self.rules = rules
        self.lane = narrowest_integer(rules.army)
        self._kernels = [General(rules)]
        if payoff_of(rules) == "margin":
            self._kernels.append(General(rules, conceded=True))
        self.battles_per_second = 0.8 / (len(self._kernels) * battle_seconds(rules))

    def columns(self, genomes: Plans) -> Integers:
        return np.ascontiguousarray(genomes.T, self.lane)

    def field_scores(self, field: Integers, genomes: Plans) -> Floats:
        """Each of the field's plans' score against a few genomes."""
        return self._scores(field.T, genomes).astype(np.float64)

    def climb(
        self, run: Run, genomes: Plans, field: Integers, tries: int, heat: float = 0.0
    ) -> tuple[Plans, Floats]:
        """The genomes after some moves, and their scores. ``heat`` may allow moves downhill."""

        def fitness(moved: Plans) -> Plans:
            return self._scores(moved, field.T)

        genomes, scores = climb_by(
            run, fitness, genomes, tries, max(1, min(tries // 8, _MOVES_AT_ONCE))
        )
        return genomes, scores.astype(np.float64)

    def _scores(self, ours: Integers, theirs: Integers) -> Plans:
        castles = self.rules.castle_count
        sides = ours[:, :castles], theirs[:, :castles], np.ones(len(theirs), np.int64)
        tallies = [kernel.play_against(*sides, Control(1)) for kernel in self._kernels]
        wins, losses, points = tallies[0]
        gains: Plans = points - tallies[1][2] if len(tallies) > 1 else wins - losses
        return gains


class _LaneClimber(Climber):
    """Winning the battle under plain rules, where a move replays only two castles."""

    most_opponents = 250_000
    overhead = 2_000

    def __init__(self, rules: Rules) -> None:
        self.rules = rules
        self.lane = narrowest_integer(max(rules.army, sum(rules.castles)))
        self.battles_per_second = 1.5e10 / np.dtype(self.lane).itemsize
        self._game = np.array(rules.castles, self.lane), np.array(rules.leads_needed)

    def field_scores(self, field: Integers, genomes: Plans) -> Floats:
        totals = np.zeros(field.shape[1], np.int32)
        _lanes.add_results(genomes, np.ascontiguousarray(field), *self._game, totals)
        return totals.astype(np.float64)

    def climb(
        self, run: Run, genomes: Plans, field: Integers, tries: int, heat: float = 0.0
    ) -> tuple[Plans, Floats]:
        genomes, field = genomes.copy(order="C"), np.ascontiguousarray(field)
        draws, scores = run.rng.random((len(genomes), tries, 4)), np.empty(len(genomes), np.int64)

        def climb(rows: slice) -> None:
            _lanes.climb(genomes[rows], draws[rows], heat, field, *self._game, scores[rows])

        size = max(1, _BATTLES_PER_JOB // ((tries + 1) * field.shape[1]))
        jobs = [slice(start, start + size) for start in range(0, len(genomes), size)]
        if len(jobs) == 1:
            climb(jobs[0])
        else:
            for _ in run.control.run(climb, jobs):
                run.report(0.0)
        return genomes, scores.astype(np.float64)


@lru_cache(maxsize=4)
def climber_for(rules: Rules) -> Climber:
    fast = rules.is_plain and payoff_of(rules) == "match_points"
    return _LaneClimber(rules) if fast else Climber(rules)
