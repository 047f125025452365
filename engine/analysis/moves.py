"""The one move that would have gained most: some soldiers, from one castle to one other.

Where the budget allows a reserve, it is one more place to move from or to.
"""

import math
from dataclasses import dataclass

import numpy as np

from engine import _blocks
from engine._cost import battle_seconds
from engine._fight import Integers, by_castle
from engine.analysis import _plain_moves
from engine.analysis._plain_moves import Numbers
from engine.analysis.effort import battle_cost, sample
from engine.control import Control
from engine.plans import Plans
from engine.ranking import ranking_scores
from engine.rules import Rules
from engine.scoring import Tally, play_field

_MOST_PLAIN_PAIRINGS = 20_000_000
_MOST_OPERATIONS = 3_000_000_000
_FEWEST_TO_SCREEN_ON = 200
_MOST_MOVES = 12_000
_MOST_FINALISTS = 24
_MOST_MOVES_IN_FULL = 5_000_000
_MOST_SECONDS_IN_FULL = 60
_CELLS_PER_BLOCK = 500_000


@dataclass(frozen=True)
class Scope:
    """Which moves were considered.

    They were those in multiples of ``grain`` steps, and those that empty a place. If ``places`` is
    set, they ran from that many of the largest garrisons to that many of the most valuable castles.
    If ``screened_on`` is set, they met that many opponents, and only ``finalists`` met them all.
    ``finished`` is false if the search stopped at its limit.
    """

    grain: int = 1
    places: int | None = None
    screened_on: int | None = None
    finalists: int = 0
    finished: bool = True

    @property
    def is_exhaustive(self) -> bool:
        return self.finished and (self.grain, self.places, self.screened_on) == (1, None, None)


@dataclass(frozen=True, eq=False)
class Move:
    """``source`` and ``target`` are castles' indices, or None for the reserve."""

    source: int | None
    target: int | None
    steps: int
    plan: Plans
    tally: Tally


