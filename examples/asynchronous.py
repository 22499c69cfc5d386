"""Every verb, awaited: python examples/asynchronous.py"""

import asyncio

import graphlore


async def main() -> None:
    async with graphlore.open_async("examples") as memory:
        await asyncio.gather(
            memory.remember("Access tokens expire after 15 minutes.", key="token-lifetime"),
            memory.remember("Jobs go through Dramatiq.", key="job-queue"),
        )
        print(await memory.recall("When do access tokens expire?", format="text"))


asyncio.run(main())
