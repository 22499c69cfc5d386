"""Read a time that is given from the present, such as "yesterday 3pm" or "2 hours ago"."""

import re
from datetime import UTC, datetime, timedelta

from graphlore.text.times.moments import MAX_CHARS, is_duration, parse_duration
from graphlore.text.times.spans import whole_span

_DAY = timedelta(days=1)
_DISTANCE = re.compile(r"(?P<back>.+) ago|in (?P<ahead>.+)", re.IGNORECASE)
_CLOCK = re.compile(r",? (?:at )?(\d\d?)(?::(\d\d)(?::(\d\d))?)? ?([ap]m)?\Z")


def relative_moment(text: str, now: datetime, *, end: bool = False) -> datetime | None:
    """None if it is no such time. Days are those of `now`'s zone. A day, or a longer stretch,
    stands for its start, or with `end` for its last moment so far."""
    text = " ".join(text.split()) if len(text) <= MAX_CHARS else ""
    if (distance := _DISTANCE.fullmatch(text)) and is_duration(
        length := distance[1] or distance[2]
    ):
        return now.astimezone(UTC) + parse_duration(length) * (1 if distance["ahead"] else -1)
    text = text.lower()
    if text in ("now", "right now", "just now"):
        return now
    clock = _CLOCK.search(text)
    words = text[: clock.start()] if clock else text
    span = whole_span("today", now + _DAY) if words == "tomorrow" else whole_span(words, now)
    if span is None:
        return None
    if clock:
        is_a_day = span.end - span.start < 1.5 * _DAY
        return _on_the_clock(span.start.astimezone(now.tzinfo), clock) if is_a_day else None
    if not end:
        return span.start
    return now if span.start <= now < span.end else span.end - timedelta(microseconds=1)


def _on_the_clock(day: datetime, clock: re.Match[str]) -> datetime | None:
    hour, minute, second, half = clock.groups()
    if not (minute or half) or (half and not 1 <= int(hour) <= 12):  # "at 3" may be either
        return None
    hours = int(hour) % 12 + 12 * (half == "pm") if half else int(hour)
    return day.replace(hour=hours, minute=int(minute or 0), second=int(second or 0))
