"""Reads from Claude Code's transcript what its hooks do not report.

That is who sent each prompt, and what the user typed into a dialog, such as to refuse a tool call.
"""

import json
import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from graphlore.features.importer.readers.lines import Line
from graphlore.features.sessions.transcripts.claude_code import ClaudeCodeTranscript
from graphlore.features.sessions.transcripts.transcript import Entry
from graphlore.hooks.event import HookEvent

_MOST_BYTES = 16_000_000  # a resumed session may bring a long past


def prompts_since(event: HookEvent, offset: int) -> tuple[list[HookEvent], int]:
    """The prompts after `offset` in the event's transcript, and the offset to go on from."""
    data = b""
    with suppress(OSError, ValueError):
        if event.client == ClaudeCodeTranscript.client.name and Path(event.transcript).is_file():
            with Path(event.transcript).open("rb") as file:
                size = file.seek(0, os.SEEK_END)
                offset = file.seek(max(offset if offset <= size else 0, size - _MOST_BYTES))
                data = file.read(_MOST_BYTES)
    entries = ClaudeCodeTranscript(event.session).events(_lines(data))
    told = (entry.event for entry in entries if isinstance(entry, Entry))
    prompts = [each._replace(session=event.session) for each in told if each.moment == "prompt"]
    return prompts, offset + data.rfind(b"\n") + 1  # the last line may be half written


def _lines(data: bytes) -> Iterator[Line]:
    for number, line in enumerate(data.split(b"\n"), 1):
        with suppress(ValueError, RecursionError):
            if isinstance(value := json.loads(line), dict):
                yield Line(number, "", value)
