"""Say so when numba compiles the engine, which makes the first run after installing slow."""

import sys
from functools import cache
from importlib.abc import MetaPathFinder
from typing import Any

from contest.config.logs import announce


def announce_compiling() -> None:
    """numba is slow to import, so listen to it only once the engine's kernels are being loaded."""
    sys.meta_path.insert(0, _KernelImportHook())


class _KernelImportHook(MetaPathFinder):
    def find_spec(self, fullname: str, *_: Any, **__: Any) -> None:
        if fullname == "engine._jit":
            _listen()


def _listen() -> None:
    from numba.core import event

    class Notice(event.Listener):  # type: ignore[misc]
        def on_start(self, compiling: Any) -> None:
            if compiling.data["dispatcher"].py_func.__module__.startswith("engine."):
                _say_once()

        def on_end(self, _: Any) -> None:
            pass

    event.register("numba:compile", Notice())


@cache
def _say_once() -> None:
    announce("Compiling the engine for this machine. Later runs will start sooner.")
