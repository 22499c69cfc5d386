"""An Anthropic client with a memory: python examples/anthropic_client.py MODEL

It needs graphlore[anthropic], and ANTHROPIC_API_KEY.
"""

import asyncio
import sys

from anthropic import AsyncAnthropic

import graphlore
from graphlore.adapters.clients import with_memory


async def main(model: str) -> None:
    async with graphlore.open_async("examples") as memory:
        await memory.remember("Access tokens expire after 15 minutes.", key="token-lifetime")
        messages = [{"role": "user", "content": "When do access tokens expire?"}]
        async with (
            with_memory(AsyncAnthropic(), memory, record=True) as client,
            client.messages.stream(model=model, max_tokens=200, messages=messages) as stream,
        ):
            async for text in stream.text_stream:
                print(text, end="", flush=True)
        print("\n" + await memory.kept(kind="turn", format="text"))


asyncio.run(main(sys.argv[1]))
