"""The kernel of the covering bound: the best pairing of two lists of part-plans.

Numbers are bit-sliced. A row of points has one *plane* for each binary digit, and each word of a
plane holds that digit for 64 opponents. The two parts' points are offset so that a battle is won
when their sum carries out of the top digit, and tied when every digit of the sum is 1.
"""

from typing import Any

import numpy as np
from numba.extending import intrinsic
from numpy.typing import NDArray

from engine._jit import kernel, kernel_part

Words = NDArray[np.uint64]
Ints = NDArray[np.int64]

_ROWS_IN_CACHE = 4


def _count_bits_types(typing_context: Any, word: Any) -> Any:
    return word(word), lambda context, builder, signature, words: builder.ctpop(words[0])


_count_bits = intrinsic(_count_bits_types)


@kernel_part
def _carry(a: np.uint64, b: np.uint64, c: np.uint64) -> np.uint64:
    return a & b | c & (a | b)


@kernel_part
def _aligned(rows: int, planes: int, words: int) -> Words:
    """Space that starts on a cache line, so that no vector straddles two."""
    space = np.empty(rows * planes * words + 8, np.uint64)
    start = -np.int64(space.ctypes.data) % 64 // 8
    return space[start : start + rows * planes * words].reshape((rows, planes, words))


@kernel_part
def _add_up(table: Words, rows: Ints, total: Words, carry: Words) -> None:
    """Set ``total`` to the sum of some rows of the table."""
    planes, words = total.shape
    for plane in range(planes):
        for w in range(words):
            total[plane, w] = table[rows[0], plane, w]
    for row in rows[1:]:
        for w in range(words):
            carry[w] = 0
        for plane in range(planes):
            mine, more = total[plane], table[row, plane]
            for w in range(words):
                a, b, c = mine[w], more[w], carry[w]
                mine[w], carry[w] = a ^ b ^ c, _carry(a, b, c)


@kernel
def score_pairs(
    tables: Words, lefts: Ints, rights: Ints, digits: tuple[int, ...], scores: Words
) -> None:
    """Add 2 for each win and 1 for each tie to the score of every left with every right.

    There is a table for each run of opponents, and a part-plan lists rows of it. ``digits`` has an
    item for each plane: numba knows a tuple's length when it compiles, and unrolls the loop.
    """
    planes, words = len(digits), tables.shape[3]
    left, right = _aligned(_ROWS_IN_CACHE, planes, words), _aligned(len(rights), planes, words)
    carry = np.empty(words, np.uint64)
    for run in range(len(tables)):
        for j in range(len(rights)):
            _add_up(tables[run], rights[j], right[j], carry)
        for start in range(0, len(lefts), _ROWS_IN_CACHE):
            count = min(_ROWS_IN_CACHE, len(lefts) - start)
            for i in range(count):
                _add_up(tables[run], lefts[start + i], left[i], carry)
            for j in range(len(rights)):
                for i in range(count):
                    score = np.uint64(0)
                    for w in range(words):
                        won, tied = np.uint64(0), ~np.uint64(0)
                        for plane in range(len(digits)):
                            a, b = left[i, plane, w], right[j, plane, w]
                            won, tied = _carry(a, won, b), tied & (a ^ b)
                        score += _count_bits(won) + _count_bits(won | tied)
                    scores[start + i, j] += score
