"""The queue of calls that wait for a turn."""

import asyncio

import pytest

from graphlore.errors import ServerBusy
from graphlore.server import turns as module
from graphlore.server.turns import Turns


@pytest.fixture
def no_long_calls(monkeypatch):
    monkeypatch.setattr(module, "_LONG_CALL_SECONDS", 3600)


async def hold(turns, release, started=None, name=None):
    async with turns.turn():
        if started is not None:
            started.append(name)
        await release.wait()


def test_calls_run_a_few_at_once_in_order_of_arrival(no_long_calls):
    async def run():
        turns, release, started = Turns(2, 0), asyncio.Event(), []
        calls = [asyncio.create_task(hold(turns, release, started, n)) for n in range(6)]
        await asyncio.sleep(0)
        assert (turns.running, turns.waiting) == (2, 4)
        calls.pop(3).cancel()
        release.set()
        await asyncio.gather(*calls)
        assert (started, turns.running, turns.waiting) == ([0, 1, 2, 4, 5], 0, 0)

    asyncio.run(run())


def test_a_call_is_refused_after_its_wait_and_later_ones_without_queueing(no_long_calls):
    async def run():
        turns, release = Turns(1, 0.5), asyncio.Event()
        holder, first = (asyncio.create_task(hold(turns, release)) for _ in range(2))
        await asyncio.sleep(0)
        turns._max_wait = 2  # for those that follow
        second = asyncio.create_task(hold(turns, release))
        with pytest.raises(ServerBusy, match="did not run this call"):
            await first
        third = asyncio.create_task(hold(turns, release))
        await asyncio.sleep(0)
        assert third.done() and isinstance(third.exception(), ServerBusy)
        release.set()
        await asyncio.gather(holder, second, hold(turns, release))

    asyncio.run(run())


def test_a_long_call_passes_its_turn_on_up_to_the_number_of_threads(monkeypatch):
    monkeypatch.setattr(module, "_LONG_CALL_SECONDS", 0.001)

    async def run():
        turns, release = Turns(1, 0), asyncio.Event()
        calls = [asyncio.create_task(hold(turns, release)) for _ in range(module.MOST_RUNNING + 2)]
        while turns.running < module.MOST_RUNNING:
            await asyncio.sleep(0.01)
        await asyncio.sleep(0.05)
        assert turns.waiting == 2
        release.set()
        await asyncio.gather(*calls)

    asyncio.run(asyncio.wait_for(run(), 240))
