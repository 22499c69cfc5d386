"""A TCP proxy on loopback that can delay a server's bytes, hold them back, or lose them."""

import socket
import socketserver
import threading
import time
from contextlib import suppress


class SlowProxy(socketserver.ThreadingTCPServer):
    daemon_threads = True
    request_queue_size = 128

    def __init__(self, upstream: tuple[str, int]) -> None:
        super().__init__(("127.0.0.1", 0), _Relay)
        self.upstream = upstream
        self.port = self.server_address[1]
        self.delay = 0.0
        self.drops = 0
        self.flowing = threading.Event()
        self.flowing.set()
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def drop_connections(self) -> None:
        """Lose all that is sent on the open connections, and tell neither end."""
        self.drops += 1

    def __exit__(self, *_: object) -> None:
        self.flowing.set()
        self.shutdown()
        self.server_close()


class _Relay(socketserver.BaseRequestHandler):
    server: SlowProxy

    def handle(self) -> None:
        self._drops = self.server.drops
        with socket.create_connection(self.server.upstream) as far:
            threading.Thread(target=self._pump, args=(self.request, far), daemon=True).start()
            self._pump(far, self.request)

    def _pump(self, source: socket.socket, sink: socket.socket) -> None:
        with suppress(OSError):
            sink.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            while data := source.recv(1 << 20):
                if sink is self.request:
                    time.sleep(self.server.delay)
                self.server.flowing.wait()
                if self._drops == self.server.drops:
                    sink.sendall(data)
        with suppress(OSError):
            sink.shutdown(socket.SHUT_RDWR)
