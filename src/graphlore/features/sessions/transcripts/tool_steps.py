"""Collects a transcript's tool calls as steps, and asks for its session's episodes."""

import posixpath
from collections.abc import Iterator
from datetime import UTC, datetime
from functools import partial
from pathlib import Path, PureWindowsPath
from typing import Any

from graphlore.checkout.ignore_rules import repository_root
from graphlore.features.importer.readers.format import File
from graphlore.features.importer.records import Sequel
from graphlore.features.privacy.masking import redact_name
from graphlore.features.sessions.capture.redaction import cleaned
from graphlore.features.sessions.capture.turns import as_captured
from graphlore.features.sessions.episodes import steps
from graphlore.features.sessions.episodes.tasks import PLAN
from graphlore.features.sessions.episodes.verbs import import_episodes
from graphlore.hooks.event import HookEvent
from graphlore.hooks.mailbox import digest

_MOST_BYTES = 3_000_000  # of one session's steps, so that they fit in a request


class ToolSteps:
    """A subagent has a file of its own, so a session's steps are gathered over the whole import."""

    def __init__(self, file: File) -> None:
        self._context = file.context
        self._by_session: dict[str, dict[str, str]] = file.context.cache.setdefault(ToolSteps, {})
        self._prompted: dict[str, dict[str, float]] = {}  # by session, when each prompt was sent
        self._root = ""

    def add(self, event: HookEvent) -> None:
        self._root = self._root or _root_of(event.cwd)
        if event.moment == "prompt" and (event.author == "user" or event.text.startswith(PLAN)):
            sent = self._prompted.setdefault(event.session, {})
            if event.at:
                sent.setdefault(digest([as_captured(event.text)]), event.at)
        has_ended = event.moment in ("after_tool", "failure") and event.action != "read"
        is_wanted = has_ended and event.at and self._context.settings.episodes
        if is_wanted and (kept := self._redacted(event)) and (step := steps.of_event(kept)):
            packed = step.model_dump_json(exclude_defaults=True)
            self._by_session.setdefault(event.session, {})[event.id] = packed

    def sequels(self) -> Iterator[Sequel]:
        for session in self._prompted if self._context.settings.episodes else ():
            yield Sequel(session, "episode", import_episodes, partial(self._arguments, session))

    def _arguments(self, session: str) -> dict[str, Any]:
        kept, room = [], _MOST_BYTES
        for packed in self._by_session.pop(session, {}).values():
            if (room := room - len(packed.encode())) >= 0:
                kept.append(steps.Step.model_validate_json(packed).model_dump(mode="json"))
        name = redact_name(session) if self._context.settings.redact else session
        sent = self._prompted[session].items()
        times = {said: datetime.fromtimestamp(at, UTC).isoformat() for said, at in sent}
        return {"session": name, "steps": kept, "sent": times}

    def _redacted(self, event: HookEvent) -> HookEvent | None:
        """As a hook would keep it. Only what a step quotes is worth cleaning."""
        is_quoted = event.command and (event.outcome == "failed" or "commit" in event.command)
        is_read = event.action == "edit" or event.open_todos is not None
        event = event._replace(
            paths=tuple(self._from_root(path, event.cwd) for path in event.paths),
            text=event.text if is_quoted else "",
            input=event.input if is_read else None,
        )
        return cleaned(event, self._context.ignored, masks=self._context.settings.redact)

    def _from_root(self, path: str, cwd: str) -> str:
        """By its text alone, since the transcript may be from another machine."""
        path = path.strip().replace("\\", "/")
        if not PureWindowsPath(path).anchor:
            path = posixpath.join(cwd.replace("\\", "/"), path)
        path = posixpath.normpath(path)
        return path.removeprefix(f"{self._root}/") if self._root else path


def _root_of(cwd: str) -> str:
    """The repository that the session began in, if it is on this machine, and else the folder."""
    try:
        root = repository_root(Path(cwd)).as_posix() if cwd and Path(cwd).is_dir() else cwd
    except (OSError, ValueError):
        root = cwd
    return root.replace("\\", "/").rstrip("/")
