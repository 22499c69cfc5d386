import asyncio

import pytest

import graphlore
from tests.adapters.helpers import FACT, example


def test_every_verb_can_be_awaited():
    async def use():
        async with graphlore.open_async() as memory:
            written = await asyncio.gather(*(memory.remember(f"Note {n}") for n in range(8)))
            await memory.retract(written[0]["id"], "wrong")
            assert len((await memory.recall("note"))["hits"]) == 7
            assert len((await memory.kept(limit=3))["memories"]) == 3
            with pytest.raises(graphlore.NotFound):
                await memory.show("nothing")
            assert not hasattr(memory, "no_such_verb")
        with pytest.raises(graphlore.InvalidInput, match="closed"):
            await memory.status()

    asyncio.run(use())


@pytest.mark.slow
def test_the_documented_example_runs():
    assert FACT in example("asynchronous")
