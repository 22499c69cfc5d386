"""A scripted stand-in for a model's API, which runs one client and records its requests.

    unshare --net python stand_in.py SCRIPT.json REQUESTS.jsonl COMMAND...

The script has the main agent's `turns`, and a subagent's `subagent_turns` with the `task` by which
its requests are known. A turn is `{"text": ...}` or `{"name": ..., "input": ...}`, and may report
`tokens` of input, which makes a client compact its conversation.
"""

import fcntl
import json
import socket
import struct
import subprocess
import sys
import threading
import uuid
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

PORT = 8799  # the namespace is the run's own, so it is always free
_SIOCSIFFLAGS, _IFF_UP = 0x8914, 1
_CLIENT_SECONDS = 300


def anthropic(turn, id):
    if "text" in turn:
        block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": turn["text"]}
    else:
        block = {"type": "tool_use", "id": id, "name": turn["name"], "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(turn["input"])}
    usage = {"input_tokens": turn.get("tokens", 10), "output_tokens": 1}
    message = {"id": f"msg_{id}", "type": "message", "role": "assistant", "model": "stand-in"}
    stop = {"stop_reason": "end_turn" if "text" in turn else "tool_use"}
    return [
        {"type": "message_start", "message": message | {"content": [], "usage": usage}},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": stop, "usage": usage},
        {"type": "message_stop"},
    ]


def openai(turn, id):
    if "text" in turn:
        content = [{"type": "output_text", "text": turn["text"]}]
        item = {"type": "message", "role": "assistant", "content": content}
    elif isinstance(turn["input"], str):
        item = {"type": "custom_tool_call", "name": turn["name"], "input": turn["input"]}
    else:
        namespace, _, name = turn["name"].partition(".")
        item = {"type": "function_call", "namespace": namespace, "name": name}
        item["arguments"] = json.dumps(turn["input"])
    tokens = turn.get("tokens", 10)
    usage = {"input_tokens": tokens, "output_tokens": 1, "total_tokens": tokens + 1}
    return [
        {"type": "response.created", "response": {"id": id}},
        {"type": "response.output_item.done", "item": item | {"call_id": id}},
        {"type": "response.completed", "response": {"id": id, "usage": usage}},
    ]


def google(turn, id):
    if "text" in turn:
        part = {"text": turn["text"]}
    else:
        part = {"functionCall": {"id": id, "name": turn["name"], "args": turn["input"]}}
    candidate = {"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}
    tokens = turn.get("tokens", 10)
    usage = {"promptTokenCount": tokens, "candidatesTokenCount": 1, "totalTokenCount": tokens + 1}
    return [{"candidates": [candidate], "usageMetadata": usage}]


class Model(BaseHTTPRequestHandler):
    script: dict
    requests: Path
    lock = threading.Lock()

    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"])).decode()
        if "count" in self.path.lower():
            return self._send("application/json", '{"input_tokens": 10, "totalTokens": 10}')
        with self.lock, self.requests.open("a") as requests:
            agent = self._agent_of(body)
            requests.write(json.dumps({"agent": agent, "body": json.loads(body)}) + "\n")
            turns = self.script.get({"main": "turns", "subagent": "subagent_turns"}.get(agent))
            turn = turns.pop(0) if turns else {"text": "Done."}
        wire = anthropic if "/messages" in self.path else openai
        wire = google if "/models/" in self.path else wire
        events = wire(turn, f"call_{agent}_{uuid.uuid4().hex[:12]}")
        if ":generateContent" in self.path:
            return self._send("application/json", json.dumps(events[0]))
        names = [f"event: {event['type']}\n" if "type" in event else "" for event in events]
        lines = [f"{n}data: {json.dumps(e)}\n\n" for n, e in zip(names, events, strict=True)]
        return self._send("text/event-stream", "".join(lines))

    def _agent_of(self, body):
        """A request without tools, such as for a title or a summary, takes no turn."""
        if not (json.loads(body).get("tools") or '"additional_tools"' in body):
            return "aside"
        is_delegated = self.script.get("task", "\0") in body and "call_main_" not in body
        return "subagent" if is_delegated else "main"

    def _send(self, kind, text):
        self.send_response(200)
        self.send_header("Content-Type", kind)
        self.send_header("Content-Length", str(len(text.encode())))
        self.end_headers()
        self.wfile.write(text.encode())

    def log_message(self, *_):
        pass


def bring_up_loopback():
    with socket.socket() as any_socket:
        routes = Path("/proc/net/route").read_text().splitlines()[1:]
        assert not routes, "this must run in a network namespace of its own"
        fcntl.ioctl(any_socket, _SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", _IFF_UP))


def main(script, requests, *command):
    Model.script, Model.requests = json.loads(Path(script).read_text()), Path(requests)
    server = ThreadingHTTPServer(("127.0.0.1", PORT), Model)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return subprocess.run(command, stdin=subprocess.DEVNULL, timeout=_CLIENT_SECONDS).returncode


if __name__ == "__main__":
    bring_up_loopback()  # with no arguments, this only shows that it can be done
    sys.exit(main(*sys.argv[1:]) if sys.argv[1:] else 0)
