"""The tuned scorer, for plain rules. See ``_kernels`` for tiles and tables."""

import itertools
import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from engine._blocks import Counts
from engine._kernels import TILE_BYTES, play_tiles
from engine._view import narrowest_integer
from engine.control import Control
from engine.plans import Plans
from engine.rules import Rules

# A job's rows stay in the cache from tile to tile, and it ends soon enough to cancel promptly.
_ROWS_PER_JOB = 16_384
_TILES_PER_JOB = 32
# Up to this many steps, a count of troops is its own level. Beyond, its rank in the field is.
_LARGEST_UNRANKED_ARMY = 1024
_CACHE_LINE = 64


@dataclass(frozen=True)
class _Job:
    """Some rows of the field against some tiles of challengers. It depends on no other job."""

    rows: range
    edges: Counts
    mutual: bool

    @property
    def size(self) -> int:
        """Rows times tiles, which is what the time depends on."""
        if not self.mutual:
            return len(self.rows) * (len(self.edges) - 1)
        return int((self.rows.stop - self.edges[:-1].clip(self.rows.start, self.rows.stop)).sum())


def play_each_other(
    plans: Plans, weights: Counts, leading: int, rules: Rules, control: Control
) -> Counts:
    """Rows of wins, losses and points from the battles that the first ``leading`` plans fight."""
    match = _Match(plans, plans, weights, rules, leading)
    # A tile holds plans of one weight.
    changes = [0, *(np.flatnonzero(np.diff(weights[:leading])) + 1), leading]
    lefts = [np.arange(start, stop, match.lanes) for start, stop in itertools.pairwise(changes)]
    return match.play(np.concatenate([*lefts, [leading]]), control, mutual=True)


def play_against(
    challengers: Plans, field: Plans, weights: Counts, rules: Rules, control: Control
) -> Counts:
    """Rows of the challengers' wins, losses and points against the weighted field."""
    if (weights[1:] < weights[:-1]).any():  # The kernel is fastest on runs of one weight.
        order = np.argsort(weights)
        field, weights = field.take(order, axis=0), weights[order]
    match = _Match(challengers, field, weights, rules)
    edges = np.append(np.arange(0, len(challengers), match.lanes), len(challengers))
    return match.play(edges, control, mutual=False)


class _Match:
    """Challengers and a weighted field, in the form that the kernel reads.

    Levels number the field's troop counts in order, castle after castle. A challenger's two
    thresholds at a castle are the lowest levels that tie with it and that beat it. With
    ``leading``, the challengers past that many meet only that many rows of the field.
    """

    def __init__(
        self,
        challengers: Plans,
        field: Plans,
        weights: Counts,
        rules: Rules,
        leading: int | None = None,
    ) -> None:
        self.meetings = [(slice(leading), slice(None))]
        if leading is not None and leading < len(challengers):
            self.meetings.append((slice(leading, None), slice(leading)))
        common = math.gcd(*rules.castles)
        lane_type = narrowest_integer(sum(rules.castles) // common)
        self.values = np.array([value // common for value in rules.castles], lane_type)
        self.lanes = TILE_BYTES // self.values.itemsize
        self.weights = weights.copy()  # A strided or read-only array would compile a second kernel.
        self.levels = np.empty(field.shape, np.uint32)
        self.thresholds = np.empty((rules.castle_count, 2, len(challengers)), np.int32)
        self.first_levels = np.zeros(rules.castle_count + 1, np.int64)
        self.points = np.zeros(len(challengers), np.int64)
        for castle in range(rules.castle_count):
            self._add_castle(castle, challengers[:, castle], field[:, castle], rules)

    def _add_castle(self, castle: int, ours: Counts, theirs: Counts, rules: Rules) -> None:
        lead = rules.leads_needed[castle]
        thresholds = ours + np.array([[1 - lead], [lead]])
        if rules.army <= _LARGEST_UNRANKED_ARMY:
            levels, count = np.ascontiguousarray(theirs), rules.army + 1
            np.minimum(np.maximum(thresholds, 0, out=thresholds), count, out=thresholds)
        else:
            troops, levels = np.unique(theirs, return_inverse=True)
            thresholds, count = np.searchsorted(troops, thresholds), len(troops)
        first = self.first_levels[castle]
        self.levels[:, castle] = levels + first
        self.thresholds[castle] = thresholds + first
        # One spare level above the rest, for thresholds that nobody reaches.
        self.first_levels[castle + 1] = first + count + 1

        # Points need no pairs: only how much of the field lies below each threshold.
        for some, rows in self.meetings:
            below = np.zeros(count + 1, np.int64)
            np.add.at(below[1:], levels[rows], self.weights[rows])
            beaten, beaten_or_tied = below.cumsum().take(thresholds[:, some])
            shares = beaten + beaten_or_tied if rules.castle_tie == "split" else beaten
            self.points[some] += rules.castles[castle] * shares

    def play(self, edges: Counts, control: Control, *, mutual: bool) -> Counts:
        """Rows of wins, losses and points for the challengers, cut into tiles at ``edges``."""
        totals = np.zeros((3, len(self.points)), np.int64)
        totals[2] = self.points
        jobs = self._jobs(edges, mutual)
        done, whole = 0, sum(job.size for job in jobs)
        for job, (of_rows, of_tiles) in control.run(self._play_job, jobs):
            totals[:2, job.edges[0] : job.edges[-1]] += of_tiles
            if mutual:
                totals[:2, job.rows.start : job.rows.stop] += of_rows.T
            done += job.size
            control.report(done / whole)
        return totals

    def _jobs(self, edges: Counts, mutual: bool) -> list[_Job]:
        count = len(self.levels)
        jobs = []
        for tile in range(0, len(edges) - 1, _TILES_PER_JOB):
            some_edges = edges[tile : tile + _TILES_PER_JOB + 1]
            first = edges[tile] if mutual else 0
            # Equal parts, because a short last one would build its tables for only a few rows.
            parts = math.ceil((count - first) / _ROWS_PER_JOB)
            cuts = [first + (count - first) * part // parts for part in range(parts + 1)]
            jobs += [_Job(range(*ends), some_edges, mutual) for ends in itertools.pairwise(cuts)]
        return jobs

    def _play_job(self, job: _Job) -> tuple[Counts, Counts]:
        level_count = int(self.first_levels[-1])
        table_rows = min(level_count, len(self.values) * (2 * self.lanes + 1))
        of_rows = np.zeros((len(job.rows), 2), np.int64)
        of_tiles = np.zeros((2, job.edges[-1] - job.edges[0]), np.int64)
        play_tiles(
            job.edges,
            job.rows.start,
            job.mutual,
            self.thresholds,
            self.levels,
            self.weights,
            self.first_levels,
            self.values,
            table=_aligned(table_rows * self.lanes, self.values.dtype),
            starts=np.empty(level_count, np.uint32),
            counters=_aligned(2 * self.lanes, self.values.dtype),
            of_rows=of_rows,
            of_tiles=of_tiles,
        )
        return of_rows, of_tiles


def _aligned(length: int, dtype: np.dtype[Any]) -> NDArray[Any]:
    """An empty array that starts on a cache line, so that no vector load straddles two."""
    size = length * dtype.itemsize
    memory = np.empty(size + _CACHE_LINE, np.uint8)
    skip = -memory.ctypes.data % _CACHE_LINE
    return memory[skip : skip + size].view(dtype)
