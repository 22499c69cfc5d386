"""An HTTP client that costs little, since the load generator shares the server's cores."""

import asyncio
import json
from urllib.parse import urlsplit


class LightClient:
    """Keeps its connections open, and opens another whenever all are in use."""

    def __init__(self, url):
        self._address = urlsplit(url)
        self._idle = []

    async def tool(self, name, arguments):
        """An MCP call's text. None if it was refused or failed."""
        params = {"name": name, "arguments": arguments}
        message = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}
        status, answer = await self.request("/mcp", message)
        if status != 200 or answer["result"].get("isError"):
            return None
        return answer["result"]["content"][0]["text"]

    async def request(self, path, message=None):
        """The status, and the JSON of the answer."""
        body = json.dumps(message).encode() if message else b""
        head = (
            f"{'POST' if body else 'GET'} {path} HTTP/1.1\r\nHost: {self._address.netloc}\r\n"
            "Content-Type: application/json\r\nAccept: application/json, text/event-stream\r\n"
            f"Content-Length: {len(body)}\r\n\r\n"
        )
        reader, writer = await self._connection()
        writer.write(head.encode() + body)
        first, *lines = (await reader.readuntil(b"\r\n\r\n")).decode().lower().strip().splitlines()
        headers = dict(line.split(": ", 1) for line in lines)
        answer = await reader.readexactly(int(headers["content-length"]))
        if headers.get("connection") == "close":
            writer.close()
        else:
            self._idle.append((reader, writer))
        return int(first.split()[1]), json.loads(answer)

    def close(self):
        while self._idle:
            self._idle.pop()[1].close()

    async def _connection(self):
        if self._idle:
            return self._idle.pop(0)  # in turn, as separate agents would use theirs
        return await asyncio.open_connection(self._address.hostname, self._address.port)
