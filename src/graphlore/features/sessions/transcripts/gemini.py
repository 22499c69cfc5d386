"""Gemini CLI's chats: JSON Lines, or one JSON object in older versions."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from graphlore.features.importer.readers.format import File, Format, Item
from graphlore.features.importer.readers.lines import Line, as_text, json_objects
from graphlore.features.importer.records import Problem
from graphlore.features.sessions.transcripts.conversation import turns
from graphlore.features.sessions.transcripts.transcript import Entry, Transcript
from graphlore.hooks.clients.gemini import CLIENT
from graphlore.hooks.event import Author
from graphlore.hooks.fields import Json, as_list, as_object
from graphlore.hooks.tools import Result

_AFTER_A_SUMMARY = "Got it. Thanks for the additional context!"
_INSERTED = ("<session_context>", "System: ")
_ATTACHED = "--- Content from referenced files ---"


class GeminiTranscript(Transcript):
    client = CLIENT

    def __init__(self, session: str, cwd: str, *, is_subagent: bool = False) -> None:
        super().__init__(session)
        self.cwd = cwd
        self._sender: Author = "assistant" if is_subagent else "user"

    def read(self, line: Line) -> Iterator[Entry]:
        message = line.value
        if message.get("type") == "user":
            text = _text_of(message.get("displayContent") or message.get("content"))
            sender = "client" if text.startswith(_INSERTED) else self._sender
            yield from self.said(line, "prompt", sender, text.partition(_ATTACHED)[0])
            if sender == "assistant":  # a subagent has one task; the rest are Gemini CLI's notices
                self._sender = "client"
        elif message.get("type") == "gemini":
            yield from self.said(line, "remark", "assistant", _text_of(message.get("content")))
            for call in map(as_object, as_list(message.get("toolCalls"))):
                yield from self._call(line, call)

    def _call(self, line: Line, call: Json) -> Iterator[Entry]:
        id, status = as_text(call.get("id")) or line.where, call.get("status")
        yield self.called(line, id, as_text(call.get("name")), as_object(call.get("args")))
        if status in ("success", "error"):
            parts = (
                as_object(as_object(part).get("functionResponse"))
                for part in as_list(call.get("result"))
            )
            responses = [as_object(part.get("response")) for part in parts]
            said = (as_text(each.get("output")) or as_text(each.get("error")) for each in responses)
            ended = line._replace(
                value={"timestamp": call.get("timestamp") or line.value.get("timestamp")}
            )
            yield from self.returned(ended, id, Result("\n".join(said), status == "error"))


def messages_in(lines: Iterable[Line | Problem]) -> Iterator[Line | Problem]:
    """A message is written again whenever it changes, so its last line counts.

    A compression writes a summary in the user's role, and copies of the messages that it keeps.
    """
    latest: dict[str, Line] = {}
    is_copy = False
    for line in lines:
        if isinstance(line, Problem):
            yield line
            continue
        message = line.value
        is_copy &= not ("$patch" in message or "model" in message)
        if message.get("type") == "gemini" and _text_of(message.get("content")) == _AFTER_A_SUMMARY:
            is_copy = True
            latest.pop(next(reversed(latest), ""), None)
        elif "type" in message and not is_copy:
            id = as_text(message.get("id")) or line.where
            latest[id] = latest.get(id, line)._replace(value=message)
    yield from latest.values()


def folder_of(path: Path) -> str:
    """The project's folder, which Gemini CLI notes beside its chats."""
    for parent in list(path.absolute().parents)[:3]:
        with suppress(OSError, ValueError):
            return (parent / ".project_root").read_text("utf-8").strip()
    return ""


def _text_of(content: Any) -> str:
    parts = [as_object(part) for part in as_list(content)]
    texts = (as_text(part.get("text")) for part in parts if not part.get("thought"))
    return as_text(content) or "\n\n".join(filter(None, texts))


def _header(file: File) -> Json:
    header = as_object(file.value) or next(iter(file.objects), {})
    return header if header.keys() >= {"sessionId", "projectHash"} else {}


def _read(file: File) -> Iterable[Item]:
    header, lines = _header(file), json_objects(file)
    if "messages" in header:
        numbered = enumerate(map(as_object, as_list(header["messages"])), 1)
        lines = (Line(0, f"{file.path}, message {n}", message) for n, message in numbered)
    is_subagent = header.get("kind") == "subagent" and file.path.parent.name != "chats"
    session = file.path.parent.name if is_subagent else as_text(header.get("sessionId"))
    transcript = GeminiTranscript(
        session or file.path.stem,
        folder_of(file.path),
        is_subagent=header.get("kind") == "subagent",
    )
    return turns(file, transcript.events(messages_in(lines)))


FORMAT = Format(
    "gemini", lambda file: file.suffix != ".md" and bool(_header(file)), _read, (".jsonl", ".json")
)
