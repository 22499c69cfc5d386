"""Add memory to an OpenAI or Anthropic client.

Both SDKs send everything through one HTTP client. Wrapping that client covers `create`, `stream`,
`parse` and raw responses alike, and the caller still gets the SDK's own types.
"""

import asyncio
from dataclasses import dataclass
from typing import Any, TypeVar

import httpx2

from graphlore.adapters.asynchronous import AsyncGraphlore
from graphlore.adapters.chat_formats import Chat, is_chat, read_chat
from graphlore.adapters.conversation import DEFAULT_TOKENS, ConversationMemory
from graphlore.adapters.recorder import record_when_read
from graphlore.client import Graphlore
from graphlore.errors import InvalidInput

C = TypeVar("C")


def with_memory(
    client: C,
    memory: Graphlore | AsyncGraphlore,
    *,
    inject: bool = True,
    record: bool = False,
    session: str | None = None,
    max_tokens: int = DEFAULT_TOKENS,
) -> C:
    """A copy of the client that adds relevant memories to each prompt, and may `record` turns."""
    sdk: Any = client
    inner = getattr(sdk, "_client", None)
    if isinstance(inner, _Client | _AsyncClient):  # the new options replace the old
        inner = inner.inner
    interceptor = _Interceptor(ConversationMemory(memory, session, max_tokens), inject, record)
    if isinstance(inner, httpx2.Client):
        wrapped: C = sdk.with_options(http_client=_Client(inner, interceptor))
    elif isinstance(inner, httpx2.AsyncClient):
        wrapped = sdk.with_options(http_client=_AsyncClient(inner, interceptor))
    else:
        raise InvalidInput(
            "client: should be an OpenAI or Anthropic client that uses httpx2, as those of "
            f"openai 3 and anthropic 2 do; this is {type(client).__name__}"
        )
    return wrapped


@dataclass(frozen=True)
class _Interceptor:
    """Adds memories to a chat request, and records the turn from its response."""

    conversation: ConversationMemory
    injects: bool
    records: bool

    def before(self, request: httpx2.Request) -> tuple[httpx2.Request, Chat | None]:
        chat = read_chat(request.url.path, request.content)
        is_signed = request.headers.get("authorization", "").startswith("AWS4")
        if chat is None or not self.injects or is_signed:  # a signature covers the body
            return request, chat
        session = self.conversation.session_of(chat.opening)
        if context := self.conversation.context(chat.prompt, session, chat.said()):
            headers = request.headers.copy()
            headers.pop("content-length", None)
            request = httpx2.Request(
                request.method,
                request.url,
                headers=headers,
                content=chat.with_context(context),
                extensions=request.extensions,
            )
        return request, chat

    def after(self, chat: Chat | None, response: httpx2.Response) -> None:
        if chat and self.records:
            record_when_read(self.conversation, chat, response)


class _Client(httpx2.Client):
    """Wraps the caller's client, which still sends, with its proxies, hooks and certificates."""

    def __init__(self, inner: httpx2.Client, interceptor: _Interceptor) -> None:
        super().__init__(transport=httpx2.BaseTransport(), timeout=inner.timeout)
        self.inner, self._interceptor = inner, interceptor

    def build_request(self, *positional: Any, **options: Any) -> httpx2.Request:
        return self.inner.build_request(*positional, **options)

    def send(
        self, request: httpx2.Request, *, stream: bool = False, **options: Any
    ) -> httpx2.Response:
        if not is_chat(request.method, request.url.path):
            return self.inner.send(request, stream=stream, **options)
        request.read()
        request, chat = self._interceptor.before(request)
        response = self.inner.send(request, stream=True, **options)
        self._interceptor.after(chat, response)
        if not stream:
            try:
                response.read()
            finally:
                response.close()
        return response

    def close(self) -> None:
        self.inner.close()

    @property
    def is_closed(self) -> bool:
        return self.inner.is_closed


class _AsyncClient(httpx2.AsyncClient):
    def __init__(self, inner: httpx2.AsyncClient, interceptor: _Interceptor) -> None:
        super().__init__(transport=httpx2.AsyncBaseTransport(), timeout=inner.timeout)
        self.inner, self._interceptor = inner, interceptor

    def build_request(self, *positional: Any, **options: Any) -> httpx2.Request:
        return self.inner.build_request(*positional, **options)

    async def send(
        self, request: httpx2.Request, *, stream: bool = False, **options: Any
    ) -> httpx2.Response:
        if not is_chat(request.method, request.url.path):
            return await self.inner.send(request, stream=stream, **options)
        await request.aread()
        request, chat = await asyncio.to_thread(self._interceptor.before, request)
        response = await self.inner.send(request, stream=True, **options)
        self._interceptor.after(chat, response)
        if not stream:
            try:
                await response.aread()
            finally:
                await response.aclose()
        return response

    async def aclose(self) -> None:
        await self.inner.aclose()

    @property
    def is_closed(self) -> bool:
        return self.inner.is_closed
