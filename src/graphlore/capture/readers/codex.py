"""Codex's rollouts. The format is unstable, so unknown lines are passed over."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from graphlore.capture.readers.conversation import Conversation, Speaker
from graphlore.capture.readers.format import File, Format
from graphlore.capture.readers.lines import Line, as_list, as_object, as_text, json_objects
from graphlore.capture.source import Problem, Record
from graphlore.hook.clients import EXIT_CODE, PATCHED

_LINES = ("session_meta", "turn_context", "event_msg", "response_item", "compacted")
_ROLES = {
    **dict.fromkeys(("user_message", "UserMessage"), "user"),
    **dict.fromkeys(("agent_message", "AgentMessage"), "assistant"),
}


def _recognises(file: File) -> bool:
    is_rollout = any(line.get("type") in _LINES and "payload" in line for line in file.objects)
    return is_rollout and file.suffix != ".md"


def _read(file: File) -> Iterator[Record | Problem]:
    conversation, is_subagent = Conversation(file), False
    last: tuple[str, str, Any] = ("", "", None)
    for line in json_objects(file):
        if isinstance(line, Problem):
            yield line
            continue
        stream, payload = line.value.get("type"), as_object(line.value.get("payload"))
        if stream == "session_meta":
            conversation.session = as_text(payload.get("id")) or conversation.session
            conversation.folder = as_text(payload.get("cwd"))
            is_subagent = "subagent" in as_object(payload.get("source"))
        role, text = _message(as_object(payload.get("item")) or payload)
        if role not in ("user", "assistant"):
            yield from _tool(conversation, line, payload)
        elif last[:2] == (role, text) and last[2] != stream:  # most are told once in each stream
            last = ("", "", None)
        else:
            last = role, text, stream
            speaker: Speaker = "user" if role == "user" and not is_subagent else "assistant"
            yield from conversation.said(line, speaker, text)


def _message(item: dict[str, Any]) -> tuple[str, str]:
    type = as_text(item.get("type"))
    role = as_text(item.get("role")) if type == "message" else _ROLES.get(type, "")
    return role, as_text(item.get("message")) or _text_of(item.get("content"))


def _tool(conversation: Conversation, line: Line, item: dict[str, Any]) -> Iterator[Record]:
    if item.get("type") in ("function_call", "custom_tool_call", "local_shell_call"):
        given = _decoded(item.get("arguments")) or as_object(item.get("action"))
        command = given.get("command", given.get("cmd"))
        words = [as_text(word) for word in as_list(command)]
        command = as_text(command) or " ".join(words[2:] if words[1:2] == ["-lc"] else words)
        if edited := re.findall(PATCHED, as_text(item.get("input", given.get("input"))) or command):
            conversation.edited(line, map(str.strip, edited))
        else:
            conversation.ran(line, item.get("call_id"), command)
    elif item.get("type") in ("function_call_output", "custom_tool_call_output"):
        output = _text_of(item.get("output"))
        if wrapped := _decoded(output):
            code = as_object(wrapped.get("metadata")).get("exit_code")
            output = as_text(wrapped.get("output"))
        else:
            header, _, output = output.partition("\nOutput:")
            code = int(found[1]) if (found := re.search(EXIT_CODE, header)) else None
        yield from conversation.ended(line, item.get("call_id"), output, bool(code))


def _text_of(content: Any) -> str:
    texts = (as_text(as_object(block).get("text")) for block in as_list(content))
    return as_text(content) or "\n\n".join(filter(None, texts))


def _decoded(text: Any) -> dict[str, Any]:
    with suppress(ValueError, RecursionError):
        return as_object(json.loads(as_text(text)))
    return {}


FORMAT = Format("codex", _recognises, _read, (".jsonl",))
