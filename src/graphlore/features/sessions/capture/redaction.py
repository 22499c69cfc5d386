"""Removes from an event what must not be stored: secrets, ignored paths and our own replies."""

import re
from functools import cache
from typing import Any

from graphlore.checkout.ignore_rules import Ignored
from graphlore.features.privacy.masking import redact, redact_json, redact_name
from graphlore.features.sessions.capture import speech
from graphlore.hooks.event import HookEvent
from graphlore.hooks.mailbox import Mailbox

_PATH = re.compile(r"[\w~./\\-]+")
_LONGEST_PATH = 1000
_OWN_COMMAND = re.compile(r"(?:^|[;&|(]|\brun|-m)\s*\S*\bgraphlore(?:\.exe)?['\"]? ")
# However it is started: after `VAR=x` or `sudo`, in `sh -c`, through `uvx`, or from Python.
_OWN_NAME = re.compile(r"\bgraphlore\b", re.IGNORECASE)
_FORGET = re.compile(r"[\s'\"]forget['\"]?[\s,]|\.forget\(")


def redacted(event: HookEvent, mailbox: Mailbox) -> HookEvent | None:
    """A hook's event as it may be stored. Its secrets are masked, whatever the settings say."""
    ignored = Ignored(mailbox.home, mailbox.root)
    from_cwd = [Ignored(mailbox.home, event.cwd)] if ignored.patterns else []
    return cleaned(event, ignored, *from_cwd, masks=True)


def cleaned(
    event: HookEvent, ignored: Ignored, *from_cwd: Ignored, masks: bool
) -> HookEvent | None:
    """The event without secrets or ignored paths. None if the tool worked on an ignored path.

    A command's paths start from its own folder, so `from_cwd` has the patterns as seen from there.
    """
    event = event.public()
    given = [value for value in (event.input or {}).values() if isinstance(value, str)]
    paths = ignored.without(event.paths)
    if event.action == "edit" and event.paths:  # one patch may change several files
        if not paths:
            return None
    elif len(paths) < len(event.paths) or any(
        view.is_named_in(text) for view in (ignored, *from_cwd) for text in (event.command, *given)
    ):
        return None
    if is_graphlore_call(event):
        return event._replace(text="", command="", input=None)
    text = speech.without_echoes(event.text) if event.tool else speech.own_words(event.text)
    event = event._replace(
        text=without_paths(text, ignored, whole_lines=bool(event.tool)),
        paths=tuple(paths),
        input=_json_without_paths(event.input, ignored),
    )
    return _masked(event) if masks else event


def _masked(event: HookEvent) -> HookEvent:
    return event._replace(
        text=redact(event.text),
        command=redact(event.command),
        paths=tuple(map(redact_name, event.paths)),
        input=redact_json(event.input),
    )


def is_graphlore_call(event: HookEvent) -> bool:
    """Whether the tool call is to Graphlore. Its text is stored already, or was just forgotten."""
    if "graphlore" in event.tool.lower() or _OWN_COMMAND.search(event.command[:1000]):
        return True
    named = _OWN_NAME.search(event.command)
    return bool(named and _FORGET.search(event.command, named.end()))


def without_paths(text: str, ignored: Ignored, whole_lines: bool = False) -> str:
    """Remove ignored paths. `whole_lines` is for tools such as grep, which quote the file too."""
    if not ignored.patterns:
        return text

    @cache
    def is_ignored(word: str) -> bool:
        word = word.rstrip(".")
        return len(word) < _LONGEST_PATH and bool({"/", "."} & set(word)) and ignored.has(word)

    if whole_lines:
        lines = text.splitlines()
        return "\n".join(line for line in lines if not any(map(is_ignored, _PATH.findall(line))))
    return _PATH.sub(lambda word: "[ignored path]" if is_ignored(word[0]) else word[0], text)


def _json_without_paths(value: Any, ignored: Ignored) -> Any:
    """Remove ignored paths from every string in a tool's input, such as its to-do items."""
    if not ignored.patterns:
        return value
    if isinstance(value, dict):
        return {name: _json_without_paths(each, ignored) for name, each in value.items()}
    if isinstance(value, list):
        return [_json_without_paths(each, ignored) for each in value]
    return without_paths(value, ignored) if isinstance(value, str) else value
