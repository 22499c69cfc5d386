"""Copy a model's response as it is read, up to a limit, and record the turn."""

import asyncio
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import suppress

import anyio
import httpx2

from graphlore.adapters import chat_formats
from graphlore.adapters.chat_formats import Chat
from graphlore.adapters.conversation import ConversationMemory

MAX_COPY_BYTES = 16 * 1024 * 1024

_CREDENTIALS = ("auth", "key", "token", "secret")  # in the name of a header or a parameter
_SHORTEST_KEY = 8  # a local server's stand-in, such as "ollama", is also a word


class Copy(bytearray):
    """The start of a body."""

    @property
    def is_cut(self) -> bool:
        return len(self) == MAX_COPY_BYTES

    def take(self, chunk: bytes) -> bytes:
        self.extend(chunk[: MAX_COPY_BYTES - len(self)])
        return chunk


class CopiedStream(httpx2.SyncByteStream, httpx2.AsyncByteStream):
    """Wraps a response's stream, and passes a copy of it to `use` when it is closed."""

    def __init__(self, response: httpx2.Response, use: Callable[[Copy], None]) -> None:
        self._stream, self._use, self._copy = response.stream, use, Copy()

    def __iter__(self) -> Iterator[bytes]:
        assert isinstance(self._stream, httpx2.SyncByteStream)
        return map(self._copy.take, self._stream)

    async def __aiter__(self) -> AsyncIterator[bytes]:
        assert isinstance(self._stream, httpx2.AsyncByteStream)
        async for chunk in self._stream:
            yield self._copy.take(chunk)

    def close(self) -> None:
        assert isinstance(self._stream, httpx2.SyncByteStream)
        self._stream.close()
        self._use(self._copy)

    async def aclose(self) -> None:
        assert isinstance(self._stream, httpx2.AsyncByteStream)
        with anyio.CancelScope(shield=True):  # a client may hang up the moment it has its answer
            await self._stream.aclose()
            await asyncio.to_thread(self._use, self._copy)


def record_when_read(
    conversation: ConversationMemory, chat: Chat, response: httpx2.Response
) -> None:
    """Record the turn once the response has been read.

    Nothing is recorded of a refused request, and only the prompt if the answer broke off.
    """

    def record(copy: Copy) -> None:
        session, keys = conversation.session_of(chat.opening), _keys_in(response.request)
        conversation.record("user", chat.prompt, session, keys)
        conversation.record("assistant", _answer(response.headers, copy), session, keys)

    if response.is_success:
        response.stream = CopiedStream(response, record)


def _answer(headers: httpx2.Headers, copy: Copy) -> str:
    replay = httpx2.Response(200, headers=headers, stream=httpx2.ByteStream(bytes(copy)))
    replay.request = httpx2.Request("POST", "/")
    if "text/event-stream" not in headers.get("content-type", "").lower():
        with suppress(httpx2.HTTPError):
            return chat_formats.whole_answer(replay.read())
        return ""
    text, has_ended = chat_formats.streamed_answer(_events(replay))
    return text if has_ended or copy.is_cut else ""


def _events(response: httpx2.Response) -> Iterator[str]:
    with suppress(httpx2.HTTPError):  # a client may stop reading before the compression ends
        yield from (event.data for event in httpx2.EventSource(response))


def _keys_in(request: httpx2.Request) -> list[str]:
    """The credentials in the request's headers and URL, to be masked whatever their shape."""
    fields = [*request.headers.multi_items(), *request.url.params.multi_items()]
    values = (value for name, value in fields if any(c in name.lower() for c in _CREDENTIALS))
    return [word for value in values for word in value.split() if len(word) >= _SHORTEST_KEY]
