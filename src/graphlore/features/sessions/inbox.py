"""Putting an event into the inbox. It may wait there for long, so it is masked first."""

from graphlore.checkout.ignore_rules import Ignored
from graphlore.features.privacy.masking import redact, redact_json, redact_name
from graphlore.hooks.event import HookEvent
from graphlore.hooks.mailbox import Mailbox


def post(mailbox: Mailbox, event: HookEvent) -> None:
    """A tool call on an ignored path is dropped, and so is each line of output that names one."""
    if event.tool and (ignored := Ignored(mailbox.home, mailbox.root)).patterns:
        from graphlore.features.sessions import (
            screen,  # late: the agent waits, and few have patterns
        )

        if screen.screened(event._replace(text=""), mailbox) is None:
            return
        event = event._replace(text=screen.without_paths(event.text, ignored, whole_lines=True))
    masked = event._replace(
        text=redact(event.text),
        command=redact(event.command),
        paths=tuple(map(redact_name, event.paths)),
        input=redact_json(event.input),
    )
    mailbox.post(masked)
