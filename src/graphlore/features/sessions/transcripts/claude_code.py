"""Claude Code's transcripts. The format is unstable, so what is unknown is passed over."""

from collections.abc import Iterable, Iterator
from typing import Any

from graphlore.features.importer.readers.format import File, Format, Item
from graphlore.features.importer.readers.lines import Line, as_text, json_objects
from graphlore.features.importer.records import Problem
from graphlore.features.sessions.transcripts.conversation import turns
from graphlore.features.sessions.transcripts.transcript import Entry, Transcript
from graphlore.hooks.clients.claude_code import CLIENT
from graphlore.hooks.event import Author, fingerprint
from graphlore.hooks.fields import Json, as_list, as_object
from graphlore.hooks.tools import ACTIONS, Result

_MARKS = {"sessionId", "leafUuid", "messageId", "parentUuid"}
_REFUSALS = ("The user doesn't want to", "Permission for this", "Permission to use")
_NEVER_RAN = (*_REFUSALS, "<tool_use_error>", "Hook PreToolUse", "PreToolUse:")
_USER_SAID = "he user said:"
_NOTE_TO_THE_MODEL = "\n\nNote: The user's next message"


class ClaudeCodeTranscript(Transcript):
    client = CLIENT

    def __init__(self, session: str) -> None:
        super().__init__(session)
        self._queued: list[Line] = []  # prompts that were typed while the agent worked
        self._absorbed: list[Line] = []  # those that it was then given, in the middle of its turn
        self._scheduled: set[str] = set()
        self._delegated: list[Entry] = []  # the results of subagents' tool calls

    def events(self, lines: Iterable[Line | Problem]) -> Iterator[Entry | Problem]:
        """Subagents' results come last, since one may work on after the agent has answered."""
        yield from super().events(lines)
        yield from self._delegated

    def read(self, line: Line) -> Iterator[Entry | Problem]:
        fields, type = line.value, line.value.get("type")
        attachment = as_object(fields.get("attachment"))
        if type == "queue-operation":
            self._follow_queue(line)
        elif type == "progress":
            self._follow_subagent(line)
        elif type in ("user", "assistant") or attachment.get("type") == "queued_command":
            self.session = as_text(fields.get("sessionId")) or self.session
            self.cwd = as_text(fields.get("cwd")) or self.cwd
            if type == "attachment":
                yield from self._prompt(line, fields | attachment, attachment.get("prompt"))
            else:
                yield from self._message(line)

    def finish(self) -> Iterator[Entry]:
        """Older versions record a prompt that was absorbed only as an operation on the queue."""
        absorbed, self._absorbed = self._absorbed, []
        for line in absorbed:
            text = _text_of(line.value.get("content"))
            sender: Author = "client" if fingerprint(text) in self._scheduled else "user"
            yield from self.said(line, "prompt", sender, text)

    def _follow_queue(self, line: Line) -> None:
        operation, text = line.value.get("operation"), _text_of(line.value.get("content"))
        if operation == "enqueue":
            self._queued.append(line)
        elif self._queued:
            taken = self._queued.pop(self._place_in_queue(text))
            if operation == "remove" and "reason" not in line.value:  # else an attachment has it
                self._absorbed.append(taken)

    def _follow_subagent(self, line: Line) -> None:
        """Some versions copy a subagent's messages into the session's own transcript."""
        data = as_object(line.value.get("data"))
        message = as_object(as_object(data.get("message")).get("message"))
        subagent = as_text(data.get("agentId")) or "subagent"
        for block in map(as_object, as_list(message.get("content"))):
            tool = as_text(block.get("name"))
            if block.get("type") == "tool_use" and ACTIONS.get(tool) in ("edit", "run"):
                self.called(line, as_text(block.get("id")), tool, as_object(block.get("input")))
            elif block.get("type") == "tool_result":
                self._delegated += [
                    entry._replace(event=entry.event._replace(subagent=subagent))
                    for entry in self._result(line, block)
                    if entry.event.tool
                ]

    def _place_in_queue(self, text: str) -> int:
        """Older versions do not say what they took. What was typed goes before a notification."""
        texts = (_text_of(queued.value.get("content")) for queued in self._queued)
        fits = (each == text if text else not each.startswith("<") for each in texts)
        return next((place for place, is_it in enumerate(fits) if is_it), 0)

    def _message(self, line: Line) -> Iterator[Entry | Problem]:
        content = as_object(line.value.get("message")).get("content")
        if not isinstance(content, str | list):
            yield Problem(line.where, "message.content: should be text or a list of blocks")
            return
        blocks = [as_object(block) for block in as_list(content)]
        if line.value["type"] == "assistant":
            yield from self.finish()
            author: Author = "client" if line.value.get("isMeta") else "assistant"
            yield from self.said(line, "remark", author, _text_of(content))
        for block in blocks:
            if block.get("type") == "tool_use":
                tool, given = as_text(block.get("name")), as_object(block.get("input"))
                yield (call := self.called(line, as_text(block.get("id")), tool, given))
                self._scheduled.update(call.event.scheduled)
            elif block.get("type") == "tool_result":
                yield from self._result(line, block)
        if line.value["type"] == "user":
            yield from self._prompt(line, line.value, content)

    def _prompt(self, line: Line, fields: Json, content: Any) -> Iterator[Entry]:
        if text := _text_of(content):
            self._absorbed = [a for a in self._absorbed if _text_of(a.value.get("content")) != text]
            yield from self.finish()
            sender = _sender(fields)
            yield from self.said(line, "prompt", sender, text, "automatic" * (sender == "client"))

    def _result(self, line: Line, block: Json) -> Iterator[Entry]:
        call, text = as_text(block.get("tool_use_id")), _text_of(block.get("content"))
        details, is_error = as_object(line.value.get("toolUseResult")), bool(block.get("is_error"))
        tool, typed = self.tool_of(call), ""
        if is_error and text.startswith(_NEVER_RAN):
            if ACTIONS.get(tool) != "run":  # a command that never ran has no outcome
                yield from self.returned(line, call, Result("", is_error=True))
            if text.startswith(_REFUSALS):
                typed = text.partition(_USER_SAID)[2].partition(_NOTE_TO_THE_MODEL)[0]
        else:
            has_streams = ACTIONS.get(tool) == "run" and details and not is_error
            response = {"text": text} | details if has_streams else text
            yield from self.returned(line, call, Result(response, is_error))
            typed = _typed_answers(details) if tool in ("AskUserQuestion", "") else ""
        yield from self.said(line, "prompt", "user", typed, source="dialog")


