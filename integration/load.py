"""A real MCP server under a light load, and the promises that hold through any fault."""

import json
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

from tests.processes import DEADLINE_SECONDS, GRAPHLORE, eventually, stdio_server


class Refused(Exception):
    """The tool's reply was an error."""


class Agent:
    """It writes memories that each have a word of their own, and asks for them."""

    def __init__(self, wire, name):
        self.server = wire.server
        self.name = name
        self.acknowledged = {}  # ids by word
        self._wire = wire
        self._turn = threading.Lock()
        self._attempts = 0

    def call(self, tool, **arguments):
        with self._turn:
            guard = threading.Timer(DEADLINE_SECONDS, self.server.kill)
            guard.start()
            try:
                given = arguments | {"format": "json"}
                result = self._wire.ask("tools/call", name=tool, arguments=given)["result"]
            finally:
                guard.cancel()
        if result.get("isError"):
            raise Refused(result["content"][0]["text"])
        return json.loads(result["content"][0]["text"])

    def write(self, padding=""):
        self._attempts += 1
        word = f"{self.name}{self._attempts}x"
        self.acknowledged[word] = self.call("remember", text=f"Note on {word}{padding}")["id"]
        return word

    def ask(self, word):
        """Assert that an answer has the memory or says what it lacks, and return that."""
        answer = self.call("recall", query=word)
        found = self.acknowledged[word] in [hit["id"] for hit in answer["hits"]]
        assert found or answer["degraded"], f"{word} is missing, and nothing says so"
        return " ".join(answer["degraded"])

    def work(self, rounds=3):
        """Returns what each answer lacked."""
        return [self.ask(self.write()) for _ in range(rounds)]

    @contextmanager
    def working(self):
        """Keep writing and asking during the block, so that a fault meets calls under way."""
        begun, done = threading.Event(), threading.Event()

        def keep_on():
            begun.set()
            self.work(1)
            while not done.wait(0.1):
                self.work(1)
            self.work(1)

        with ThreadPoolExecutor(1) as pool:
            load = pool.submit(keep_on)
            begun.wait()
            try:
                yield
            finally:
                done.set()
            load.result()

    def assert_heals(self, *others, lacking=""):
        """With no restart and no command, every acknowledged write is found again."""
        wanted = {w: id for agent in (self, *others) for w, id in agent.acknowledged.items()}

        def all_are_found():
            answer = self.call("recall", query="note")
            assert " ".join(answer["degraded"]) == lacking
            for start in range(0, len(wanted), 8):
                words = list(wanted)[start : start + 8]
                hits = self.call("recall", query=" ".join(words), limit=50)["hits"]
                assert {wanted[word] for word in words} <= {hit["id"] for hit in hits}
            status = self.call("status")
            assert (status["lag"], " ".join(status["degraded"])) == (0, lacking)

        eventually(all_are_found)
        assert self.call("verify")["ok"]


@contextmanager
def agent_at_server(name="ada", command=GRAPHLORE, **environment):
    with stdio_server(command=command, **environment) as wire:
        yield Agent(wire, name)
