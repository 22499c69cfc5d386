"""A client's side of the hooks, played in the test's own process."""

import json
import time
from uuid import uuid4

from graphlore.catalog import CATALOG
from graphlore.cli.hook import is_paused_for
from graphlore.features.sessions.capture import inbox
from graphlore.hooks import clients, settings
from graphlore.hooks.mailbox import Mailbox, find_root
from graphlore.runtime.hook_dispatch import own_dispatcher


class Agent:
    """Each method sends an event, and returns the `Advice` that it got."""

    def __init__(self, folder, session="first", client="claude-code"):
        self.folder, self.session, self.client = folder, session, client
        self.mailbox = Mailbox(settings.find_home(), find_root(folder), settings.environment())

    def payload(self, name, **fields):
        common = {"hook_event_name": name, "session_id": self.session, "cwd": str(self.folder)}
        return common | ({"tool_use_id": uuid4().hex} if "tool_name" in fields else {}) | fields

    def post(self, name, **fields):
        """Only as far as the inbox, as a hook does that has nothing to say."""
        payload = clients.load(self.client).parse(json.dumps(self.payload(name, **fields)).encode())
        event = clients.load(self.client).event_of(payload, self.mailbox.root)
        if event.moment != "before_tool" and not is_paused_for(self.mailbox):
            inbox.post(self.mailbox, event)
        return event

    def send(self, name, **fields):
        event = self.post(name, **fields)
        with own_dispatcher(self.mailbox, CATALOG) as dispatcher:
            advice = dispatcher.answer(event, time.time() + 60)
            dispatcher.finish()
        return advice

    def start(self, source="startup"):
        return self.send("SessionStart", source=source)

    def prompt(self, text):
        return self.send("UserPromptSubmit", prompt=text)

    def stop(self, text):
        return self.send("Stop", last_assistant_message=text)

    def before(self, tool, **given):
        return self.send("PreToolUse", tool_name=tool, tool_input=given)

    def after(self, tool, response=None, **given):
        return self.send("PostToolUse", tool_name=tool, tool_input=given, tool_response=response)

    def edit(self, path, old="a", new="b"):
        return self.after("Edit", file_path=str(self.folder / path), old_string=old, new_string=new)

    def passes(self, command, output=""):
        return self.after("Bash", {"stdout": output, "stderr": ""}, command=command)

    def fails(self, command, output):
        call = {"tool_name": "Bash", "tool_input": {"command": command}}
        return self.send("PostToolUseFailure", **call, error=f"Exit code 1\n{output}")


def chain(home, name):
    """The events of the one project's `log` or `activity`, less the first."""
    (segment,) = home.glob(f"projects/test-*/{name}/*.jsonl")
    return [json.loads(line) for line in segment.read_bytes().splitlines()[1:]]


def memories(home):
    return [event["body"] for event in chain(home, "log") if event["type"] == "memory.recorded"]
