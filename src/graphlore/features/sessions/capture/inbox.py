"""Puts an event into the inbox. It may wait there for a long time, so it is masked first."""

import threading

from graphlore.checkout.ignore_rules import Ignored
from graphlore.features.privacy.masking import redact, redact_json, redact_name
from graphlore.hooks.event import HookEvent
from graphlore.hooks.mailbox import Mailbox

_END_CHARS = 16_000
_MARGIN_CHARS = 8000  # more than a private key takes


def post(mailbox: Mailbox, event: HookEvent, seconds: float | None = None) -> None:
    """Mask the event and store it. A text that takes over `seconds` to mask loses its middle.

    A tool call on an ignored path is dropped, and so is each line of output that names one.
    """
    event = event.public()
    if event.tool and (ignored := Ignored(mailbox.home, mailbox.root)).patterns:
        from graphlore.features.sessions.capture import redaction  # late: few have patterns

        if redaction.redacted(event._replace(text=""), mailbox) is None:
            return
        event = event._replace(text=redaction.without_paths(event.text, ignored, whole_lines=True))
    masked = event._replace(
        text=_masked_within(event.text, seconds),
        command=redact(event.command),
        paths=tuple(map(redact_name, event.paths)),
        input=redact_json(event.input),
    )
    mailbox.post(masked)


def _masked_within(text: str, seconds: float | None) -> str:
    """A megabyte of secret names takes longer to mask than a hook may run."""
    size = _END_CHARS + _MARGIN_CHARS
    if len(text) <= 2 * size:
        return redact(text)
    # A cut may split a secret so that no rule knows it. The margin, which holds it, is dropped.
    head, tail = redact(text[:size])[:-_MARGIN_CHARS], redact(text[-size:])[_MARGIN_CHARS:]
    versions = [f"{head}\n[the middle is left out, as it took too long to mask]\n{tail}"]
    worker = threading.Thread(target=lambda: versions.append(redact(text)), daemon=True)
    worker.start()
    worker.join(seconds)
    return versions[-1]
