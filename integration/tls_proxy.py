"""A proxy on loopback that shows, in front of Neo4j, whichever certificate a test chooses."""

import asyncio
import os
import ssl
import threading
from contextlib import contextmanager, suppress
from urllib.parse import urlsplit


class TlsProxy:
    def __init__(self):
        self.uri = None
        self._neo4j = urlsplit(os.environ["GRAPHLORE_NEO4J_URI"])
        self._upstream = ssl.create_default_context(cafile=os.environ["GRAPHLORE_NEO4J_CA"])
        self._shown = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        self._open = set()
        self._loop = asyncio.new_event_loop()

    def show(self, ca):
        """Change to the certificate beside `ca`, and hang up as a restarted server would."""
        bolt = ca.with_name("bolt")

        async def change():
            self._shown.load_cert_chain(bolt / "public.crt", bolt / "private.key")
            await self._hang_up()

        self._run(change())

    @contextmanager
    def serving(self):
        thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        thread.start()
        server = self._run(asyncio.start_server(self._relay, "127.0.0.1", 0, ssl=self._shown))
        self.uri = f"bolt://127.0.0.1:{server.sockets[0].getsockname()[1]}"
        try:
            yield self
        finally:
            self._loop.call_soon_threadsafe(server.close)
            self._run(self._hang_up())
            self._loop.call_soon_threadsafe(self._loop.stop)
            thread.join()
            self._loop.close()

    def _run(self, work):
        return asyncio.run_coroutine_threadsafe(work, self._loop).result()

    async def _hang_up(self):
        for relay in self._open:
            relay.cancel()
        await asyncio.gather(*self._open, return_exceptions=True)

    async def _relay(self, from_client, to_client):
        self._open.add(asyncio.current_task())
        try:
            with suppress(OSError, asyncio.CancelledError):
                from_neo4j, to_neo4j = await asyncio.open_connection(
                    self._neo4j.hostname, self._neo4j.port, ssl=self._upstream
                )
                await asyncio.gather(_copy(from_client, to_neo4j), _copy(from_neo4j, to_client))
        finally:
            to_client.transport.abort()
            self._open.discard(asyncio.current_task())


async def _copy(reader, writer):
    try:
        while data := await reader.read(1 << 16):
            writer.write(data)
            await writer.drain()
    finally:
        writer.transport.abort()
