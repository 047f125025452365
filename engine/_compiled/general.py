"""The kernel for any rules: the battle's own vector code, with one plan in each lane."""

from typing import Any

from numpy.typing import NDArray

from engine._compiled.battle import ROW
from engine._compiled.code import integer_kind
from engine._compiled.kernel import Kernel, credit_row, function_source
from engine._compiled.machine import add_to, loop, spread
from engine._compiled.tiles import Tiling
from engine._cost import battle_seconds
from engine.plans import Plans
from engine.rules import Rules


class General(Kernel):
    longest_run = 127
    rows_to_set_up = 4

    def __init__(self, rules: Rules, *, conceded: bool = False) -> None:
        """With ``conceded``, each plan is credited with its opponents' points and not its own."""
        self._tiling = Tiling(rules)
        self._points = self._tiling.points[::-1] if conceded else self._tiling.points
        self.lanes, self.battle_seconds = self._tiling.lanes, battle_seconds(rules)
        self.function = self._tiling.compile(self._source())

    def pack(self, plans: Plans) -> NDArray[Any]:
        return self._tiling.tiles(plans)

    def _source(self) -> str:
        tiling, lanes, (ours, theirs) = self._tiling, self.lanes, self._points
        total = integer_kind(ours.low * self.longest_run, ours.high * self.longest_run)
        tests, points, sums, wide = (f"<{lanes} x {k}>" for k in ("i1", ours.kind, total, "i64"))
        widen = "bitcast" if total == ours.kind else "sext"
        of_tile, battles = tiling.code(inner=ROW)
        one_row = f"""
            {battles}
            %wins.more = sext {tests} %won to {points}
            %losses.more = sext {tests} %lost to {points}
            %points.more = {widen} {points} {ours.name} to {sums}
            %theirs = select {tests} %is_used, {points} {theirs.name}, {points} zeroinitializer
            %theirs.wide = {widen} {points} %theirs to {sums}
            %theirs.sum = call {total} @llvm.vector.reduce.add.v{lanes}{total}({sums} %theirs.wide)
            %row.units = {"bitcast" if total == "i64" else "sext"} {total} %theirs.sum to i64
            %row.points = mul i64 %row.units, {tiling.unit}"""
        for name, test in ("row.wins", "%lost"), ("row.losses", "%won"):
            one_row += f"""
                %{name}.all = bitcast {tests} {test} to i{lanes}
                %{name}.used = and i{lanes} %{name}.all, %used
                %{name}.wide = {"bitcast" if lanes == 64 else "zext"} i{lanes} %{name}.used to i64
                %{name} = call i64 @llvm.ctpop.i64(i64 %{name}.wide)"""
        one_row += credit_row("%row.wins", "%row.losses", "%row.points")

        start = before = after = ""
        # What the lanes gather over a run of rows. A test that holds counts as −1.
        gathered = ("wins", points, -1), ("losses", points, -1), ("points", sums, tiling.unit)
        for place, (name, vector, unit) in enumerate(gathered):
            start += f"\n%{name} = alloca {vector}"
            before += f"\nstore {vector} zeroinitializer, ptr %{name}"
            one_row += add_to(name, vector, f"%{name}", f"%{name}.more")
            after += f"""
                %{name}.all = load {vector}, ptr %{name}
                %{name}.used = select {tests} %is_used, {vector} %{name}.all,
                    {vector} zeroinitializer
                %{name}.wide = {"bitcast" if vector == wide else "sext"} {vector} %{name}.used
                    to {wide}
                %{name}.weight = mul i64 %down.weight, {unit}
                {spread(f"{name}.weights", "i64", f"%{name}.weight", lanes)}
                %{name}.weighted = mul {wide} %{name}.wide, %{name}.weights
                %{name}.at = getelementptr {wide}, ptr %tile.totals, i64 {place}
                {add_to(f"{name}.total", wide, f"%{name}.at", f"%{name}.weighted")}"""
        set_up_tile = f"""
            %tile = getelementptr [{tiling.tile_bytes} x i8], ptr %lane_plans, i64 %tile.number
            %is_used = bitcast i{lanes} %used to {tests}
            {of_tile}"""
        meet_run = before + loop("row", "%down.first", "%down.stop", one_row) + after
        return function_source(lanes, start, set_up_tile, meet_run)
