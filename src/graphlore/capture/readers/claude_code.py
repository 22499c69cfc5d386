"""Claude Code's transcripts. The format is unstable, so what is unknown is passed over."""

from collections.abc import Iterator
from typing import Any

from graphlore.capture.readers.conversation import Conversation, Speaker
from graphlore.capture.readers.format import File, Format
from graphlore.capture.readers.lines import Line, as_list, as_object, as_text, json_objects
from graphlore.capture.source import Problem, Record

_MARKS = {"sessionId", "leafUuid", "messageId", "parentUuid"}
_EDITORS = ("Edit", "MultiEdit", "Write", "NotebookEdit")
_SHELLS = ("Bash", "PowerShell")


def _recognises(file: File) -> bool:
    def is_ours(line: dict[str, Any]) -> bool:
        has_turn = line.get("type") in ("user", "assistant") and "message" in line
        return has_turn or ("type" in line and not _MARKS.isdisjoint(line))

    return file.suffix != ".md" and any(map(is_ours, file.objects))


def _read(file: File) -> Iterator[Record | Problem]:
    conversation = Conversation(file)
    for line in json_objects(file):
        if isinstance(line, Problem):
            yield line
        elif line.value.get("type") in ("user", "assistant") and not line.value.get("isMeta"):
            conversation.session = as_text(line.value.get("sessionId")) or conversation.session
            # The first is the project's top; later ones follow each `cd`.
            conversation.folder = conversation.folder or as_text(line.value.get("cwd"))
            yield from _message(conversation, line)


def _message(conversation: Conversation, line: Line) -> Iterator[Record | Problem]:
    content = as_object(line.value.get("message")).get("content")
    if not isinstance(content, str | list):
        yield Problem(line.where, "message.content: should be text or a list of blocks")
        return
    # In a subagent's transcript, and in a summary, the "user" is the agent itself.
    is_the_agent = line.value.get("isSidechain") or line.value.get("isCompactSummary")
    speaker: Speaker = "assistant" if is_the_agent or line.value["type"] != "user" else "user"
    yield from conversation.said(line, speaker, _text_of(content))
    for block in map(as_object, as_list(content)):
        given = as_object(block.get("input"))
        if block.get("type") == "tool_result":
            output, has_failed = _text_of(block.get("content")), bool(block.get("is_error"))
            yield from conversation.ended(line, block.get("tool_use_id"), output, has_failed)
        elif block.get("name") in _EDITORS:
            conversation.edited(line, [as_text(given.get("file_path", given.get("notebook_path")))])
        elif block.get("name") in _SHELLS:
            conversation.ran(line, block.get("id"), as_text(given.get("command")))


def _text_of(content: Any) -> str:
    blocks = (block for block in map(as_object, as_list(content)) if block.get("type") == "text")
    return as_text(content) or "\n\n".join(as_text(block.get("text")) for block in blocks)


FORMAT = Format("claude-code", _recognises, _read, (".jsonl",))
