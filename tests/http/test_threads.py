import asyncio
import threading
from unittest.mock import Mock

import pytest

from contest.cli.servers.threads import Threads


def test_calls_in_a_row_share_a_thread_that_survives_an_error():
    async def scenario():
        threads = Threads("test")
        first = await threads.run(threading.get_ident)
        for error in (ValueError, BaseException):
            with pytest.raises(error, match="broken"):
                await threads.run(Mock(side_effect=error("broken")))
        assert await threads.run(threading.get_ident) == first != threading.get_ident()

    asyncio.run(scenario())


def test_calls_made_together_run_together():
    async def scenario():
        threads, all_there = Threads("test"), threading.Barrier(3, timeout=30)
        return await asyncio.gather(*(threads.run(all_there.wait) for _ in range(3)))

    assert sorted(asyncio.run(scenario())) == [0, 1, 2]


def test_an_abandoned_call_ends_and_the_next_gets_its_own_result():
    async def scenario():
        threads, release, ended = Threads("test"), threading.Event(), []
        abandoned = asyncio.create_task(threads.run(lambda: ended.append(release.wait(30))))
        await asyncio.sleep(0)
        abandoned.cancel()
        await asyncio.wait([abandoned])
        release.set()
        assert (await threads.run(lambda: "own"), ended) == ("own", [True])

    asyncio.run(scenario())
