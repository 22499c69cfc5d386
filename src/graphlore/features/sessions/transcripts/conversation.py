"""What an import keeps of a session's events: who said what, the files edited, and what failed.

All of it is of the kind `turn`, with its speaker, so nothing that a tool printed is a decision.
"""

import re
from collections.abc import Iterable, Iterator
from datetime import datetime

from graphlore.features.importer.readers.format import File
from graphlore.features.importer.readers.lines import can_name_an_entity
from graphlore.features.importer.records import Problem, Record, Sequel
from graphlore.features.sessions.capture.authors import SPEAKERS
from graphlore.features.sessions.capture.redaction import is_graphlore_call, without_paths
from graphlore.features.sessions.episodes.tasks import NARRATION_CHARS
from graphlore.features.sessions.transcripts.tool_steps import ToolSteps
from graphlore.features.sessions.transcripts.transcript import Entry
from graphlore.hooks.event import HookEvent
from graphlore.hooks.outcome import COLOUR
from graphlore.util.validation import MAX_LIST_ENTRIES

_OUTPUT_CHARS = 400  # from each end: the cause may be first or last
_COMMAND_CHARS = 300
_HEADER = re.compile(r"(?s)\A(?:Exit code:|Chunk ID:|Wall time:).{0,300}?\nOutput:")  # Codex's


def turns(file: File, entries: Iterable[Entry | Problem]) -> Iterator[Record | Problem | Sequel]:
    ignored, folder, steps = file.context.ignored, "", ToolSteps(file)
    edited: dict[str, None] = {}
    for entry in entries:
        if isinstance(entry, Problem):
            yield entry
            continue
        event = entry.event
        folder = folder or event.cwd  # the first is the project's top; later ones follow each `cd`
        if is_paused(file.context.pauses, event.at, entry.called_at):
            continue
        steps.add(event)
        if event.subagent:  # its own transcript has the rest
            continue
        if event.author == "assistant":  # it reports on its edits
            about = filter(can_name_an_entity, ignored.without(edited))
            turn = _turn(entry, without_paths(event.text, ignored), list(about)[:MAX_LIST_ENTRIES])
            if file.context.settings.episodes and _is_narration(event):
                turn.arguments["searchable"] = False
            yield turn
            edited = {}
        elif event.author in SPEAKERS:
            yield _turn(entry, without_paths(event.text, ignored), [])
        elif event.moment == "before_tool" and event.action == "edit":
            # Whatever its result: with another `about`, an answer that an earlier release imported
            # would count as new, even if it was forgotten since.
            edited |= dict.fromkeys(_in_project(path, folder) for path in event.paths)
        elif event.moment == "failure" and event.command:
            is_left_out = is_graphlore_call(event) or ignored.is_named_in(event.command)
            if not is_left_out:
                yield _turn(entry, _failure(file, event), [])
    yield from steps.sequels()


def _is_narration(event: HookEvent) -> bool:
    """A short remark between tool calls, such as "Now let me run the tests"."""
    return event.moment == "remark" and len(event.text) < NARRATION_CHARS


def is_paused(pauses: Iterable[tuple[datetime, datetime]], *times: float) -> bool:
    return any(start.timestamp() <= at <= end.timestamp() for start, end in pauses for at in times)


def _turn(entry: Entry, text: str, about: list[str]) -> Record:
    line, event = entry.line, entry.event
    turn = {"text": text, "kind": "turn", "speaker": event.author, "session": event.session}
    return Record(
        line.where, turn | {"at": line.value.get("timestamp"), "about": about}, line.number
    )


def _failure(file: File, event: HookEvent) -> str:
    output = re.sub(COLOUR, "", _HEADER.sub("", event.text))
    output = file.masked(without_paths(output, file.context.ignored, whole_lines=True)).strip()
    if len(output) > 2 * _OUTPUT_CHARS:
        output = f"{output[:_OUTPUT_CHARS]} … {output[-_OUTPUT_CHARS:]}"
    return f"`{file.masked(event.command.strip())[:_COMMAND_CHARS]}` failed: {output}"


def _in_project(path: str, folder: str) -> str:
    """Make a path relative by its text alone, since the transcript may be from another machine."""
    folder = folder.replace("\\", "/").rstrip("/")
    path = path.strip().replace("\\", "/")
    return path.removeprefix(f"{folder}/") if folder else path
