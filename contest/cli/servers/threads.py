"""The threads on which a web process runs Django."""

import asyncio
import threading
from collections.abc import Callable
from queue import SimpleQueue
from typing import Any, TypeVar

T = TypeVar("T")
_Inbox = SimpleQueue[tuple[asyncio.Future[Any], Callable[[], Any]]]


def start_thread(name: str, serve: Callable[[], None]) -> None:
    """CPython maps a 16 kB block whenever calls outgrow the last one, and unmaps it on return.

    Nested templates do so hundreds of times, which is a sixth of a page's cost. A frame that asks
    for just over 128 kB gets a block of twice that, in which all the thread's requests then run.
    """

    def in_one_block() -> None:
        serve()

    in_one_block.__code__ = in_one_block.__code__.replace(co_stacksize=2**14)
    threading.Thread(target=in_one_block, name=name, daemon=True).start()


class Threads:
    """A lane's threads. The last to finish goes next, as its caches are the warmest."""

    def __init__(self, name: str) -> None:
        self._name = name
        self._idle: list[_Inbox] = []

    async def run(self, call: Callable[[], T]) -> T:
        inbox = self._idle.pop() if self._idle else self._start()
        outcome: asyncio.Future[T] = asyncio.get_running_loop().create_future()
        inbox.put((outcome, call))
        try:
            return await outcome
        finally:
            self._idle.append(inbox)

    def _start(self) -> _Inbox:
        inbox = _Inbox()

        def serve() -> None:
            while True:
                _carry_out(*inbox.get())

        start_thread(self._name, serve)
        return inbox


def _carry_out(outcome: asyncio.Future[T], call: Callable[[], T]) -> None:
    def settle(how: Callable[[Any], None], value: object) -> None:
        if not outcome.cancelled():
            how(value)

    loop = outcome.get_loop()
    try:
        result = call()
    except BaseException as error:  # Or the thread would end, and its caller wait for ever.
        loop.call_soon_threadsafe(settle, outcome.set_exception, error)
    else:
        loop.call_soon_threadsafe(settle, outcome.set_result, result)
