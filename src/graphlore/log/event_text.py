"""What an event of any type says, for a person to read."""

from graphlore.log.event import Event

_NOT_WORDS = ("salt", "happened_at", "token")


def words_of(event: Event) -> str:
    body = event.body or {}
    if "text" in body:
        return str(body["text"])
    said = (value for name, value in body.items() if name not in _NOT_WORDS)
    parts = (part for value in said for part in (value if isinstance(value, list) else [value]))
    return "; ".join(part for part in parts if isinstance(part, str))
