"""An OpenAI-compatible embeddings server on loopback, in front of the real default model."""

import json
import threading
from contextlib import suppress
from functools import cache
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from graphlore.embed.onnx import OnnxModel
from graphlore.settings import DEFAULT_EMBEDDER

# Each finds paraphrases, and none's vectors mean anything beside another's.
MODELS = {
    "full": lambda vector: vector * 3,
    "short": lambda vector: vector[:256],
    "mirrored": lambda vector: -vector[:256],
}


@cache
def real_model():
    return OnnxModel(DEFAULT_EMBEDDER)


class Endpoint(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.models = dict(MODELS)
        self.key = None
        self.batches = []
        self.spoil = lambda items: {"data": items}
        self.holds = lambda texts: False  # such a request waits until `release` is set
        self.holding, self.release = threading.Event(), threading.Event()
        real_model()

    def texts(self):
        return [text for batch in self.batches for text in batch]


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        server = self.server
        asked = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if self.headers["Authorization"] != (server.key and f"Bearer {server.key}"):
            return self.answer(401, {"error": f"bad key: {self.headers['Authorization']}"})
        if self.path != "/v1/embeddings" or asked["model"] not in server.models:
            return self.answer(404, {"error": "model not found"})
        if server.holds(asked["input"]):
            server.holding.set()
            server.release.wait()
        server.batches.append(asked["input"])
        vectors = map(server.models[asked["model"]], real_model().embed(asked["input"]))
        items = [{"index": n, "embedding": vector.tolist()} for n, vector in enumerate(vectors)]
        return self.answer(200, server.spoil(items[::-1]))  # the order is not promised

    def answer(self, status, reply):
        body = reply if isinstance(reply, bytes) else json.dumps(reply).encode()
        with suppress(ConnectionError):
            self.send_response(status)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

    def log_message(self, *arguments):
        pass