def _sender(fields: Json) -> Author:
    """Who really wrote a message that has the user's role."""
    origin = as_object(fields.get("origin")).get("kind", "human")
    is_automatic = fields.get("promptSource") == "system" or fields.get("scheduledTaskId")
    is_prompt = fields.get("commandMode", "prompt") == "prompt"
    if fields.get("isMeta") or is_automatic or origin != "human" or not is_prompt:
        return "client"
    # In a subagent's transcript, and in a summary, the "user" is the agent itself.
    return "assistant" if fields.get("isSidechain") or fields.get("isCompactSummary") else "user"


def _typed_answers(details: Json) -> str:
    """What the user wrote in answer to the agent's questions. The options are the agent's words."""
    questions = map(as_object, as_list(details.get("questions")))
    options = (as_object(option) for each in questions for option in as_list(each.get("options")))
    labels = {as_text(option.get("label")) for option in options}
    answers = map(as_text, as_object(details.get("answers")).values())
    typed = [a for a in answers if a not in labels and not labels.issuperset(a.split(", "))]
    notes = (
        as_object(each).get("notes") for each in as_object(details.get("annotations")).values()
    )
    return "\n".join(filter(None, [*typed, *map(as_text, notes)]))


def _text_of(content: Any) -> str:
    blocks = (block for block in map(as_object, as_list(content)) if block.get("type") == "text")
    return as_text(content) or "\n\n".join(as_text(block.get("text")) for block in blocks)


def _recognises(file: File) -> bool:
    def is_ours(line: Json) -> bool:
        has_turn = line.get("type") in ("user", "assistant") and "message" in line
        return has_turn or ("type" in line and not _MARKS.isdisjoint(line))

    return file.suffix != ".md" and any(map(is_ours, file.objects))


def _read(file: File) -> Iterable[Item]:
    return turns(file, ClaudeCodeTranscript(file.path.stem).events(json_objects(file)))


FORMAT = Format("claude-code", _recognises, _read, (".jsonl",))
