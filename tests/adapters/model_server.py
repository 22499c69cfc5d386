"""A loopback server that speaks OpenAI's and Anthropic's protocols, and says what it is told to."""

import gzip
import json
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

ANSWER = "A quarter of an hour → then sign in again."


class Seen(NamedTuple):
    path: str
    headers: dict
    content: bytes

    @property
    def body(self):
        return json.loads(self.content)


class ModelServer(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.seen, self.sent = [], []
        self.say = lambda body: ANSWER  # or a whole message, an HTTP status, or an exception
        self.compresses = self.breaks_off = False
        self.may_finish = threading.Event()  # a stream waits for it after its first event
        self.may_finish.set()

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *exception):
        self.may_finish.set()
        self.shutdown()
        self.server_close()


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.seen.append(Seen(self.path, dict(self.headers), b""))
        self.reply(200, "application/json", [b'{"object": "list", "data": []}'])

    def do_POST(self):
        content = self.rfile.read(int(self.headers["Content-Length"]))
        headers = {name.lower(): value for name, value in self.headers.items()}
        self.server.seen.append(seen := Seen(self.path, headers, content))
        said = self.server.say(seen.body)
        if isinstance(said, int):
            error = {"error": {"message": f"no, {headers.get('authorization')}"}}
            return self.reply(said, "application/json", [json.dumps(error).encode()])
        if isinstance(said, Exception):
            error = {"error": {"message": str(said), "type": "invalid_request_error"}}
            return self.reply(400, "application/json", [json.dumps(error).encode()])
        whole, events = DIALECTS[self.path.partition("?")[0].rpartition("/")[2]](said)
        if not seen.body.get("stream"):
            return self.reply(200, "application/json", [json.dumps(whole).encode()])
        return self.reply(200, "text/event-stream", list(map(framed, events)))

    def reply(self, status, type, chunks):
        server = self.server
        self.send_response(status)
        if server.compresses:
            chunks = [gzip.compress(b"".join(chunks))]
            self.send_header("Content-Encoding", "gzip")
        self.send_header("Content-Type", type)
        self.send_header("Content-Length", str(sum(map(len, chunks))))
        self.send_header("X-Request-Id", "r1")
        self.end_headers()
        server.sent.append(b"".join(chunks))
        with suppress(ConnectionError):
            for place, chunk in enumerate(chunks[:2] if server.breaks_off else chunks):
                if place == 1:
                    server.may_finish.wait()
                self.wfile.write(chunk)

    def log_message(self, *arguments):
        pass


def framed(event):
    if isinstance(event, str):
        return f"data: {event}\n\n".encode()
    name = f"event: {event['type']}\r\n" if "type" in event else ""
    return f"{name}data: {json.dumps(event, ensure_ascii=False)}\r\n\r\n".encode()


def pieces(text):
    return [text[start : start + 9] for start in range(0, len(text), 9)]


def completions(said):
    message = said if isinstance(said, dict) else {"role": "assistant", "content": said}
    head = {"id": "c1", "created": 1, "model": "m"}
    usage = {"prompt_tokens": 1, "completion_tokens": 1, "total_tokens": 2}
    choice = {"index": 0, "message": message, "finish_reason": "stop"}
    deltas = [
        {"role": "assistant"},
        *({"content": p} for p in pieces(message["content"] or "")),
        {},
    ]
    choices = [{"index": 0, "delta": d, "finish_reason": None if d else "stop"} for d in deltas]
    chunks = [head | {"object": "chat.completion.chunk", "choices": [c]} for c in choices]
    whole = head | {"object": "chat.completion", "choices": [choice], "usage": usage}
    return whole, [*chunks, "[DONE]"]


def responses(text):
    part = {"type": "output_text", "text": text, "annotations": []}
    item = {"type": "message", "id": "i1", "role": "assistant", "content": [part]}
    whole = {"id": "r1", "object": "response", "status": "completed", "output": [item]}
    place = {"item_id": "i1", "output_index": 0, "content_index": 0, "logprobs": []}
    events = [
        {"type": "response.created", "response": whole | {"output": []}},
        {"type": "response.output_item.added", "item": item | {"content": []}, **place},
        {"type": "response.content_part.added", "part": part | {"text": ""}, **place},
        *({"type": "response.output_text.delta", "delta": p, **place} for p in pieces(text)),
        {"type": "response.completed", "response": whole},
    ]
    return whole, [event | {"sequence_number": n} for n, event in enumerate(events)]


def messages(text):
    usage = {"input_tokens": 1, "output_tokens": 1}
    head = {"id": "m1", "type": "message", "role": "assistant", "model": "m", "usage": usage}
    deltas = ({"type": "text_delta", "text": piece} for piece in pieces(text))
    return head | {"content": [{"type": "text", "text": text}]}, [
        {"type": "message_start", "message": head | {"content": []}},
        {"type": "content_block_start", "index": 0, "content_block": {"type": "text", "text": ""}},
        *({"type": "content_block_delta", "index": 0, "delta": delta} for delta in deltas),
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": "end_turn"}, "usage": usage},
        {"type": "message_stop"},
    ]


DIALECTS = {dialect.__name__: dialect for dialect in (completions, responses, messages)}
