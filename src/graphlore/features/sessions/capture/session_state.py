"""What a session has done so far: enough to recover it, and to notice that an error was fixed."""

import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from pydantic import BaseModel, ConfigDict, ValidationError

from graphlore.features.sessions.capture import failures
from graphlore.hooks.event import HookEvent
from graphlore.hooks.mailbox import Mailbox, digest
from graphlore.runtime import hook_notes
from graphlore.text.names.commands import INSTALL

_NAME = "work"
_MOST_FILES, _MOST_FAILURES, _MOST_STEPS, _MOST_TAKEN = 50, 10, 8, 200
_COMMAND_CHARS, _CHANGE_CHARS = 300, 120
_NO_SUCH_FOLDER = re.compile(r"(?:^|: ?)cd:")
_ENV_FILE = re.compile(r"(?i)\.(?:env|envrc|flaskenv|dev\.vars)(?:[._-][^/\\]*)?$")


class Failure(BaseModel):
    """A command that failed, and what has been done since."""

    model_config = ConfigDict(defer_build=True)

    command: str
    error: list[str]
    activity: str  # the id of its event in that chain
    output: str | None  # of its blob
    cwd: str = ""  # a digest of it
    folder: str = ""  # that the command changed to
    edits: dict[str, str] = {}  # since then: each path, and how it changed
    installs: list[str] = []
    calls: list[str] = []  # the activity that a fix would quote, which is forgotten with it
    has_passed: bool = False

    def is_here(self, event: HookEvent) -> bool:
        """Whether the event ran in the same folder. Later commands may omit a `cd`."""
        folder = failures.folder_of(event.command)
        if folder or self.folder:
            return folder == self.folder or not (folder and self.folder)
        return self.cwd in ("", digest(event.cwd))

    def is_in(self, output: str) -> bool:
        return failures.fix_key(failures.error_lines(output)) == failures.fix_key(self.error)

    def fix(self, passed: str) -> str:
        steps = [f"editing {path}{change}" for path, change in self.edits.items()]
        steps += [f"running `{command}`" for command in self.installs]
        steps += [f"running `{passed}` instead"] * (passed != self.command)
        more = [f"{len(steps) - _MOST_STEPS} more steps"] * (len(steps) > _MOST_STEPS)
        remedy = "; ".join(steps[:_MOST_STEPS] + more)
        return f"`{self.command}` failed with: {failures.summary(self.error)}\nFixed by {remedy}."


