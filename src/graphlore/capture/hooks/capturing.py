"""Keeping a session: prompts, answers and fixes as memories, and the rest as activity."""

from datetime import UTC, datetime
from pathlib import PurePosixPath
from typing import Any, get_args

from graphlore.capture.blobs import Blobs
from graphlore.capture.captured import TURN_CHARS, hook_ref
from graphlore.capture.hooks import activity, failures, notes, speech, work
from graphlore.capture.hooks.screen import is_graphlore, screened
from graphlore.capture.hooks.step import Hook, HookStep
from graphlore.capture.hooks.work import Work
from graphlore.hook.event import HookEvent, Moment
from graphlore.projection.provenance import Provenance
from graphlore.text.entities import MAX_NAME_CHARS
from graphlore.verbs.remember import remember

_MOST_STATEMENTS = 5
_MOST_ABOUT = 20
_GOAL_WORDS = 3  # fewer are a greeting, or a command to the client


def _capture(hook: Hook) -> None:
    with work.changing(hook.desk, hook.event.session) as so_far:
        if hook.event.id in so_far.taken:
            return
        event = screened(hook.event, hook.desk)
        if event and event.action:
            _keep_tool_call(hook, event, so_far)
        elif event and event.text and event.moment in ("prompt", "stop"):
            _keep_speech(hook, event, so_far)
        so_far.take(hook.event)
    if is_graphlore(hook.event):
        with notes.kept(hook.desk, hook.event.session, notes.context_of(hook.event)) as context:
            notes.add_shown(context, speech.ids_in(hook.event.text))
    if hook.call.workspace.server and not hook.event.action:
        activity.deliver(hook.desk, hook.call.workspace)


CAPTURE = HookStep("capture", get_args(Moment), _capture, deferred=True, retried=True)


def _keep_speech(hook: Hook, event: HookEvent, so_far: Work) -> None:
    speaker = "user" if event.moment == "prompt" else "assistant"
    text = event.text[:TURN_CHARS]
    # An agent may only be repeating what a tool printed, so it decides nothing here.
    stated = [s for s in speech.statements(text) if speaker == "user" or s[0] == "gotcha"]
    ids = {
        said: _remember(hook, said, kind, speaker=speaker)
        for kind, said in stated[:_MOST_STATEMENTS]
    }
    if text not in ids:
        blob = _blob(hook, event, speaker) if text != event.text else None
        is_private = hook.call.workspace.server is not None  # a team shares no conversations
        ids[text] = _remember(hook, text, "turn", blob, speaker=speaker, private=is_private)
    if speaker == "user" and len(text.split()) >= _GOAL_WORDS:
        so_far.goal, so_far.latest_prompt = so_far.goal or ids[text], ids[text]


def _keep_tool_call(hook: Hook, event: HookEvent, so_far: Work) -> None:
    is_long = len(event.text) > activity.WHOLE_OUTPUT_CHARS
    blob = _blob(hook, event, event.command or event.tool) if is_long else None
    id, fix, made_from = activity.id_of(event), None, []
    has_passed = event.command and (event.exit_code == 0 or event.seems_to_pass)
    if event.moment == "failure":
        if event.command:
            so_far.failed(event, id, blob)
    elif event.action == "edit":
        so_far.edited(event, id)
    elif has_passed and (fixed := so_far.passed(event, id)):
        failure, text = fixed
        about = [path for path in failure.edits if _can_be_named(path)][:_MOST_ABOUT]
        key = failures.fix_key(failure.error)
        fix = _remember(hook, text, "fix", failure.output, about=about, key=key)
        made_from = failure.calls
    so_far.planned(event)
    activity.record(hook, event, blob, fix, made_from)


def _remember(hook: Hook, text: str, kind: str, blob: str | None = None, **more: Any) -> str | None:
    """Its id. The same words in the same session are one memory, however often they are sent."""
    event = hook.event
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
