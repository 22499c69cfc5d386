"""Send a project's prompts to the hooks in time order, importing what has ended."""

import json
import re
import subprocess
import sys
import time
from contextlib import contextmanager
from typing import NamedTuple

from bench.common import environment
from bench.quality.product import opened
from bench.sessions.data import time_of
from graphlore.features.sessions.capture import inbox
from graphlore.hooks import clients
from graphlore.runtime.hook_dispatch import Dispatcher, mailbox_of

GRAPHLORE = [sys.executable, "-m", "graphlore"]
_HIT_ID = re.compile(r"\[([a-z0-9]{12}) \d{4}-")


class Injection(NamedTuple):
    session: str
    prompt: dict | None  # None at the session's start
    text: str


def ids_in(text):
    return _HIT_ID.findall(text)


@contextmanager
def hook_in_process(home, folder, **settings):
    """A function that sends one event, and does for it what the hook and its server would."""
    client = clients.load("claude-code")
    with opened("bench", home, **settings) as memory:
        dispatcher = Dispatcher(memory.workspace, mailbox_of(memory.workspace))

        def send(name, session, **fields):
            payload = client.parse(_event(name, session, folder, fields))
            event = client.event_of(payload, dispatcher.mailbox.root)
            inbox.post(dispatcher.mailbox, event)
            advice = dispatcher.answer(event, time.time() + 60)
            dispatcher.finish()
            return advice.context

        yield send


@contextmanager
def hook_command(home, folder, **settings):
    """The same through the real command, with a server beside it, as there is beside an agent."""
    env = environment(home, hook_timeout=60, timings=False, **settings)
    env.pop("CLAUDE_PROJECT_DIR", None)
    options = {"env": env, "cwd": folder}

    def send(name, session, **fields):
        command = [*GRAPHLORE, "hook", "claude-code"]
        event = _event(name, session, folder, fields)
        said = subprocess.check_output(command, input=event, **options)
        return json.loads(said or "{}").get("hookSpecificOutput", {}).get("additionalContext", "")

    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen([*GRAPHLORE, "serve"], **pipes, **options):  # it ends with its stdin
        yield send


def _event(name, session, folder, fields):
    event = {"hook_event_name": name, "session_id": session, "cwd": str(folder), **fields}
    return json.dumps(event).encode()


def replay(recording, memory, send):
    """All that the hooks injected, in order."""
    waiting = sorted(recording.sessions, key=lambda session: time_of(session, "ended"))
    injections, started = [], set()
    for prompt in recording.prompts:
        while waiting and time_of(waiting[0], "ended") < time_of(prompt):
            memory.import_(recording.transcript(waiting.pop(0)["session"]))
        session = prompt["session"]
        if session not in started:
            started.add(session)
            brief = send("SessionStart", session, source="startup")
            injections.append(Injection(session, None, brief))
        told = send("UserPromptSubmit", session, prompt=prompt["text"])
        injections.append(Injection(session, prompt, told))
    for session in waiting:
        memory.import_(recording.transcript(session["session"]))
    return injections