class SessionState(BaseModel):
    """All of it is redacted. Prompts are held by their memories' ids, so `forget` reaches them."""

    model_config = ConfigDict(defer_build=True)

    session: str = ""
    client: str = ""
    started: float = 0
    captured: int = 0
    taken: list[str] = []  # the latest events, so that none is taken in twice
    goal: str | None = None
    latest_prompt: str | None = None
    scheduled: list[str] = []  # the fingerprints of prompts that a timer sends
    # Each prompt's memories, until the transcript says who sent it.
    unchecked: dict[str, list[str]] = {}
    transcript_read: int = 0  # bytes
    todos: list[str] = []
    files: dict[str, str] = {}  # each edited path, with the activity event of its last edit
    failures: list[Failure] = []  # the latest last

    def take(self, event: HookEvent) -> None:
        self.session, self.client = event.session, event.client
        self.started = self.started or event.at
        self.captured += event.moment not in ("start", "end")
        self.taken = [*self.taken[-_MOST_TAKEN:], event.id]
        self.schedule(*event.scheduled)

    def schedule(self, *fingerprints: str) -> None:
        self.scheduled = list(dict.fromkeys([*self.scheduled, *fingerprints]))[-_MOST_TAKEN:]

    def edited(self, event: HookEvent, activity: str) -> None:
        for path in event.edited:
            self.files.pop(path, None)
            self.files[path] = activity
            for failure in self._open():
                failure.edits[path] = _change(event)
                failure.calls.append(activity)
        self.files = dict(list(self.files.items())[-_MOST_FILES:])

    def failed(self, event: HookEvent, activity: str, output: str | None) -> None:
        if not (error := failures.error_lines(event.text)):  # as when grep finds nothing
            return
        if any(map(_NO_SUCH_FOLDER.search, error)):  # the command itself never ran
            return
        failure = Failure(command=_command(event), error=error, activity=activity, output=output)
        failure.calls = [activity]
        failure.cwd, failure.folder = digest(event.cwd), failures.folder_of(event.command)
        for earlier in self._open():
            if earlier.command == failure.command and earlier.is_here(event):
                self.failures.remove(earlier)
                if failures.fix_key(earlier.error) == failures.fix_key(error):  # still at it
                    failure.edits, failure.installs = earlier.edits, earlier.installs
                    failure.calls += earlier.calls
        self.failures = [*self.failures[1 - _MOST_FAILURES :], failure]

    def passed(self, event: HookEvent, activity: str) -> tuple[Failure, str] | None:
        """The failure that this command fixes, and the fix's text. A plain retry is no fix."""
        command = _command(event)
        for failure in reversed(self._open()):
            is_variant = failures.is_variant(failure.command, command)
            if (command == failure.command or is_variant) and failure.is_here(event):
                if failure.is_in(event.text):  # a script may swallow the exit code
                    return None
                failure.has_passed = True
                if failures.only_looks(command):
                    failure.edits = {}
                is_fixed = is_variant or failure.edits or failure.installs
                return (failure, failure.fix(command)) if is_fixed else None
        return None

    def ran(self, event: HookEvent, activity: str) -> None:
        """Count an install as a step towards fixing the open failures."""
        command = _command(event)
        if INSTALL.search(f"{command} "):
            for failure in self._open():
                if command != failure.command:
                    failure.installs.append(command)
                    failure.calls.append(activity)

    def planned(self, event: HookEvent) -> None:
        if (todos := event.open_todos) is not None:
            self.todos = todos

    def _open(self) -> list[Failure]:
        return [failure for failure in self.failures if not failure.has_passed]


@contextmanager
def for_update(mailbox: Mailbox, session: str) -> Iterator[SessionState]:
    with hook_notes.for_update(mailbox, session, _NAME) as kept:
        work = _parsed(kept)
        yield work
        kept.update(work.model_dump())


def state_of(mailbox: Mailbox, session: str) -> SessionState:
    return _parsed(hook_notes.read(mailbox, session, _NAME))


def _parsed(kept: hook_notes.Notes) -> SessionState:
    with suppress(ValidationError):
        return SessionState.model_validate(kept)
    return SessionState()


def _command(event: HookEvent) -> str:
    """The command in short. Long ones and scripts may start alike, so a digest is added."""
    command = " ".join(failures.core(event.command).split())
    if len(command) > _COMMAND_CHARS:
        return f"{command[:_COMMAND_CHARS]}… #{digest(command)[:6]}"
    return f"{command} … #{digest(event.command)[:6]}" if "<<" in command else command


def _change(event: HookEvent) -> str:
    """Describe the first line that an edit changed, except in an env file, which holds secrets."""
    given = event.input or {}
    if any(map(_ENV_FILE.search, [*event.paths, str(given.get("file_path"))])):  # it may be a link
        return ""
    old, new = (str(given.get(name, "")).splitlines() for name in ("old_string", "new_string"))
    if event.tool == "apply_patch" and len(event.paths) == 1:
        lines = str(given.get("command", "")).splitlines()
        old, new = ([line[1:] for line in lines if line.startswith(sign)] for sign in "-+")
    before, after = (
        next((line.strip()[:_CHANGE_CHARS] for line in these if line not in those), "")
        for these, those in ((old, new), (new, old))
    )
    if before and after:
        return f" (`{before}` became `{after}`)"
    return f" (added `{after}`)" if after else f" (removed `{before}`)" if before else ""
