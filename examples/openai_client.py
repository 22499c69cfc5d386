"""An OpenAI client with a memory: python examples/openai_client.py MODEL

It needs graphlore[openai], and OPENAI_API_KEY. For a local model, also set OPENAI_BASE_URL.
"""

import sys

from openai import OpenAI

import graphlore
from graphlore.adapters.clients import with_memory

with graphlore.open("examples") as memory:
    memory.remember("Access tokens expire after 15 minutes.", key="token-lifetime")
    client = with_memory(OpenAI(), memory, record=True)
    messages = [{"role": "user", "content": "When do access tokens expire?"}]
    for chunk in client.chat.completions.create(model=sys.argv[1], messages=messages, stream=True):
        print(*(choice.delta.content or "" for choice in chunk.choices), end="", flush=True)
    print("\n" + memory.kept(kind="turn", format="text"))
