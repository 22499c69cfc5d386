"""What a session has done so far: enough to recover it, and to notice that an error was fixed."""

import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import PurePosixPath

from pydantic import BaseModel, ConfigDict, ValidationError

from graphlore.features.sessions.capture import checks, failures
from graphlore.features.sessions.capture.edits import edit_of
from graphlore.hooks.event import HookEvent
from graphlore.hooks.fields import string
from graphlore.hooks.mailbox import Mailbox, digest
from graphlore.runtime import hook_notes

_NAME = "work"
_MOST_FILES, _MOST_FAILURES, _MOST_TAKEN = 50, 10, 200
_MOST_UNNAMED, _MOST_NAMED, _MOST_CURES = 2, 3, 3  # with more, nobody can tell which one helped
_COMMAND_CHARS, _CHANGE_CHARS = 300, 120
_NO_SUCH_FOLDER = re.compile(r"(?:^|: ?)cd:")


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
    files: list[str] = []  # the names of those that its output speaks of
    cures: list[str] = []  # commands since then that changed the machine or the checkout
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

    def note_cure(self, line: str) -> bool:
        if (cure := failures.cure_in(line)) and cure not in self.cures:
            self.cures = [*self.cures[-_MOST_CURES:], cure]
        return bool(cure)

    def keep_relevant(self) -> None:
        """Drop the steps that nothing ties to the error, or that would teach nothing."""
        named = [path for path in self.edits if PurePosixPath(path).name in self.files]
        is_routine = failures.only_looks(self.command) or self.command.startswith("git ")
        is_lint = checks.strength(self.command) == checks.LINT or (
            "lint" in self.command and "lint" in "".join(self.error)
        )
        if is_routine or is_lint or len(named) > _MOST_NAMED:  # a linter itself says what to edit
            self.edits = {}
        elif len(self.edits) > _MOST_UNNAMED:
            self.edits = {path: self.edits[path] for path in named}
        if len(self.cures) > _MOST_CURES:
            self.cures = []

    def fix(self, instead: str | None) -> str:
        steps = [f"editing {path}{change}" for path, change in self.edits.items()]
        steps += [f"running `{command}`" for command in self.cures]
        steps += [f"running `{instead}` instead"] * bool(instead)
        remedy = "; ".join(steps)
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
    tasks: dict[str, str] = {}  # the open to-dos by id, for a client that changes them one by one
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
            for failure in () if failures.cure_in(event.command) else self._open():
                failure.edits[path] = _change(event)
                failure.calls.append(activity)
        self.files = dict(list(self.files.items())[-_MOST_FILES:])

    def failed(self, event: HookEvent, activity: str, output: str | None) -> None:
        if not (error := failures.error_lines(event.text)):  # as when grep finds nothing
            return
        if any(map(_NO_SUCH_FOLDER.search, error)):  # the command itself never ran
            return
        failure = Failure(command=_command(event), error=error, activity=activity, output=output)
        failure.calls, failure.files = [activity], failures.files_in(event.text)
        failure.cwd, failure.folder = digest(event.cwd), failures.folder_of(event.command)
        for earlier in self._open():
            if earlier.command == failure.command and earlier.is_here(event):
                self.failures.remove(earlier)
                if failures.fix_key(earlier.error) == failures.fix_key(error):  # still at it
                    failure.edits, failure.cures = earlier.edits, earlier.cures
                    failure.calls += earlier.calls
        self.failures = [*self.failures[1 - _MOST_FAILURES :], failure]

    def passed(self, event: HookEvent, activity: str) -> tuple[Failure, str] | None:
        """The failure that this command fixes, and the fix's text. A plain retry is no fix."""
        command = _command(event)
        for failure in reversed(self._open()):
            is_variant = failures.is_variant(failure.command, command)
            before = command.removesuffix(f" {failure.command}")  # `docker stop db && make run`
            is_retry = command == failure.command or before.endswith(("&&", ";"))
            if (is_retry or is_variant) and failure.is_here(event):
                if failure.is_in(event.text):  # a script may swallow the exit code
                    return None
                failure.has_passed = True
                if before != command and is_retry:
                    failure.note_cure(before)
                failure.keep_relevant()
                is_fixed = is_variant or failure.edits or failure.cures
                return (failure, failure.fix(command if is_variant else None)) if is_fixed else None
        return None

    def ran(self, event: HookEvent, activity: str) -> None:
        """Count a command that changes something as a step towards fixing the open failures."""
        command = _command(event)
        for failure in self._open():
            if command != failure.command and failure.note_cure(command):
                failure.calls.append(activity)

    def planned(self, event: HookEvent) -> HookEvent:
        """Note the open to-dos. A call that changed one is returned as if it had set the list."""
        given = event.input or {}
        is_one_change = event.tool in ("TaskCreate", "TaskUpdate") and event.outcome == "passed"
        if is_one_change and (id := string(given, "taskId")):
            if given.get("status") in ("completed", "deleted"):
                self.tasks.pop(id, None)
            elif subject := string(given, "subject"):
                self.tasks[id] = subject
            self.todos = list(self.tasks.values())
            return event._replace(input={"todos": [{"content": todo} for todo in self.todos]})
        if (todos := event.open_todos) is not None:
            self.todos = todos
        return event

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
    """Describe the first line that an edit of one file changed."""
    edit = edit_of(event) if len(event.paths) == 1 else None
    if edit is None or event.tool == "Write":
        return ""
    before, after = (code.partition("\n")[0][:_CHANGE_CHARS] for code in (edit.removed, edit.added))
    if before and after:
        return f" (`{before}` became `{after}`)"
    return f" (added `{after}`)" if after else f" (removed `{before}`)" if before else ""
