"""How kernels are compiled."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from numba.extending import register_jitable

_Function = TypeVar("_Function", bound=Callable[..., Any])


def kernel(function: _Function) -> _Function:
    """Compile on first use, release the GIL while running, and cache on disk."""
    try:
        compiled = numba.njit(nogil=True, cache=True)(function)
    except RuntimeError:  # No folder is writable, so each process compiles for itself.
        compiled = numba.njit(nogil=True)(function)
    return cast(_Function, compiled)


def kernel_part(function: _Function) -> _Function:
    """For a function that only kernels call. It has no Python wrapper, so it compiles faster.

    Division is not checked for zero, since the check would keep loops from being vectorised.
    """
    return cast(_Function, register_jitable(error_model="numpy")(function))
