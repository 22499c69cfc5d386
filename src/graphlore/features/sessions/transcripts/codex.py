"""Codex's rollouts. The format is unstable, so unknown lines are passed over."""

import json
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any

from graphlore.features.importer.readers.format import File, Format, Item
from graphlore.features.importer.readers.lines import Line, as_text, json_objects
from graphlore.features.sessions.transcripts.conversation import turns
from graphlore.features.sessions.transcripts.transcript import Entry, Transcript
from graphlore.hooks.clients.codex import CLIENT
from graphlore.hooks.event import Author
from graphlore.hooks.fields import Json, as_list, as_object
from graphlore.hooks.tools import PATCHED, Result, command_of, exit_code_in

_LINES = ("session_meta", "turn_context", "event_msg", "response_item", "compacted")
_ROLES = {
    **dict.fromkeys(("user_message", "UserMessage"), "user"),
    **dict.fromkeys(("agent_message", "AgentMessage"), "assistant"),
}
_CALLS = ("function_call", "custom_tool_call", "local_shell_call")
_OUTPUTS = ("function_call_output", "custom_tool_call_output")
_SCRIPT = "exec"  # JavaScript that calls the other tools, each of which gets an item of its own
_CHANGES = {"add": "Add", "delete": "Delete"}


class CodexTranscript(Transcript):
    """A rollout has two streams: what the model was sent, and what the user was shown."""

    client = CLIENT

    def __init__(self, session: str) -> None:
        super().__init__(session)
        self._is_subagent = False
        self._last: tuple[str, str, Any] = ("", "", None)
        self._ended: set[str] = set()

    def read(self, line: Line) -> Iterator[Entry]:
        stream, payload = line.value.get("type"), as_object(line.value.get("payload"))
        item = as_object(payload.get("item")) or payload
        type = as_text(item.get("type"))
        role = as_text(item.get("role")) if type == "message" else _ROLES.get(type, "")
        if stream == "session_meta":
            self.session = as_text(payload.get("id")) or self.session
            self.cwd = as_text(payload.get("cwd"))
            self._is_subagent = "subagent" in as_object(payload.get("source"))
        elif payload.get("type") == "item_started":
            return
        elif role in ("user", "assistant"):
            yield from self._message(line, role, item)
        elif type in _CALLS and item.get("name") != _SCRIPT:
            yield self.called(line, as_text(item.get("call_id")), *_call(item))
        elif type in _OUTPUTS:
            yield from self._end(line, as_text(item.get("call_id")), Result(item.get("output")))
        elif type in ("CommandExecution", "FileChange") and item.get("status") != "declined":
            yield from self._item(line, item)

    def _message(self, line: Line, role: str, item: Json) -> Iterator[Entry]:
        stream = line.value.get("type")
        text = as_text(item.get("message")) or _text_of(item.get("content"))
        if self._last[:2] == (role, text) and self._last[2] != stream:  # most are in both
            self._last = ("", "", None)
            return
        self._last = role, text, stream
        if role == "assistant":
            yield from self.said(line, "remark", "assistant", text)
        else:
            sender: Author = "assistant" if self._is_subagent else "user"
            yield from self.said(line, "prompt", "client" if _is_inserted(item) else sender, text)

    def _item(self, line: Line, item: Json) -> Iterator[Entry]:
        """A command or a patch. Unless a script made the call, the other stream has it too."""
        call = as_text(item.get("id")) or line.where
        is_run, has_failed = item["type"] == "CommandExecution", item.get("status") == "failed"
        if call in self._ended or (has_failed and not is_run):  # a failed patch changed nothing
            return
        if not self.tool_of(call):
            command = command_of(item) if is_run else _patch(as_object(item.get("changes")))
            yield self.called(line, call, "Bash" if is_run else "apply_patch", {"command": command})
        output = {name: item.get(name) for name in ("stdout", "stderr", "aggregated_output")}
        yield from self._end(line, call, Result(output, has_failed, exit_code_in(item)))

    def _end(self, line: Line, call: str, result: Result) -> Iterator[Entry]:
        for entry in self.returned(line, call, result):
            if entry.event.outcome != "unknown":  # a command that is still running gets an item
                self._ended.add(call)
            yield entry


def _call(item: Json) -> tuple[str, Json]:
    """The tool and its arguments, as Codex names them to a hook."""
    given = _decoded(item.get("arguments")) or as_object(item.get("action"))
    command = command_of(given)
    patch = as_text(item.get("input", given.get("input"))) or command
    if re.search(PATCHED, patch):
        return "apply_patch", {"command": patch}
    return "Bash" if command else as_text(item.get("name")), given


def _patch(changes: Json) -> str:
    """A FileChange item's changes, as the patch that a hook is given."""
    lines = []
    for path, value in changes.items():
        change = as_object(value)
        lines.append(f"*** {_CHANGES.get(as_text(change.get('type')), 'Update')} File: {path}")
        if moved := as_text(change.get("move_path")):
            lines.append(f"*** Move to: {moved}")
        if change.get("type") == "add":
            lines += [f"+{row}" for row in as_text(change.get("content")).splitlines()]
        lines += as_text(change.get("unified_diff")).splitlines()
    return "\n".join(lines)


def _is_inserted(item: Json) -> bool:
    """Newer versions say where each block of a message came from."""
    about = as_object(item.get("internal_chat_message_metadata_passthrough"))
    blocks = map(as_object, as_list(about.get("content_item_metadata")))
    origins = [as_object(block.get("provenance")).get("type", "user") for block in blocks]
    return bool(origins) and "user" not in origins


def _text_of(content: Any) -> str:
    texts = (as_text(as_object(block).get("text")) for block in as_list(content))
    return as_text(content) or "\n\n".join(filter(None, texts))


def _decoded(text: Any) -> Json:
    with suppress(ValueError, RecursionError):
        return as_object(json.loads(as_text(text)))
    return {}


def _recognises(file: File) -> bool:
    is_rollout = any(line.get("type") in _LINES and "payload" in line for line in file.objects)
    return is_rollout and file.suffix != ".md"


def _read(file: File) -> Iterable[Item]:
    return turns(file, CodexTranscript(file.path.stem).events(json_objects(file)))


FORMAT = Format("codex", _recognises, _read, (".jsonl",))
