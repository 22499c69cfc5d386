"""The event that keeps an RFC 3161 token in the log."""

from graphlore.runtime.event_model import EventModel


class LogTimestamped(EventModel):
    """Names the last event that the token covers. The token itself is in the body."""

    TYPE = "log.anchored"

    seq: int
    hash: str
