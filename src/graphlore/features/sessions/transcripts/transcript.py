"""Reads a client's transcript as the session's events, in the shape that hooks give them."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import NamedTuple

from graphlore.features.importer.readers.lines import Line
from graphlore.features.importer.records import Problem
from graphlore.features.sessions.capture.authors import by_author
from graphlore.hooks.client import Client
from graphlore.hooks.event import Author, HookEvent, Moment, event_id, fingerprint
from graphlore.hooks.fields import Json, encodable
from graphlore.hooks.tools import Result
from graphlore.text.times.moments import parse_moment


class Entry(NamedTuple):
    """An event has one author. Its `at` is 0 if the line has no time; its paths are as given."""

    line: Line
    event: HookEvent
    called_at: float = 0  # of a tool's result: when the call was made


class Transcript(ABC):
    """A subclass knows one client's lines, and reports what they hold through the other methods."""

    client: Client

    def __init__(self, session: str) -> None:
        self.session, self.cwd = session, ""
        self._calls: dict[str, tuple[str, Json, float]] = {}

    def events(self, lines: Iterable[Line | Problem]) -> Iterator[Entry | Problem]:
        """The events in order. The last remark before a prompt or the end becomes a `stop`."""
        remark = None
        for entry in self._entries(lines):
            if isinstance(entry, Problem):
                yield entry
                continue
            event = entry.event
            if remark:
                yield _as_stop(remark) if event.moment == "prompt" else remark
            remark = entry if event.moment == "remark" and event.author == "assistant" else None
            if not remark:
                yield entry
        if remark:
            yield _as_stop(remark)

    @abstractmethod
    def read(self, line: Line) -> Iterator[Entry | Problem]:
        """The events of one line."""

    def finish(self) -> Iterator[Entry]:
        """The events that were held back to see what follows."""
        return iter(())

    def said(
        self, line: Line, moment: Moment, sender: Author, text: str, source: str = ""
    ) -> Iterator[Entry]:
        event = self._event(line, moment, f"line {line.number or line.where}")
        mark = fingerprint(text) if moment == "prompt" else ""
        event = event._replace(author=sender, text=encodable(text), source=source, mark=mark)
        return (Entry(line, part) for part in by_author(event.public()))

    def called(self, line: Line, call: str, tool: str, given: Json) -> Entry:
        event = self.client.with_call(self._event(line, "before_tool", call), tool, given)
        self._calls[call] = tool, given, event.at
        return Entry(line, event.public())

    def returned(self, line: Line, call: str, result: Result) -> Iterator[Entry]:
        if call in self._calls:
            tool, given, called_at = self._calls.pop(call)
            event = self._event(line, "failure" if result.is_error else "after_tool", call)
            event = self.client.with_call(event, tool, given)
            yield Entry(line, self.client.with_result(event, result).public(), called_at)

    def tool_of(self, call: str) -> str:
        """The tool's name, if the call is still waiting for its result."""
        return self._calls[call][0] if call in self._calls else ""

    def _entries(self, lines: Iterable[Line | Problem]) -> Iterator[Entry | Problem]:
        for line in lines:
            yield from [line] if isinstance(line, Problem) else self.read(line)
        yield from self.finish()

    def _event(self, line: Line, moment: Moment, name: str) -> HookEvent:
        at = 0.0
        with suppress(ValueError):
            at = parse_moment(line.value.get("timestamp", "")).timestamp()
        id = event_id(self.session, f"{moment} {name}")
        return HookEvent(id, at, self.client.name, moment, self.session, self.cwd)


def _as_stop(remark: Entry) -> Entry:
    return remark._replace(event=remark.event._replace(moment="stop"))
