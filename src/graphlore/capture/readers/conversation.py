"""What is kept of an agent's session: who said what, which files it edited, and what failed.

All of it is of the kind `turn`, with its speaker, so nothing that a tool printed is a decision.
"""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any, Literal

from graphlore.capture.inserted import without_insertions
from graphlore.capture.readers.format import File
from graphlore.capture.readers.lines import Line, as_text, can_name_an_entity
from graphlore.capture.source import Record
from graphlore.text.moments import parse_moment
from graphlore.validation import MAX_LIST_ENTRIES

Speaker = Literal["user", "assistant", "tool"]

_OUTPUT_CHARS = 400  # from each end: the cause may be first or last
_COMMAND_CHARS = 300
_COLOUR = re.compile(r"\x1b\[[0-9;]*[A-Za-z]")


class Conversation:
    def __init__(self, file: File) -> None:
        self.session = file.path.stem
        self.folder = ""
        self._file = file
        self._edited: dict[str, None] = {}
        self._commands: dict[str, str] = {}

    def said(self, line: Line, speaker: Speaker, text: str) -> Iterator[Record]:
        text = without_insertions(text)
        if text and self._is_on_the_record(line):
            about = []
            if speaker == "assistant":  # it reports on its edits
                about, self._edited = list(self._edited)[:MAX_LIST_ENTRIES], {}
            yield self._turn(line, speaker, text, about)

    def edited(self, line: Line, paths: Iterable[str]) -> None:
        for path in map(self._in_project, paths):
            is_kept = can_name_an_entity(path) and not self._file.around.ignored.has(path)
            if is_kept and self._is_on_the_record(line):
                self._edited[path] = None

    def ran(self, line: Line, call_id: Any, command: str) -> None:
        ignored = self._file.around.ignored
        if command and self._is_on_the_record(line) and not ignored.is_named_in(command):
            self._commands[as_text(call_id)] = command

    def ended(self, line: Line, call_id: Any, output: str, has_failed: bool) -> Iterator[Record]:
        command = self._commands.pop(as_text(call_id), None)
        if command and has_failed and self._is_on_the_record(line):
            command = self._file.masked(command)
            output = self._file.masked(_COLOUR.sub("", output)).strip()
            if len(output) > 2 * _OUTPUT_CHARS:
                output = f"{output[:_OUTPUT_CHARS]} … {output[-_OUTPUT_CHARS:]}"
            yield self._turn(line, "tool", f"`{command[:_COMMAND_CHARS]}` failed: {output}", [])

    def _turn(self, line: Line, speaker: Speaker, text: str, about: list[str]) -> Record:
        turn = {"text": text, "kind": "turn", "speaker": speaker, "session": self.session}
        turn_at = {"at": line.value.get("timestamp"), "about": about}
        return Record(line.where, turn | turn_at, line.number)

    def _in_project(self, path: str) -> str:
        folder = self.folder.replace("\\", "/").rstrip("/")
        path = path.replace("\\", "/")
        return path.removeprefix(f"{folder}/") if folder else path

    def _is_on_the_record(self, line: Line) -> bool:
        if pauses := self._file.around.pauses:
            with suppress(ValueError):  # with no time it is kept; with a bad one, refused later
                at = parse_moment(line.value.get("timestamp", ""))
                return not any(start <= at <= end for start, end in pauses)
        return True
