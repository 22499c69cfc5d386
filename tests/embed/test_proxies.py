"""Remote endpoints are reached through the user's proxy, played here on loopback."""

import os
import socket
import threading
from contextlib import contextmanager
from socketserver import BaseRequestHandler, TCPServer

import pytest
from pydantic import SecretStr

from graphlore.errors import InvalidInput, ModelUnavailable
from graphlore.util.endpoint import Endpoint


class Socks(BaseRequestHandler):
    """Shakes hands as SOCKS5, and then answers by itself with the host that was asked for."""

    def handle(self):
        self.request.recv(3)
        self.request.sendall(b"\5\0")
        host = self.request.recv(300)[5:-2]
        self.request.sendall(b"\5\0\0\1" + bytes(6))
        self.answer(b"HTTP/1.1 200 OK\r\nConnection: close\r\n\r\n" + host)

    def answer(self, content):
        self.request.recv(1)
        self.request.sendall(content)
        self.request.shutdown(socket.SHUT_WR)
        while self.request.recv(1000):
            pass


class NotSocks(Socks):
    def handle(self):
        self.answer(b"HTTP/1.1 400 Bad Request\r\n\r\n")


@contextmanager
def proxy(handler):
    with TCPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.handle_request, daemon=True).start()
        yield f"127.0.0.1:{server.server_address[1]}"


@pytest.fixture
def post_through(monkeypatch):
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)

    def post(proxy_url):
        monkeypatch.setenv("ALL_PROXY", proxy_url)
        endpoint = Endpoint("GRAPHLORE_LLM", "http://models.invalid/v1", "/chat", SecretStr(""))
        try:
            return endpoint.post({}, 60)
        finally:
            endpoint.close()

    return post


@pytest.mark.parametrize("scheme", ["socks5", "socks5h"])
def test_a_socks_proxy_is_used(scheme, post_through):
    with proxy(Socks) as address:
        assert post_through(f"{scheme}://{address}") == b"models.invalid"


def test_a_proxy_that_does_not_speak_socks_is_a_plain_error(post_through):
    with proxy(NotSocks) as address, pytest.raises(ModelUnavailable, match="out of reach"):
        post_through(f"socks5://{address}")


@pytest.mark.parametrize("url", ["socks4://ada:hunter2@127.0.0.1:1", "http://127.0.0.1:hunter2"])
def test_a_proxy_that_cannot_be_used_is_named_without_its_password(url, post_through):
    with pytest.raises(InvalidInput, match="ALL_PROXY") as raised:
        post_through(url)
    assert "hunter2" not in str(raised.value)
