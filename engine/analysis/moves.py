"""The one move that would have gained most: some soldiers, from one castle to one other.

Where the budget allows a reserve, it is one more place to move from or to.
"""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from engine._arrays import Integers, Ints, narrowest_integer, sample_rows
from engine._compiled.battle import battle_seconds
from engine._fight import battle_cost, by_castle
from engine._numpy import NumpyScorer
from engine.control import Control
from engine.plans import Plans
from engine.ranking import ranking_scores, ranking_weights
from engine.rules import Rules
from engine.scoring import Tally, play_field

_MAX_PLAIN_PAIRINGS = 20_000_000
_MAX_OPERATIONS = 3_000_000_000
_MIN_SCREENING_OPPONENTS = 200
_MAX_MOVES = 12_000
_MAX_FINALISTS = 24
_MAX_MOVES_IN_FULL = 5_000_000
_MAX_SECONDS_IN_FULL = 60
_CELLS_PER_BLOCK = 500_000

_PLAIN_CELLS_PER_BLOCK = 250_000
_MAX_PLAIN_CELLS = 1_000_000_000
_OVERHEAD_IN_CELLS = 500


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
    if rules.is_lottery:  # Only distinct garrisons are played.
        cost = max(1, cost * min(count, rules.largest_army) // count)
    if rules.is_plain:
        pairs = _pairs(held, rules)
        rows = sample_rows(count, _MAX_PLAIN_PAIRINGS // len(pairs))
        theirs: Integers = by_castle(opponents[rows] if len(rows) < count else opponents, rules)
        moves, gains, finished = _search_plain(held, pairs, theirs, rules)
        grain, places = 1, None
    else:
        affordable = _MAX_OPERATIONS // (cost * min(count, _MIN_SCREENING_OPPONENTS))
        moves, grain, places = _candidates(held, rules, min(max(affordable, 4), _MAX_MOVES))
        rows = sample_rows(
            count, max(_MAX_OPERATIONS // (cost * len(moves)), _MIN_SCREENING_OPPONENTS)
        )
        gains = ranking_scores(_play(_after(held, moves), opponents[rows], rules), rules)
        finished = True

    screened = len(rows) < count
    room = min(max(_MAX_OPERATIONS // (2 * cost * count), 1), _MAX_FINALISTS) if screened else 1
    finalists = moves[np.lexsort([moves[:, 2], -gains])[:room]]
    scope = Scope(grain, places, len(rows) if screened else None, len(finalists), finished)
    return _best_of(finalists, held, opponents, rules), scope


def can_play_every_move(opponents: int, rules: Rules) -> bool:
    """Whether ``exact_move`` takes no more than a minute or so."""
    moves = rules.army * rules.castle_count
    seconds = moves * opponents * battle_seconds(rules)
    return moves <= _MAX_MOVES_IN_FULL and seconds <= _MAX_SECONDS_IN_FULL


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


def _best_of(finalists: Ints, held: Ints, opponents: Plans, rules: Rules) -> Move | None:
    # The plan itself comes first, so that a move has to do strictly better.
    finalists = np.vstack([[0, 0, 0], finalists[np.argsort(finalists[:, 2], kind="stable")]])
    plans = _after(held, finalists)
    tally = _play(plans, opponents, rules)
    best = int(ranking_scores(tally, rules).argmax())
    if best == 0:
        return None
    source, target = (None if at == rules.castle_count else int(at) for at in finalists[best, :2])
    return Move(source, target, int(finalists[best, 2]), plans[best], tally.take(np.array([best])))


def _pairs(held: Ints, rules: Rules, most_places: int | None = None) -> Ints:
    sources = np.argsort(-held, kind="stable")[: np.count_nonzero(held)]
    targets = np.argsort(-np.array(rules.castles), kind="stable")
    if rules.budget == "at_most":
        targets = np.append(targets, rules.castle_count)
    pairs = [(a, b) for a in sources[:most_places] for b in targets[:most_places] if a != b]
    return np.array(sorted(pairs), np.int64)


def _candidates(held: Ints, rules: Rules, most: int) -> tuple[Ints, int, int | None]:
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


def _after(held: Ints, moves: Ints) -> Plans:
    plans, rows = np.tile(held, (len(moves), 1)), np.arange(len(moves))
    plans[rows, moves[:, 0]] -= moves[:, 2]
    plans[rows, moves[:, 1]] += moves[:, 2]
    return plans[:, :-1]


def _play(plans: Plans, opponents: Plans, rules: Rules) -> Tally:
    if rules.is_lottery:
        return play_field(plans, opponents, rules, threads=1)
    weights = np.ones(len(opponents), np.int64)
    wins, losses, points = NumpyScorer(rules).play_against(plans, opponents, weights, Control(1))
    return Tally(wins, len(opponents) - wins - losses, losses, points, rules.point_scale)


class _PlainMoves:
    """Scores changes to two castles. The reserve is a last castle, worth nothing."""

    def __init__(self, held: Ints, theirs: Integers, rules: Rules) -> None:
        self.rules, self.held = rules, held
        self.theirs = np.vstack([theirs, np.zeros_like(theirs[:1])])
        self.needed = np.array([*rules.leads_needed, 1], theirs.dtype)[:, None]
        self.values = np.array([*rules.castles, 0], narrowest_integer(sum(rules.castles)))[:, None]
        places = np.arange(len(held))
        self.margins = self._margins(places, held)
        self.total = self.margins.sum(axis=0, dtype=self.margins.dtype)
        self.points = self._points(places, held)
        by_points = rules.ranking == "mean_points"
        self.before = 0 if by_points else int(self._results(self.total[None])[0])

    def gains(self, source: Ints, target: Ints, leave: Ints, arrive: Ints) -> Ints:
        height = max(1, _PLAIN_CELLS_PER_BLOCK // self.theirs.shape[1])
        left, grown = self.held[source] - leave, self.held[target] + arrive
        blocks = (slice(top, top + height) for top in range(0, len(source), height))
        scores = [self._score(source[b], left[b], target[b], grown[b]) for b in blocks]
        gains: Ints = np.concatenate([np.zeros(0, np.int64), *scores]) - self.before
        return gains

    def _score(self, source: Ints, left: Ints, target: Ints, grown: Ints) -> Ints:
        if self.rules.ranking == "mean_points":
            after = self._points(source, left) + self._points(target, grown)
            return after - self.points[source] - self.points[target]
        margins = self.total - self.margins[source]
        margins -= self.margins[target]
        margins += self._margins(source, left)
        margins += self._margins(target, grown)
        return self._results(margins)

    def _results(self, margins: Integers) -> Ints:
        win, tie = ranking_weights(self.rules)
        scores = (win - tie) * _count(margins > 0)
        return scores + tie * _count(margins >= 0) if tie else scores

    def _fight(self, places: Ints, troops: Ints) -> list[NDArray[np.bool]]:
        lead = troops.astype(self.theirs.dtype)[:, None] - self.theirs[places]
        return [lead >= self.needed[places], lead <= -self.needed[places]]

    def _margins(self, places: Ints, troops: Ints) -> Integers:
        won, lost = self._fight(places, troops)
        margins: Integers = (won.view(np.int8) - lost.view(np.int8)) * self.values[places]
        return margins

    def _points(self, places: Ints, troops: Ints) -> Ints:
        won, lost = self._fight(places, troops)
        shares = _count(won) + (_count(~lost) if self.rules.castle_tie == "split" else 0)
        points: Ints = shares * self.values[places, 0]
        return points


def _count(marks: NDArray[np.bool]) -> Ints:
    counts: Ints = np.bitwise_count(np.packbits(marks, axis=1)).sum(axis=1, dtype=np.uint32)
    return counts.astype(np.int64)


def _search_plain(
    held: Ints, pairs: Ints, theirs: Integers, rules: Rules
) -> tuple[Ints, Ints, bool]:
    """The moves tried (source, target, steps), their gains, and whether no other can be better.

    This is branch and bound on the steps moved. Under plain rules more soldiers never hurt, so no
    move of ``low`` to ``high`` steps beats the one in which ``low`` leave and ``high`` arrive.
    """
    evaluator = _PlainMoves(held, theirs, rules)
    spans = np.column_stack([pairs, np.ones(len(pairs), np.int64), held[pairs[:, 0]]])
    tried, gains, bounds = [], [], evaluator.gains(*spans.T)
    best, fewest, cells = 0, 0, 0
    while len(spans) and cells < _MAX_PLAIN_CELLS:
        cells += 2 * len(spans) * (theirs.shape[1] * evaluator.total.itemsize + _OVERHEAD_IN_CELLS)
        spans = spans[(bounds > best) | ((bounds == best) & (spans[:, 2] < fewest))]
        # Each span's middle move, then its two halves. A small field's cost is in numpy's calls.
        count, middle = len(spans), (spans[:, 2] + spans[:, 3]) // 2
        parts = np.concatenate([spans] * 3)
        parts[:count, 2] = parts[:count, 3] = middle
        parts[count : 2 * count, 3], parts[2 * count :, 2] = middle - 1, middle + 1
        parts = parts[parts[:, 2] <= parts[:, 3]]
        scores = evaluator.gains(*parts.T)
        tried.append(parts[:count, :3])
        gains.append(scores[:count])
        spans, bounds = parts[count:], scores[count:]
        if count:
            top = int(gains[-1].max())
            best, fewer = max((best, -fewest), (top, -int(middle[gains[-1] == top].min())))
            fewest = -fewer
    return np.vstack(tried), np.concatenate(gains), not len(spans)