def best_move(plan: Plans, opponents: Plans, rules: Rules) -> tuple[Move | None, Scope]:
    """The move that raises the ranking measure most, if any does. The smallest wins a tie.

    The move's record is always from battles against every one of the opponents.
    """
    held = np.append(plan, rules.army - plan.sum())
    count, cost = len(opponents), battle_cost(rules)
    if rules.is_plain:
        pairs = _pairs(held, rules)
        rows = sample(count, _MOST_PLAIN_PAIRINGS // len(pairs))
        theirs: Integers = by_castle(opponents[rows] if len(rows) < count else opponents, rules)
        moves, gains, finished = _plain_moves.search(held, pairs, theirs, rules)
        grain, places = 1, None
    else:
        affordable = _MOST_OPERATIONS // (cost * min(count, _FEWEST_TO_SCREEN_ON))
        moves, grain, places = _candidates(held, rules, min(max(affordable, 4), _MOST_MOVES))
        rows = sample(count, max(_MOST_OPERATIONS // (cost * len(moves)), _FEWEST_TO_SCREEN_ON))
        gains = ranking_scores(_play(_after(held, moves), opponents[rows], rules), rules)
        finished = True

    screened = len(rows) < count
    room = min(max(_MOST_OPERATIONS // (2 * cost * count), 1), _MOST_FINALISTS) if screened else 1
    finalists = moves[np.lexsort([moves[:, 2], -gains])[:room]]
    scope = Scope(grain, places, len(rows) if screened else None, len(finalists), finished)
    return _best_of(finalists, held, opponents, rules), scope


def can_play_every_move(opponents: int, rules: Rules) -> bool:
    """Whether ``exact_move`` takes no more than a minute or so."""
    moves = rules.army * rules.castle_count
    seconds = moves * opponents * battle_seconds(rules)
    return moves <= _MOST_MOVES_IN_FULL and seconds <= _MOST_SECONDS_IN_FULL


def exact_move(plan: Plans, opponents: Plans, rules: Rules, control: Control) -> Move | None:
    """As ``best_move``, but every move meets every opponent, on the compiled scorer."""
    held = np.append(plan, rules.army - plan.sum())
    pairs = _pairs(held, rules)
    firsts = np.append(0, held[pairs[:, 0]].cumsum())
    total, size = int(firsts[-1]), _CELLS_PER_BLOCK // len(held)
    best = np.empty((0, 4), np.int64)  # Source, target, steps and score.
    for start in range(0, total, size):
        numbers = np.arange(start, min(start + size, total))
        pair = np.searchsorted(firsts, numbers, "right") - 1
        moves = np.column_stack([pairs[pair], numbers - firsts[pair] + 1])
        progress = control.part(start / total, (start + len(numbers)) / total).report
        tally = play_field(
            _after(held, moves), opponents, rules, threads=control.threads, progress=progress
        )
        best = np.vstack([best, np.column_stack([moves, ranking_scores(tally, rules)])])
        best = best[np.lexsort([best[:, 2], -best[:, 3]])[:1]]
    return _best_of(best[:, :3], held, opponents, rules)


def _best_of(finalists: Numbers, held: Numbers, opponents: Plans, rules: Rules) -> Move | None:
    # The plan itself comes first, so that a move has to do strictly better.
    finalists = np.vstack([[0, 0, 0], finalists[np.argsort(finalists[:, 2], kind="stable")]])
    plans = _after(held, finalists)
    tally = _play(plans, opponents, rules)
    best = int(ranking_scores(tally, rules).argmax())
    if best == 0:
        return None
    source, target = (None if at == rules.castle_count else int(at) for at in finalists[best, :2])
    own = [column[[best]] for column in (tally.wins, tally.ties, tally.losses, tally.points)]
    record = Tally(own[0], own[1], own[2], own[3], tally.point_scale)
    return Move(source, target, int(finalists[best, 2]), plans[best], record)


def _pairs(held: Numbers, rules: Rules, most_places: int | None = None) -> Numbers:
    sources = np.argsort(-held, kind="stable")[: np.count_nonzero(held)]
    targets = np.argsort(-np.array(rules.castles), kind="stable")
    if rules.budget == "at_most":
        targets = np.append(targets, rules.castle_count)
    pairs = [(a, b) for a in sources[:most_places] for b in targets[:most_places] if a != b]
    return np.array(sorted(pairs), np.int64)


def _candidates(held: Numbers, rules: Rules, most: int) -> tuple[Numbers, int, int | None]:
    """At most ``most`` moves, with the grain and the limit on places that it took."""
    pairs, places = _pairs(held, rules), None
    if len(pairs) > most:
        places = max(2, math.isqrt(most // 2))
        pairs = _pairs(held, rules, places)
    stocks = held[pairs[:, 0]]
    grains = (size * 10**power for power in range(13) for size in (1, 2, 5))
    grain = next(grain for grain in grains if (-(-stocks // grain)).sum() <= most)
    moves = [
        (source, target, min(steps, stock))
        for (source, target), stock in zip(pairs.tolist(), stocks.tolist(), strict=True)
        for steps in range(grain, stock + grain, grain)
    ]
    return np.array(moves, np.int64), grain, places


def _after(held: Numbers, moves: Numbers) -> Plans:
    plans, rows = np.tile(held, (len(moves), 1)), np.arange(len(moves))
    plans[rows, moves[:, 0]] -= moves[:, 2]
    plans[rows, moves[:, 1]] += moves[:, 2]
    return plans[:, :-1]


def _play(plans: Plans, opponents: Plans, rules: Rules) -> Tally:
    weights = np.ones(len(opponents), np.int64)
    wins, losses, points = _blocks.play_against(plans, opponents, weights, rules, Control(1))
    return Tally(wins, len(opponents) - wins - losses, losses, points, rules.point_scale)
