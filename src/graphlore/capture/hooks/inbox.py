"""Putting an event into the inbox. It may wait there for long, so it is masked first."""

from graphlore.capture.ignoring import Ignored
from graphlore.capture.redaction import redact, redact_json, redact_name
from graphlore.hook.desk import Desk
from graphlore.hook.event import HookEvent


def post(desk: Desk, event: HookEvent) -> None:
    """A tool call on an ignored path is dropped, and so is each line of output that names one."""
    if event.tool and (ignored := Ignored(desk.home, desk.root)).patterns:
        from graphlore.capture.hooks import screen  # late: the agent waits, and few have patterns

        if screen.screened(event._replace(text=""), desk) is None:
            return
        event = event._replace(text=screen.without_paths(event.text, ignored, whole_lines=True))
    masked = event._replace(
        text=redact(event.text),
        command=redact(event.command),
        paths=tuple(map(redact_name, event.paths)),
        input=redact_json(event.input),
    )
    desk.post(masked)
