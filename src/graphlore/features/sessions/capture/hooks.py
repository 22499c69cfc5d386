"""Captures a session: prompts, answers and fixes as memories, and tool calls as activity."""

from contextlib import suppress
from datetime import UTC, datetime
from pathlib import PurePosixPath
from typing import Any, get_args

from graphlore.errors import InvalidInput, NotFound
from graphlore.features.memory.remember import remember
from graphlore.features.memory.retract import retract
from graphlore.features.privacy.pause import pauses
from graphlore.features.sessions.capture import (
    activity,
    failures,
    session_state,
    speech,
    transcript_prompts,
)
from graphlore.features.sessions.capture.authors import SPEAKERS, by_author
from graphlore.features.sessions.capture.blobs import Blobs
from graphlore.features.sessions.capture.redaction import is_graphlore_call, redacted
from graphlore.features.sessions.capture.session_state import SessionState
from graphlore.features.sessions.capture.turns import TURN_CHARS, hook_ref
from graphlore.features.sessions.transcripts.conversation import is_paused
from graphlore.hooks.event import HookEvent, Moment
from graphlore.projection.provenance import Provenance
from graphlore.runtime import hook_notes
from graphlore.runtime.hook_step import Hook, HookStep
from graphlore.text.names.entities import MAX_NAME_CHARS

_MOST_STATEMENTS = 5
_MOST_ABOUT = 20
_GOAL_WORDS = 3  # fewer are a greeting, or a command to the client


def _capture(hook: Hook) -> None:
    with session_state.for_update(hook.mailbox, hook.event.session) as state:
        if hook.event.id in state.taken:
            return
        if hook.event.moment in ("prompt", "stop", "end"):
            _keep_unreported(hook, state)
        if hook.event.moment in ("prompt", "stop"):
            _keep_message(hook, state)
        elif hook.event.action and (event := redacted(hook.event, hook.mailbox)):
            _keep_tool_call(hook, event, state)
        state.take(hook.event)
    if is_graphlore_call(hook.event):
        with hook_notes.for_update(
            hook.mailbox, hook.event.session, hook_notes.context_of(hook.event)
        ) as context:
            hook_notes.add_shown(context, speech.ids_in(hook.event.text))
    if not hook.call.has_log and not hook.event.action:
        activity.deliver(hook.mailbox, hook.call.workspace)


CAPTURE = HookStep("capture", get_args(Moment), _capture, deferred=True, retried=True)


def _keep_message(hook: Hook, state: SessionState) -> None:
    requests = []
    for part in by_author(hook.event, state.scheduled):
        ids = _keep_speech(hook, part)
        if ids and part.moment == "prompt" and not part.subagent:
            if part.author == "user" and part.transcript:
                state.unchecked[part.mark] = ids
            if len(part.text.split()) >= _GOAL_WORDS:
                requests.append((part.author != "user", ids[-1]))
    if requests:  # what was typed, or else what was pasted
        _, state.latest_prompt = min(requests)
        state.goal = state.goal or state.latest_prompt


def _keep_unreported(hook: Hook, state: SessionState) -> None:
    """Keep what the user typed into dialogs, and retract prompts that a timer sent.

    A timer's prompt looks like the user's. Only the transcript, written later, tells them apart.
    """
    workspace = hook.call.workspace
    prompts, state.transcript_read = transcript_prompts.prompts_since(
        hook.event, state.transcript_read
    )
    for prompt in prompts:
        ids = state.unchecked.pop(prompt.mark, [])
        if prompt.source == "automatic":
            state.schedule(prompt.mark)
            for id in ids:
                with suppress(NotFound, InvalidInput):  # it was forgotten meanwhile
                    hook.ask(retract, id=id, why="The client sent this prompt, not the user.")
        elif prompt.source == "dialog" or prompt.mark in state.scheduled:
            paused = pauses(workspace.settings.home, workspace.default_project)
            if prompt.at >= (state.started or hook.event.at) and not is_paused(paused, prompt.at):
                _keep_speech(hook, prompt)
    if hook.event.moment != "prompt":
        state.unchecked = {}


def _keep_speech(hook: Hook, part: HookEvent) -> list[str]:
    """Remember one author's words, and return the ids. The last memory holds the whole text."""
    event = redacted(part, hook.mailbox) if part.author in SPEAKERS else None
    if not (event and event.text):
        return []
    speaker, text = event.author, event.text[:TURN_CHARS]
    # An agent may only be repeating what a tool printed, so it decides nothing here.
    kinds = speech.STATED_KINDS if speaker == "user" else ["gotcha"] * (event.moment == "stop")
    stated = [(kind, said) for kind, said in speech.statements(text) if kind in kinds]
    ids = {
        said: _remember(hook, event, said, kind, speaker=speaker)
        for kind, said in stated[:_MOST_STATEMENTS]
    }
    if text not in ids:
        blob = _blob(hook, event, speaker) if text != event.text else None
        is_private = not hook.call.has_log  # a team shares no conversations
        ids[text] = _remember(hook, event, text, "turn", blob, speaker=speaker, private=is_private)
    return list(filter(None, ids.values()))


def _keep_tool_call(hook: Hook, event: HookEvent, state: SessionState) -> None:
    is_long = len(event.text) > activity.WHOLE_OUTPUT_CHARS
    blob = _blob(hook, event, event.command or event.tool) if is_long else None
    id, fix, made_from = activity.id_of(event), None, []
    state.edited(event, id)
    if event.command and event.outcome == "failed":
        state.failed(event, id, blob)
    elif event.command and event.outcome == "passed" and (fixed := state.passed(event, id)):
        failure, text = fixed
        about = [path for path in failure.edits if _can_be_named(path)][:_MOST_ABOUT]
        key = failures.fix_key(failure.error)
        fix = _remember(hook, event, text, "fix", failure.output, about=about, key=key)
        made_from = failure.calls
    elif event.command:
        state.ran(event, id)
    activity.record(hook, state.planned(event), blob, fix, made_from)


def _remember(
    hook: Hook, event: HookEvent, text: str, kind: str, blob: str | None = None, **more: Any
) -> str | None:
    """Return the memory's id. The same words in the same session are stored only once."""
    arguments = {
        "text": text,
        "kind": kind,
        "session": event.session,
        "ref": hook_ref(event.session, kind, text),
        "meta": {"captured": event.client} | ({"output": blob} if blob else {}),
    }
    then = Provenance(at=datetime.fromtimestamp(event.at, UTC))
    return remember.call(hook.call.workspace, arguments | more, provenance=then).data.get("id")


def _blob(hook: Hook, event: HookEvent, source: str) -> str | None:
    workspace = hook.call.workspace
    blobs = Blobs(workspace.settings, workspace.default_project)
    return blobs.put(event.text, event.session, source)


def _can_be_named(path: str) -> bool:
    is_inside = not PurePosixPath(path).is_absolute()
    return is_inside and path.isprintable() and 0 < len(path.strip()) <= MAX_NAME_CHARS
