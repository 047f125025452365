"""Fitness against one field, and local search on it, by the fastest means that the rules allow."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from engine.analysis.effort import battle_cost
from engine.bots import _climb
from engine.bots._genes import draw_seeds, shifted
from engine.bots._knapsack import CastlePoints
from engine.bots._run import Run
from engine.plans import Plans
from engine.ranking import ranking_scores, ranking_weights
from engine.rules import Rules
from engine.scoring import play_field

Scores = NDArray[np.int64]
"""In the integers of ``ranking.measure``."""

_NARROW_LIMIT = 16_000
_BATTLES_PER_JOB = 20_000_000
_OPERATIONS_PER_CLIMB = 10**9  # So that a long formula or a large board gets fewer battles.
_MOST_CALLS_PER_CLIMB = 200


@dataclass(frozen=True)
class Effort:
    """Search sizes that finish in seconds. They depend on the rules alone, never on a clock."""

    population: int
    generations: int
    most_opponents: int
    most_tries: int
    battles_per_climb: int

    def tries(self, opponents: int) -> int:
        """The moves that local search tries on each child."""
        return max(1, min(self.most_tries, self.battles_per_climb // opponents))


def effort_for(run: Run) -> Effort:
    rules = run.rules
    if not rules.is_plain and run.settings.reduced_effort:
        return Effort(24, 40, 1_500, 60, 500_000 // max(10, rules.castle_count))
    if not rules.is_plain:
        battles = min(10**6, _OPERATIONS_PER_CLIMB // battle_cost(rules))
        return Effort(120, 60, _climb.MOST_OPPONENTS, 1_500, battles)
    if rules.ranking == "mean_points":
        return Effort(40, 60, 10**9, 100, 10**9)
    return Effort(120, 60, _climb.MOST_OPPONENTS, 1_500, 2_500_000 if _is_narrow(rules) else 10**6)


def climb_by(
    run: Run, fitness: Callable[[Plans], Scores], genomes: Plans, tries: int, at_once: int = 1
) -> tuple[Plans, Scores]:
    """Hill climbing on any fitness, a whole population and ``at_once`` moves each at a time."""
    scores = fitness(genomes)
    firsts = np.arange(len(genomes)) * at_once
    for _ in range(tries // at_once):
        if run.must_stop():
            break
        moved = shifted(run.rng, genomes.repeat(at_once, axis=0))
        moved_scores = fitness(moved)
        best = firsts + moved_scores.reshape(-1, at_once).argmax(axis=1)
        moved, moved_scores = moved[best], moved_scores[best]
        genomes = np.where((moved_scores >= scores)[:, None], moved, genomes)
        scores = np.maximum(scores, moved_scores)
    return genomes, scores


class Evaluator:
    """Plays every battle through the scorer, so it follows any rules."""

    def __init__(self, run: Run, field: Plans) -> None:
        self.run = run
        self.field = field
        self.tries = effort_for(run).tries(len(field))

    def scores(self, genomes: Plans) -> Scores:
        rules, control = self.run.rules, self.run.control
        tally = play_field(
            genomes[:, : rules.castle_count],
            self.field,
            rules,
            threads=control.threads,
            cancelled=control.cancelled,
        )
        return ranking_scores(tally, rules)

    def improved(self, genomes: Plans, tries: int) -> tuple[Plans, Scores]:
        """The genomes after some random moves, kept where they are no worse, and their scores."""
        # Against a small field, a call to the scorer costs more than its battles.
        at_once = max(1, -(-tries // _MOST_CALLS_PER_CLIMB))
        return climb_by(self.run, self.scores, genomes, tries, at_once)


class _PointsEvaluator(Evaluator):
    """Mean points under plain rules, which add up castle by castle."""

    def __init__(self, run: Run, field: Plans) -> None:
        super().__init__(run, field)
        self._points = CastlePoints(field, run.rules)

    def scores(self, genomes: Plans) -> Scores:
        totals: Scores = self._points.of(np.arange(genomes.shape[1]), genomes).sum(axis=1)
        return totals


class _BattleEvaluator(Evaluator):
    """Wins or match points under plain rules, where a move replays only two castles."""

    def __init__(self, run: Run, field: Plans) -> None:
        super().__init__(run, field)
        self._lane = np.int16 if _is_narrow(run.rules) else np.int64
        self._columns = np.ascontiguousarray(field.T, self._lane)

    def scores(self, genomes: Plans) -> Scores:
        return self.improved(genomes, 0)[1]

    def improved(self, genomes: Plans, tries: int) -> tuple[Plans, Scores]:
        rules = self.run.rules
        genomes = genomes.copy()
        seeds = draw_seeds(self.run.rng, len(genomes))
        scores = np.empty(len(genomes), np.int64)
        values = np.array(rules.castles, self._lane)
        leads = np.array(rules.leads_needed, self._lane)
        win, tie = ranking_weights(rules)

        def climb(rows: slice) -> None:
            margins = np.empty((2, len(self.field)), self._lane)
            game = (self._columns, values, leads, win, tie)
            _climb.climb(genomes[rows], seeds[rows], tries, *game, margins, scores[rows])

        size = max(1, _BATTLES_PER_JOB // ((tries + 1) * len(self.field)))
        jobs = [slice(start, start + size) for start in range(0, len(genomes), size)]
        if len(jobs) == 1:
            climb(jobs[0])
        else:
            for _ in self.run.control.run(climb, jobs):
                self.run.report(0.0)
        return genomes, scores


def evaluator_for(run: Run, field: Plans) -> Evaluator:
    """An evaluator for a field, or for a seeded sample where the whole would take too long."""
    most = effort_for(run).most_opponents
    if len(field) > most:
        field = field[run.rng.choice(len(field), most, replace=False)]
    if not run.rules.is_plain:
        return Evaluator(run, field)
    return (_PointsEvaluator if run.rules.ranking == "mean_points" else _BattleEvaluator)(
        run, field
    )


def _is_narrow(rules: Rules) -> bool:
    return max(rules.army, sum(rules.castles)) <= _NARROW_LIMIT
