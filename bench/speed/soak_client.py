"""One agent of the soak. It mixes verbs, and keeps account of what the server acknowledged."""

import asyncio
import json
import random
import time
from collections import Counter, defaultdict
from dataclasses import dataclass, field

from bench.speed.timing import degradation, timed

_MIX = {
    "recall": 55,
    "remember": 25,
    "show": 7,
    "brief": 4,
    "link": 4,
    "retract": 2,
    "status": 2,
    "forget": 1,
}
_MOST_REFUSALS = 30
_NEED_AN_ID = ("show", "link", "retract", "forget")


@dataclass
class Account:
    times: dict = field(default_factory=lambda: defaultdict(list))
    errors: dict = field(default_factory=lambda: defaultdict(list))
    degraded: Counter = field(default_factory=Counter)
    refused: Counter = field(default_factory=Counter)
    written: dict = field(default_factory=dict)  # by id, a text, or None for a link
    retracted: set = field(default_factory=set)
    forgotten: set = field(default_factory=set)


class Agent:
    def __init__(self, number, questions, notes, account):
        self._random = random.Random(number)
        self._number, self._questions, self._notes = number, questions, notes
        self._account = account
        self._standing = []  # its own memories, which no other agent withdraws

    async def work(self, client, seconds, think):
        end = time.monotonic() + seconds
        while (pause := self._random.uniform(0, 2 * think)) < end - time.monotonic():
            await asyncio.sleep(pause)
            (verb,) = self._random.choices(list(_MIX), list(_MIX.values()))
            if verb in _NEED_AN_ID and not self._standing:
                verb = "remember"
            await self._call(client, verb, self._arguments(verb))

    def _arguments(self, verb):
        choice, unique = self._random.choice, f"{self._random.getrandbits(40)}"
        match verb:
            case "recall":
                return choice(self._questions)
            case "remember":
                note = choice(self._notes)
                return note | {"text": f"{note['text']} ({unique})", "format": "json"}
            case "link":
                ends = {"source": f"service-{self._number}", "target": f"task-{unique}"}
                return ends | {"relation": "works-on", "format": "json"}
            case "show":
                return {"id": choice(self._standing)}
            case "retract" | "forget":
                return {"id": self._standing.pop()}
        return {}

    async def _until_admitted(self, client, verb, arguments):
        """A refused call is sent again, as the server asks, and the pause counts as its time."""
        for _ in range(_MOST_REFUSALS):
            try:
                return await client.call_tool(verb, arguments)
            except Exception as error:
                if "the server is busy" not in str(error):
                    raise
            self._account.refused[verb] += 1
            await asyncio.sleep(1)
        return await client.call_tool(verb, arguments)

    async def _call(self, client, verb, arguments):
        account = self._account
        try:
            result, milliseconds = await timed(self._until_admitted(client, verb, arguments))
        except Exception as error:  # noqa: BLE001 - whatever goes wrong is to be counted
            account.errors[verb].append(f"{type(error).__name__}: {error}")
            return
        reply = result.content[0].text
        account.times[verb].append(milliseconds)
        account.degraded[verb] += bool(degradation(reply))
        if verb in ("remember", "link"):
            id = json.loads(reply)["id"]
            account.written[id] = arguments.get("text")
            self._standing += [id] * (verb == "remember")
        elif verb in ("retract", "forget"):
            (account.retracted if verb == "retract" else account.forgotten).add(arguments["id"])
