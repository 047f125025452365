"""Decide for certain whether the living have an even chance under the original duel.

Near 10,000 dead one more soldier moves the odds by 2e-9, and some break-evens miss a half by far
less, so doubles are not used. The dead's chance is enclosed between two whole numbers instead.
"""

from decimal import Context, Decimal, localcontext
from math import comb

ONE = 2**120

_PI = Decimal("3.14159265358979323846264338327950288419716939937511")
_SERIES_FROM = 4_000


def living_break_even(living: int, dead: int) -> bool:
    low, high = dead_win_bounds(living, dead)
    if low <= ONE // 2 < high:
        raise ArithmeticError(f"{living:,} living against {dead:,} dead is too close to call")
    return high <= ONE // 2


def dead_win_bounds(living: int, dead: int) -> tuple[int, int]:
    """Bounds, in units of 1 / ONE, on the middle ``dead`` terms of a binomial distribution."""
    flips = 2 * living + dead - 1
    middle = (flips + 1) // 2
    term, error = _middle_term(middle)
    # The terms mirror each other, and an even number of flips has one middle term, not two.
    total = -term if flips % 2 == 0 else 0
    for heads in range(middle, living + dead):
        total += 2 * term
        term = term * (flips - heads) // (heads + 1)
    # Each ratio is below one, so it shrinks earlier errors, and its floor loses under a unit.
    return total - dead * error, total + dead * (error + (dead - 1))


def _middle_term(half: int) -> tuple[int, int]:
    """C(2h, h) / 4**h, the largest term for both 2h and 2h − 1 flips, and its greatest error."""
    if half < _SERIES_FROM:
        term, remainder = divmod(comb(2 * half, half) * ONE, 4**half)
        return term, int(remainder > 0)
    # Stirling's series errs by less than its next term, 31 / (18432 h**9): under one unit here.
    with localcontext(Context(prec=50)):
        h = Decimal(half)
        series = -1 / (8 * h) + 1 / (192 * h**3) - 1 / (640 * h**5) + 17 / (14336 * h**7)
        return int(series.exp() / (_PI * h).sqrt() * ONE), 2
