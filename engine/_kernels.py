"""The inner loops of the look-up scorer. They share a file because numba caches by file.

A *tile* is a run of plans, one per vector lane. Its *table* holds, for each castle and each
level of troops, that castle's margin against every plan in the tile. One plan's margins against
the whole tile are then the sum of one table row per castle.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic
from numpy.typing import NDArray

from engine._jit import kernel

TILE_BYTES = 256
"""Four AVX-512 registers or eight AVX2 ones, so that a tile's margins never leave them."""

_MOST_IN_A_LANE = 127

_Array = NDArray[Any]


def _meet_tile_code(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    """Explicit vectors: LLVM will not keep a sum over a variable number of rows in registers."""
    table, starts, levels, counters = (
        context.make_array(kind)(context, builder, value)
        for kind, value in zip(signature.args[:4], arguments, strict=False)
    )
    lane = context.get_data_type(signature.args[0].dtype)
    lanes = TILE_BYTES * 8 // lane.width
    vector, word = ir.VectorType(lane, lanes), ir.IntType(64)
    zero = ir.Constant(vector, None)

    def item(array: Any, index: Any) -> Any:
        return builder.zext(builder.load(builder.gep(array.data, [index])), word)

    def vector_at(array: Any, index: Any) -> Any:
        return builder.bitcast(builder.gep(array.data, [index]), vector.as_pointer())

    castles = builder.extract_value(levels.shape, 1)
    first = builder.mul(arguments[4], castles)
    margins = cgutils.alloca_once(builder, vector)
    builder.store(zero, margins)
    with cgutils.for_range(builder, castles) as castle:
        start = item(starts, item(levels, builder.add(first, castle.index)))
        row = builder.load(vector_at(table, start), align=1)
        builder.store(builder.add(builder.load(margins), row), margins)

    counts = []
    for side, comparison in enumerate("><"):
        hits = builder.icmp_signed(comparison, builder.load(margins), zero)
        counter = vector_at(counters, word(side * lanes))
        counted = builder.sub(builder.load(counter, align=1), builder.sext(hits, vector))
        builder.store(counted, counter, align=1)
        count = builder.ctpop(builder.bitcast(hits, ir.IntType(lanes)))
        counts.append(builder.zext(builder.trunc(count, ir.IntType(16)), word))
    return context.make_tuple(builder, signature.return_type, counts)


def _meet_tile_types(
    typing_context: Any, table: Any, starts: Any, levels: Any, counters: Any, row: Any
) -> Any:
    pair = types.UniTuple(types.int64, 2)
    return pair(table, starts, levels, counters, types.int64), _meet_tile_code


_meet_tile = intrinsic(_meet_tile_types)
"""Play one row against a tile: add to each lane's counters, and return (wins, losses)."""


@kernel
def _fill_table(
    table: _Array,
    starts: _Array,
    thresholds: _Array,
    left: int,
    right: int,
    first_levels: _Array,
    values: _Array,
) -> None:
    """Write a tile's table, and where in it each level's row starts.

    Neighbouring levels share a row unless one is a threshold of some plan in the tile, so the
    table stays small however many levels there are.
    """
    lanes = TILE_BYTES // table.itemsize
    width = right - left
    for level in range(len(starts)):
        starts[level] = 0
    end = 0
    for castle in range(len(values)):
        tie_from, win_from = thresholds[castle, 0][left:right], thresholds[castle, 1][left:right]
        for lane in range(width):
            starts[tie_from[lane]] = starts[win_from[lane]] = 1
        value = values[castle]
        starts[first_levels[castle]] = 1
        for level in range(first_levels[castle], first_levels[castle + 1]):
            if starts[level]:
                row = table[end : end + lanes]
                for lane in range(width):
                    won = value if win_from[lane] <= np.int32(level) else 0
                    row[lane] = -value if np.int32(level) < tie_from[lane] else won
                # An empty lane ties every battle, and ties are not counted.
                for lane in range(width, lanes):
                    row[lane] = 0
                end += lanes
            starts[level] = end - lanes


@kernel
def play_tiles(
    edges: _Array,
    top: int,
    mutual: bool,
    thresholds: _Array,
    levels: _Array,
    weights: _Array,
    first_levels: _Array,
    values: _Array,
    table: _Array,
    starts: _Array,
    counters: _Array,
    of_rows: _Array,
    of_tiles: _Array,
) -> None:
    """Play the field's rows from ``top`` against tiles, and add up weighted wins and losses.

    When ``mutual``, the tiles are cut from the field itself, each from plans of one weight. A tile
    then skips the rows before it, which have met it already, and gives later rows their records.
    """
    lanes = len(counters) // 2
    rows_won, rows_lost = counters[:lanes], counters[lanes:]
    bottom = top + len(of_rows)
    for tile in range(len(edges) - 1):
        left, right = edges[tile], edges[tile + 1]
        row = max(top, left) if mutual else top
        if row >= bottom:
            break
        _fill_table(table, starts, thresholds, left, right, first_levels, values)
        tile_wins = of_tiles[0][left - edges[0] : right - edges[0]]
        tile_losses = of_tiles[1][left - edges[0] : right - edges[0]]
        tile_weight = weights[left] if mutual else 0
        while row < bottom:
            # The counters are as narrow as the lanes, so they are emptied before they overflow.
            weight, stop = weights[row], min(row + _MOST_IN_A_LANE, bottom)
            for lane in range(2 * lanes):
                counters[lane] = 0
            while row < stop and weights[np.uint64(row)] == weight:
                wins, losses = _meet_tile(table, starts, levels, counters, row)
                if row >= right:
                    of_rows[np.uint64(row - top), 0] += wins * tile_weight
                    of_rows[np.uint64(row - top), 1] += losses * tile_weight
                row += 1
            for lane in range(len(tile_wins)):
                tile_wins[lane] += rows_lost[lane] * weight
                tile_losses[lane] += rows_won[lane] * weight
