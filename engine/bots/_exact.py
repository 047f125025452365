"""The exact search under plain rules: setting up the boxes, and sharing them among threads.

The work is split among a fixed number of stacks, which advance in turns of fixed length and learn
of each other's finds only between turns. So the threads and the clock decide how far the search
gets, and nothing else.
"""

import numpy as np

from engine.bots import _boxes
from engine.bots._boxes import Ints, Ladders
from engine.bots._knapsack import best_by_points, useful_counts
from engine.bots._run import Run
from engine.plans import Plans, merge_identical
from engine.ranking import measure
from engine.rules import Rules
from engine.scoring import play_field

_STACKS = 32
_WORK_PER_TURN = 20_000_000
_WORK_ON_FRONTIER = 60_000_000
_MOST_FRONTIER_BOXES = 2_000


def prove(run: Run, field: Plans, plan: Plans) -> tuple[Plans, int]:
    """The best plan found, starting from ``plan``, and a ``ranking.measure`` that none passes."""
    rules = run.rules
    if rules.ranking == "mean_points":
        plan, bound = best_by_points(run, field, plan)
    else:
        score = int(measure(play_field(plan[None], field, rules), rules.ranking)[0])
        plan, bound = _Search(run, field, plan, score).finish()
    # Soldiers left over cannot hurt, and the most valuable castle is as good a place as any.
    plan = plan.copy()
    plan[np.argmax(rules.castles)] += rules.army - plan.sum()
    return plan, bound


def compile_kernel() -> None:
    """Every game shares one compiled kernel, so an empty search of the smallest will do."""
    ladders = _ladders(np.array([[0, 1]]), Rules(castles=(1, 1), soldiers=1))
    _Stack(ladders, np.empty((0, 2, 2), np.int64), np.empty(0, np.int64)).explore(0, 1)


class _Stack:
    """Open boxes with their bounds, and the multipliers that their search carries along."""

    def __init__(self, ladders: Ladders, boxes: Ints, bounds: Ints) -> None:
        self.ladders = ladders
        self.boxes, self.bounds = boxes, bounds
        self.trust = np.full(len(ladders.copies), 0.3)

    def explore(self, best: int, work: int) -> tuple[int, Ints]:
        """Search on. Returns the best score, and the rungs that reach it if it is new."""
        height = len(self.bounds)
        spare = 2 if work == 1 else 128
        boxes = np.empty((height + spare, *self.boxes.shape[1:]), np.int64)
        bounds = np.empty(height + spare, np.int64)
        boxes[:height], bounds[:height] = self.boxes, self.bounds
        rungs = np.empty(len(self.ladders.values), np.int64)
        height, best = _boxes.explore(
            self.ladders, boxes, bounds, height, self.trust, best, rungs, work
        )
        self.boxes, self.bounds = boxes[:height], bounds[:height]
        return best, rungs


class _Search:
    def __init__(self, run: Run, field: Plans, plan: Plans, score: int) -> None:
        self.run = run
        self.ladders = _ladders(field, run.rules)
        self.plan, self.score = plan, score
        self.most = len(field) * (1 + self.ladders.tie_score)

    def finish(self) -> tuple[Plans, int]:
        boxes, bounds = self._frontier()
        order = np.argsort(bounds, kind="stable")
        stacks = [
            _Stack(self.ladders, boxes[share], bounds[share])
            for share in (order[start::_STACKS] for start in range(_STACKS))
        ]
        first_gap = max(1, self._bound(stacks) - self.score)
        while self._bound(stacks) > self.score and not self.run.must_stop():
            self._take_turn([stack for stack in stacks if len(stack.bounds)])
            _share_with_idle(stacks)
            self.run.report(1 - (self._bound(stacks) - self.score) / first_gap)
        return self.plan, self._bound(stacks)

    def _frontier(self) -> tuple[Ints, Ints]:
        """Split the most promising box again and again, which brings the upper bound down."""
        bottoms = self.ladders.bottom_rungs
        tops = np.append(bottoms[1:], len(self.ladders.costs)) - 1
        boxes = np.empty((_MOST_FRONTIER_BOXES + 1, 2, len(bottoms)), np.int64)
        bounds = np.empty(len(boxes), np.int64)
        boxes[0], bounds[0], count = (bottoms, tops), self.most, 1
        stack = _Stack(self.ladders, boxes[:0], bounds[:0])
        for _ in range(
            min(_MOST_FRONTIER_BOXES, _WORK_ON_FRONTIER // len(self.ladders.members) + 1)
        ):
            if not count or self.run.must_stop():
                break
            top = int(bounds[:count].argmax())
            stack.boxes, stack.bounds = boxes[top, None], bounds[top, None]
            self._offer(*stack.explore(self.score, 1))
            count -= 1
            boxes[top], bounds[top] = boxes[count], bounds[count]
            for box, bound in zip(stack.boxes, stack.bounds, strict=True):
                boxes[count], bounds[count] = box, bound
                count += 1
        return boxes[:count], bounds[:count]

    def _take_turn(self, stacks: list[_Stack]) -> None:
        score = self.score
        for _, found in self.run.control.run(lambda s: s.explore(score, _WORK_PER_TURN), stacks):
            self._offer(*found)

    def _offer(self, score: int, rungs: Ints) -> None:
        if score > self.score:
            self.plan, self.score = self.ladders.costs[rungs], score

    def _bound(self, stacks: list[_Stack]) -> int:
        return max(int(stack.bounds.max(initial=self.score)) for stack in stacks)


def _share_with_idle(stacks: list[_Stack]) -> None:
    for idle in stacks:
        if not len(idle.bounds):
            busy = max(stacks, key=lambda stack: len(stack.bounds))
            idle.boxes, idle.bounds = busy.boxes[1::2], busy.bounds[1::2]
            busy.boxes, busy.bounds = busy.boxes[::2], busy.bounds[::2]


def _ladders(field: Plans, rules: Rules) -> Ladders:
    firsts, places = merge_identical(field)
    distinct = field[firsts]
    costs, spans, members, bottoms = [], [], [], []
    bottom_points = np.zeros(len(distinct))
    rungs = 0
    for castle, (value, lead) in enumerate(zip(rules.castles, rules.leads_needed, strict=True)):
        order = np.argsort(distinct[:, castle], kind="stable")
        counts = distinct[order, castle]
        cost = useful_counts(counts, lead, rules.army)
        # The opponents are sorted, so those that a count ties or beats come first.
        tied = castle * len(order) + np.searchsorted(counts, cost + lead, "left")
        beaten = castle * len(order) + np.searchsorted(counts, cost - lead, "right")
        newly_beaten = np.diff(beaten, prepend=beaten[0]) > 0
        tie_rung = rungs + newly_beaten * np.searchsorted(tied, beaten)
        spans.append(
            np.column_stack([np.roll(tied, 1), tied, np.roll(beaten, 1), beaten, tie_rung])
        )
        bottom_points[order[counts < lead]] += value
        costs.append(cost)
        members.append(order)
        bottoms.append(rungs)
        rungs += len(cost)
    return Ladders(
        costs=np.concatenate(costs),
        spans=np.concatenate(spans).astype(np.uint32),
        members=np.concatenate(members).astype(np.uint32),
        bottom_rungs=np.array(bottoms),
        bottom_points=bottom_points,
        values=np.array(rules.castles, np.float64),
        copies=np.bincount(places),
        army=rules.army,
        par=float(sum(rules.castles)),
        tie_score=int(rules.ranking == "match_points"),
    )
