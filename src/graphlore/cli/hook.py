"""`graphlore hook CLIENT`. Whatever happens, it exits with 0 and within its time."""

import gc
import os
import sys
import threading
import time
from contextlib import suppress
from typing import NoReturn

from graphlore.errors import InvalidInput
from graphlore.hooks import clients, interests, pause, settings, socket_client
from graphlore.hooks.event import Advice, HookEvent
from graphlore.hooks.fields import Json
from graphlore.hooks.mailbox import Mailbox
from graphlore.metrics.timings import time_hook

USAGE = f"graphlore hook {'|'.join(clients.NAMES)} [--home FOLDER], with the event on stdin"

_TRY_AGAIN = "; try again."
_MOST_WAITING = 100  # events, before a hook with no server stops to take them in
_AT_THE_END = 0.6  # of the time; clients allow the end of a session three seconds at most


def main(arguments: list[str]) -> NoReturn:
    """Do the work in a thread, so that the hook can exit on time even if the work is stuck."""
    if {"-h", "--help"} & set(arguments):
        print(f"Usage: {USAGE}\n\n  Answer an agent's hook event, and capture it.")
        sys.exit(0)
    answers = os.dup(1)
    os.dup2(2, 1)  # whatever a library prints is no part of the answer
    try:
        run = _Run(arguments)
        worker = threading.Thread(target=run.work, daemon=True)
        worker.start()
        while worker.is_alive() and time.time() < run.deadline:
            worker.join(0.05)  # the event may bring the deadline forward
        os.write(answers, run.reply().encode())
        if worker.is_alive():
            _warn("out of time; `graphlore doctor` may say why")
        if settings.is_on(run.home, "timings"):
            time_hook(run.home, time.time() - run.started)
    except Exception as error:  # noqa: BLE001 - no fault of ours may reach the agent
        _warn(error)
    os._exit(0)  # an orderly exit would wait for what is stuck


class _Run:
    def __init__(self, arguments: list[str]) -> None:
        self.started = time.time()
        self.client = clients.load(_read_arguments(arguments))
        self.home = settings.find_home()
        self.deadline = self.started + settings.timeout(self.home)
        self._payload: Json = {}
        self._advice = Advice()

    def reply(self) -> str:
        return self.client.reply(self._payload, self._advice) if any(self._advice) else ""

    def work(self) -> None:
        try:
            data = sys.stdin.buffer.read()
            if settings.is_on(self.home, "hooks"):
                self._handle(self.client.parse(data))
        except Exception as error:  # noqa: BLE001 - no fault of ours may reach the agent
            _warn(error)
            if self._advice.deny.endswith(_TRY_AGAIN):  # which would not help
                self._advice = Advice(deny=self._advice.deny.replace(_TRY_AGAIN, f": {error}"))

    def _handle(self, payload: Json) -> None:
        self._payload = payload
        if self.client.is_before_a_command(payload) and settings.is_gating_skills(self.home):
            self._advice = _unfinished(settings.SKILL_CHECK)  # until an answer takes its place
        root = self.client.root_of(payload)
        event = self.client.event_of(payload, root)
        if event is None:
            return
        if event.moment == "end":
            self.deadline = self.started + _AT_THE_END * settings.timeout(self.home)
        mailbox = Mailbox(self.home, root, settings.environment())
        known = interests.load(mailbox)
        if known and (guard := known.guard_of(event)):
            self._advice = _unfinished(guard)
        if event.moment != "before_tool" and not is_paused_for(mailbox):
            try:
                from graphlore.features.sessions.capture import inbox  # late: it may be removed

                inbox.post(mailbox, event, (self.deadline - time.time()) / 2)
            except (OSError, InvalidInput, ImportError) as error:  # the agent is still answered
                _warn(f"the event is not kept: {error}")
        must_ask = self._advice.deny or event.moment == "start"
        if must_ask or known is None or known.may_want(mailbox, event):
            advice = socket_client.ask(mailbox, event, self.deadline)
            if advice is None:
                self._handle_without_server(mailbox, event)
            else:
                self._advice = advice
        elif event.moment == "end":  # the server is about to be stopped
            if (
                len(mailbox.waiting()) > 1
                and socket_client.ask(mailbox, event, self.deadline) is None
            ):
                self._handle_without_server(mailbox, event)
        elif event.moment != "before_tool":
            is_piling_up = len(mailbox.waiting()) >= _MOST_WAITING
            if not socket_client.nudge(mailbox) and is_piling_up:
                self._handle_without_server(mailbox, event)

    def _handle_without_server(self, mailbox: Mailbox, event: HookEvent) -> None:
        gc.disable()  # this process ends in seconds, and imports leave little garbage
        from graphlore.catalog import CATALOG
        from graphlore.runtime.hook_dispatch import own_dispatcher  # late: this is the slow way

        with own_dispatcher(mailbox, CATALOG) as dispatcher:
            if event.moment == "prompt" and (model := dispatcher.workspace.models.configured):
                model.warm_up()  # it loads while the features are imported
            self._advice = dispatcher.answer(event, self.deadline)
            dispatcher.finish()


def _unfinished(guard: str) -> Advice:
    return Advice(deny=f"Graphlore's {guard} did not finish{_TRY_AGAIN}")


def is_paused_for(mailbox: Mailbox) -> bool:
    """Checked as the event happens, since the pause may be over by the time it is captured."""
    if not pause.is_any_paused(mailbox.home):
        return False
    from graphlore.checkout.identity.choice import project_of  # late: it runs git
    from graphlore.log.moves import current_name

    project = settings.setting(mailbox.home, "project").strip() or project_of(
        mailbox.root, mailbox.home
    )
    names = {project, current_name(mailbox.home, project)}
    return any(pause.is_paused(mailbox.home, name) for name in names)


def _read_arguments(arguments: list[str]) -> str:
    """Return the client's name. A wrong argument is reported, but the event is still handled."""
    client, rest = None, iter(arguments)
    for argument in rest:
        if argument in clients.NAMES:
            client = argument
        elif argument == "--home" and (home := next(rest, None)):
            os.environ["GRAPHLORE_HOME"] = home
        else:
            _warn(f"{argument!r} is passed over; usage: {USAGE}")
    return client or clients.DEFAULT


def _warn(problem: object) -> None:
    with suppress(OSError):
        os.write(2, f"graphlore hook: {problem}\n".encode(errors="replace"))
