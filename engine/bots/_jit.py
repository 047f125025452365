"""How the parts of a kernel are compiled."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

from numba.extending import register_jitable

_Function = TypeVar("_Function", bound=Callable[..., Any])


def kernel_part(function: _Function) -> _Function:
    """For a function that only kernels call. With no way in from Python, it compiles sooner.

    Division is not checked for zero, since the check would keep loops from being vectorised.
    """
    return cast(_Function, register_jitable(error_model="numpy")(function))
