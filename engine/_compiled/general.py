"""The kernel for any rules. Each plan of one side meets a tile of the other, and both are credited.

A *run* is some neighbouring plans in one tile that have the same weight: start, stop and weight.
"""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from engine._blocks import Counts
from engine._compiled.code import integer_kind
from engine._compiled.machine import add_to, aligned, loop, spread
from engine._compiled.tiles import Tiling
from engine._cost import battle_steps
from engine.control import Control
from engine.plans import Plans
from engine.rules import Rules

# A job's rows stay in the cache from tile to tile, and it ends soon enough to cancel promptly.
_ROWS_PER_JOB = 4_096
_STEPS_PER_JOB = 1_000_000_000
_NO_DIAGONAL = -(2**40)

_Side = tuple[NDArray[np.uint8], Counts]
"""Tiles and runs."""


class General:
    def __init__(self, rules: Rules) -> None:
        self._tiling = Tiling(rules)
        self._lanes = self._tiling.lanes
        self._play = self._tiling.compile(_source(self._tiling), 9)
        self._steps = battle_steps(rules)

    def play_each_other(
        self, plans: Plans, weights: Counts, leading: int, control: Control
    ) -> Counts:
        """Rows of wins, losses and points from the battles that the first ``leading`` fight."""
        tiles, runs = self._tiling.tiles(plans), runs_of(weights, self._lanes, leading)
        of_lanes, of_rows = self._meet(
            (tiles, runs[runs[:, 0] < leading]), (tiles, runs), control, mutual=True
        )
        of_rows[:, :leading] += of_lanes
        return of_rows

    def play_against(
        self, challengers: Plans, field: Plans, weights: Counts, control: Control
    ) -> Counts:
        """Rows of the challengers' wins, losses and points against the weighted field."""
        ones = np.ones(len(challengers), np.int64)
        ours = self._tiling.tiles(challengers), runs_of(ones, self._lanes)
        theirs = self._tiling.tiles(field), runs_of(weights, self._lanes)
        # Either side can take the lanes. Few plans, or many weights, would leave most of them idle.
        if len(ours[1]) * len(field) <= len(theirs[1]) * len(challengers):
            return self._meet(ours, theirs, control, mutual=False)[0]
        return self._meet(theirs, ours, control, mutual=False)[1]

    def _meet(
        self, in_lanes: _Side, in_rows: _Side, control: Control, *, mutual: bool
    ) -> tuple[Counts, Counts]:
        (lane_tiles, lane_runs), (row_tiles, row_runs), lanes = in_lanes, in_rows, self._lanes
        of_lanes = np.zeros((len(lane_tiles), 3, lanes), np.int64)
        of_rows = np.zeros((row_runs[-1, 1], 3), np.int64)
        height = max(1, _ROWS_PER_JOB // lanes)
        width = max(1, _STEPS_PER_JOB // (self._steps * lanes * min(_ROWS_PER_JOB, len(of_rows))))

        def work(job: tuple[slice, slice]) -> tuple[int, Counts, int, Counts]:
            across, down = lane_runs[job[0]], row_runs[job[1]]
            left, top = int(across[0, 0]) // lanes, int(down[0, 0])
            tile_count = int(across[-1, 0]) // lanes + 1 - left
            for_lanes = aligned(tile_count * 3 * lanes, np.int64).reshape(-1, 3, lanes)
            for_rows = np.zeros((down[-1, 1] - top, 3), np.int64)
            self._play(
                *(lane_tiles, across, len(across), row_tiles, down, len(down)),
                job[0].start - job[1].start if mutual else _NO_DIAGONAL,
                # Where the totals of plan 0 would be.
                for_lanes.ctypes.data - left * for_lanes.strides[0],
                for_rows.ctypes.data - top * for_rows.strides[0],
            )
            return left, for_lanes, top, for_rows

        shape = len(lane_runs), len(row_runs), width, height, mutual
        count = sum(
            len(range(left * mutual, shape[1], height)) for left in range(0, shape[0], width)
        )
        for done, (_, result) in enumerate(control.run(work, _jobs(*shape)), start=1):
            left, for_lanes, top, for_rows = result
            of_lanes[left : left + len(for_lanes)] += for_lanes
            of_rows[top : top + len(for_rows)] += for_rows
            control.report(done / count)
        totals = of_lanes.transpose(1, 0, 2).reshape(3, -1)[:, : lane_runs[-1, 1]], of_rows.T.copy()
        for side in totals:
            side[2] *= self._tiling.unit
        return totals


def runs_of(weights: Counts, lanes: int, cut: int = 0) -> Counts:
    """One row for each run. No run reaches across ``cut``."""
    starts_run = np.ones(len(weights) + 1, bool)
    starts_run[1:-1] = weights[1:] != weights[:-1]
    starts_run[::lanes] = starts_run[cut] = True
    edges = np.flatnonzero(starts_run)
    return np.column_stack([edges[:-1], edges[1:], weights[edges[:-1]]])


def _jobs(
    across: int, down: int, width: int, height: int, mutual: bool
) -> Iterator[tuple[slice, slice]]:
    for left in range(0, across, width):
        for top in range(left * mutual, down, height):
            yield slice(left, left + width), slice(top, top + height)


def read_run(name: str, runs: str, index: str) -> str:
    """The code that sets ``%name.start``, ``%name.stop`` and ``%name.weight``."""
    return "".join(
        f"""
        %{name}.{field}.at = getelementptr [3 x i64], ptr {runs}, i64 {index}, i64 {place}
        %{name}.{field} = load i64, ptr %{name}.{field}.at"""
        for place, field in enumerate(["start", "stop", "weight"])
    )


def _source(tiling: Tiling) -> str:
    """Every run across meets every run down, from the ``%diagonal`` on.

    On the diagonal a run meets itself, so only one side is credited.
    """
    lanes, (ours, theirs) = tiling.lanes, tiling.points
    kind = integer_kind(ours.low * lanes, ours.high * lanes)
    tests, wide, sums = f"<{lanes} x i1>", f"<{lanes} x i64>", f"<{lanes} x {kind}>"
    counts = f"<{lanes} x {ours.kind}>"
    extend = "bitcast" if lanes == 64 else "zext"
    widen = "bitcast" if kind == ours.kind else "sext"
    # What the lanes gather over one run of rows, which is too short to overflow them.
    gathered = {"wins": counts, "losses": counts, "points": sums}

    one_row = f"""
        {tiling.body}
        %wins.more = sext {tests} %won to {counts}
        %losses.more = sext {tests} %lost to {counts}
        %points.more = {widen} {counts} {ours.name} to {sums}
        %theirs = select {tests} %used, {counts} {theirs.name}, {counts} zeroinitializer
        %theirs.wide = {widen} {counts} %theirs to {sums}
        %theirs.sum = call {kind} @llvm.vector.reduce.add.v{lanes}{kind}({sums} %theirs.wide)
        %row.points = {"bitcast" if kind == "i64" else "sext"} {kind} %theirs.sum to i64"""
    for name, test in ("wins", "%lost"), ("losses", "%won"):
        one_row += f"""
            %row.{name}.bits = bitcast {tests} {test} to i{lanes}
            %row.{name}.wide = {extend} i{lanes} %row.{name}.bits to i64
            %row.{name}.used = and i64 %row.{name}.wide, %used.bits
            %row.{name} = call i64 @llvm.ctpop.i64(i64 %row.{name}.used)"""
    start = finish = ""
    for place, (name, vector) in enumerate(gathered.items()):
        start += f"\nstore {vector} zeroinitializer, ptr %{name}"
        one_row += f"""
            {add_to(name, vector, f"%{name}", f"%{name}.more")}
            %row.{name}.at = getelementptr [3 x i64], ptr %of_rows, i64 %row, i64 {place}
            %row.{name}.weighted = mul i64 %row.{name}, %credit
            {add_to(f"row.{name}", "i64", f"%row.{name}.at", f"%row.{name}.weighted")}"""
        # A test that holds was counted as −1.
        weights = "%weights" if name == "points" else "%negated"
        finish += f"""
            %{name}.all = load {vector}, ptr %{name}
            %{name}.used = select {tests} %used, {vector} %{name}.all, {vector} zeroinitializer
            %{name}.wide = {"bitcast" if vector == wide else "sext"} {vector} %{name}.used to {wide}
            %{name}.weighted = mul {wide} %{name}.wide, {weights}
            %{name}.at = getelementptr [3 x {wide}], ptr %of_lanes, i64 %tile.number, i64 {place}
            {add_to(f"lane.{name}", wide, f"%{name}.at", f"%{name}.weighted")}"""
    one_pair_of_runs = f"""
        {read_run("down", "%row_runs", "%b")}
        %is_itself = icmp eq i64 %b, %itself
        %credit = select i1 %is_itself, i64 0, i64 %across.weight
        {start}
        {loop("row", "%down.start", "%down.stop", one_row)}
        {spread("weights", "i64", "%down.weight", lanes)}
        %negated = sub {wide} zeroinitializer, %weights
        {finish}"""
    one_run_across = f"""
        {read_run("across", "%lane_runs", "%a")}
        %tile.number = udiv i64 %across.start, {lanes}
        %tile = getelementptr [{tiling.tile_bytes} x i8], ptr %lane_tiles, i64 %tile.number
        %length = sub i64 %across.stop, %across.start
        %spare = sub i64 64, %length
        %ones = lshr i64 -1, %spare
        %skipped = urem i64 %across.start, {lanes}
        %used.bits = shl i64 %ones, %skipped
        %used.narrow = {"bitcast" if lanes == 64 else "trunc"} i64 %used.bits to i{lanes}
        %used = bitcast i{lanes} %used.narrow to {tests}
        %itself = add i64 %a, %diagonal
        %first = call i64 @llvm.smax.i64(i64 %itself, i64 0)
        {loop("b", "%first", "%row_count", one_pair_of_runs)}"""
    allocations = "\n".join(f"%{name} = alloca {vector}" for name, vector in gathered.items())
    return f"""
        define void @run(
            ptr noalias %lane_tiles, ptr %lane_runs, i64 %lane_count,
            ptr noalias %row_tiles, ptr %row_runs, i64 %row_count,
            i64 %diagonal, ptr %of_lanes, ptr %of_rows
        ) #0 {{
            {allocations}
            {loop("a", 0, "%lane_count", one_run_across)}
            ret void
        }}"""
