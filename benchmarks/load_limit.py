"""How fast this processor can read its first-level cache, doing nothing else but add."""

import time
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic
from numpy.typing import NDArray

from engine._jit import kernel

_ROW_BYTES = 512  # Enough independent sums that no addition waits for another.
_ROWS = 32
_READS = 50_000_000
_CACHE_LINE = 64


def _sum_rows_code(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
    table = context.make_array(signature.args[0])(context, builder, arguments[0])
    vector = ir.VectorType(ir.IntType(8), _ROW_BYTES)
    rows = builder.bitcast(table.data, vector.as_pointer())
    total = cgutils.alloca_once_value(builder, ir.Constant(vector, None))
    with cgutils.for_range(builder, arguments[1]) as read:
        row = builder.load(builder.gep(rows, [builder.and_(read.index, arguments[2])]), align=1)
        builder.store(builder.add(builder.load(total), row), total)
    builder.store(builder.load(total), rows, align=1)


def _sum_rows_types(typing_context: Any, table: Any, reads: Any, mask: Any) -> Any:
    return types.void(table, types.int64, types.int64), _sum_rows_code


_sum_rows = intrinsic(_sum_rows_types)


@kernel
def _read(table: NDArray[np.int8], reads: int, mask: int) -> None:
    _sum_rows(table, reads, mask)


def _run(reads: int) -> None:
    space = np.ones(_ROWS * _ROW_BYTES + _CACHE_LINE, np.int8)
    _read(space[-space.ctypes.data % _CACHE_LINE :], reads, _ROWS - 1)


def bytes_per_second(threads: int) -> float:
    _run(1)
    best = 0.0
    with ThreadPoolExecutor(threads) as pool:
        for _ in range(3):
            start = time.perf_counter()
            list(pool.map(_run, [_READS] * threads))
            best = max(best, threads * _READS * _ROW_BYTES / (time.perf_counter() - start))
    return best
