"""How kernels are compiled."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar, cast

import numba
from numba.core import event
from numba.extending import register_jitable

from engine.control import compile_listeners

_Function = TypeVar("_Function", bound=Callable[..., Any])


class _Compiling(event.Listener):  # type: ignore[misc]
    def on_start(self, compiling: Any) -> None:
        if compiling.data["dispatcher"].py_func.__module__.startswith("engine."):
            for listener in compile_listeners:
                listener()

    def on_end(self, _: Any) -> None:
        pass


event.register("numba:compile", _Compiling())


def kernel(function: _Function) -> _Function:
    """Compile on first use, release the GIL while running, and cache on disk."""
    try:
        compiled = numba.njit(nogil=True, cache=True)(function)
    except RuntimeError:  # No folder is writable, so each process compiles for itself.
        compiled = numba.njit(nogil=True)(function)
    if cache := getattr(compiled, "_cache", None):  # There is none while numba is switched off.
        # A full disk should cost the next run its compile time, and not this run its result.
        cache.save_overload = _ignoring_disk_errors(cache.save_overload)
    return cast(_Function, compiled)


def _ignoring_disk_errors(save: Callable[..., None]) -> Callable[..., None]:
    def try_to_save(*arguments: Any) -> None:
        with suppress(OSError):
            save(*arguments)

    return try_to_save


def kernel_part(function: _Function) -> _Function:
    """For a function that only kernels call. It has no Python wrapper, so it compiles faster.

    Division is not checked for zero, since the check would keep loops from being vectorised.
    """
    return cast(_Function, register_jitable(error_model="numpy")(function))
