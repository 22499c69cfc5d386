"""Find the span of time that a text names, such as "last week" or "before March 2024".

Days are those of the zone that `now` is in, and a span is given in UTC. A date with no year is the
latest such date that is not in the future.
"""

import calendar
import re
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

from dateutil.relativedelta import relativedelta

from graphlore.text.times.zones import in_zone

EARLIEST = datetime(1, 2, 1, tzinfo=UTC)
LATEST = datetime(9998, 1, 1, tzinfo=UTC)

MONTHS = (
    *("january", "february", "march", "april", "may", "june", "july"),
    *("august", "september", "october", "november", "december"),
)
WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
NUMBERS = ("one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten")

_DAY = timedelta(days=1)
_COUNTS = {word: n for n, word in enumerate(NUMBERS, 1)}
_COUNTS |= {"a": 1, "an": 1, "couple": 2, "few": 3, "several": 4, "eleven": 11, "twelve": 12}
_UNITS = {
    "hour": _DAY / 24,
    "day": _DAY,
    "week": 7 * _DAY,
    "month": 30.4 * _DAY,
    "year": 365 * _DAY,
}

_MONTH = f"(?P<month>{'|'.join(f'{m[:3]}(?:{m[3:]})?' for m in MONTHS)}|sept)\\.?"
_WHOLE_MONTH = f"(?P<month>{'|'.join(MONTHS)})"
_DAY_OF_MONTH = r"(?P<day>\d\d?)(?:st|nd|rd|th)?"
_YEAR = r"(?P<year>(?:19|20)\d\d)"
_COUNT = rf"(?P<count>\d{{1,3}}|{'|'.join(_COUNTS)})"
_UNIT = f"(?P<unit>{'|'.join(_UNITS)})"
_PREPOSITION = "(?:in|of|during|last|this|before|after|since|until|between|from|and|to) "
_CALENDAR_PATTERNS = [
    rf"{_YEAR}[-/](?P<month>\d\d)(?:[-/]{_DAY_OF_MONTH})?",
    rf"{_DAY_OF_MONTH} (?:of )?{_MONTH}(?:,? ?{_YEAR})?",
    rf"{_MONTH} {_DAY_OF_MONTH}(?:,? ?{_YEAR})?",
    rf"{_MONTH},? (?:of )?{_YEAR}",
    rf"q(?P<quarter>[1-4]) (?:of )?{_YEAR}",
    rf"(?P<cue>{_PREPOSITION}){_WHOLE_MONTH}",
    rf"(?P<cue>{_PREPOSITION}){_YEAR}",
]
_RELATIVE_PATTERNS = [
    rf"{_COUNT} (?:of )?{_UNIT}s? (?P<ago>ago)",
    rf"(?:last|past) {_COUNT} (?:of )?{_UNIT}s",
    rf"(?:the )?past {_UNIT}|the last (?P<rolling>{'|'.join(_UNITS)})(?! of)",
    r"(?P<which>last|this) (?P<period>weekend|week|month|quarter|year)(?! of)",
    rf"(?:last|on) (?P<weekday>{'|'.join(WEEKDAYS)})",
    r"(?P<near>yesterday|last night|today|this morning)",
]
_RELATIVE = [re.compile(rf"\b(?:{pattern})\b", re.IGNORECASE) for pattern in _RELATIVE_PATTERNS]
_EXPRESSIONS = [*(re.compile(rf"\b(?:{pattern})\b") for pattern in _CALENDAR_PATTERNS), *_RELATIVE]
_COULD_BE_TIME = re.compile(rf"\d|ago|last|past|this|day\b|{'|'.join(MONTHS)}")
_BOUND = re.compile(r"\b(before|until|prior to|after|since) (?:the )?\Z")
_RANGE = re.compile(r"(?: and| to| until| through) ")


class Span(NamedTuple):
    start: datetime
    end: datetime  # not included


def named_span(text: str, now: datetime) -> Span | None:
    text = " ".join(text.lower().split())
    found = _first(text, now) if _COULD_BE_TIME.search(text) else None
    if found is None:
        return None
    span, start, end = found
    if bound := _BOUND.search(text, max(0, start - 16), start):
        return bounded_by(span, bound[1])
    joiner = _RANGE.match(text, end)
    if joiner and (other := _first(text[end:], now)) and other[1] == len(joiner[0]):
        if span.start > other[0].end:  # "from March to May 2023": the year is said once
            span = (_first(text[:end], in_zone(other[0].end, now.tzinfo or UTC)) or found)[0]
        return Span(min(span.start, other[0].start), max(span.end, other[0].end))
    return span


def whole_span(text: str, now: datetime) -> Span | None:
    """As `named_span`, for a text in lower case that is one relative time and nothing else."""
    text = f"last {text}" if text in WEEKDAYS else text
    is_relative = any(expression.fullmatch(text) for expression in _RELATIVE)
    return named_span(text, now) if is_relative else None


def without_relative_times(text: str) -> str:
    """Remove words such as "last week". In a memory they meant another week, so they mislead."""
    for expression in _RELATIVE:
        text = expression.sub("", text)
    return text


def bounded_by(span: Span, word: str) -> Span:
    """All the time on one side of `span`."""
    span = Span(max(span.start, EARLIEST), max(span.end, EARLIEST))
    if word in ("after", "since"):
        return Span(span.start if word == "since" else span.end, LATEST)
    return Span(EARLIEST, span.end if word == "until" else span.start)


def _first(text: str, now: datetime) -> tuple[Span, int, int] | None:
    """The leftmost expression, and where its own words start and end."""
    matches = filter(None, (expression.search(text) for expression in _EXPRESSIONS))
    for match in sorted(matches, key=lambda m: (_start(m), -m.end())):
        with suppress(ValueError, OverflowError):  # 31 February, or 999 years before the year 5
            if (span := _resolve(match.groupdict(), now)).start >= EARLIEST:
                return Span(*(edge.astimezone(UTC) for edge in span)), _start(match), match.end()
    return None


def _start(match: re.Match[str]) -> int:
    return match.start() + len(match.groupdict().get("cue") or "")


def _resolve(said: dict[str, str | None], now: datetime) -> Span:
    today = now.replace(hour=0, minute=0, second=0, microsecond=0)
    if said.get("year") or said.get("month"):
        return _calendar_date(said, today)
    if unit := said.get("unit") or said.get("rolling"):
        count = said.get("count") or "1"
        then = now.astimezone(UTC) - _UNITS[unit] * (_COUNTS.get(count) or int(count))
        margin = _UNITS[unit] * (1 if unit in ("hour", "day") else 0.5)
        return Span(then - margin, then + margin) if said.get("ago") else Span(then, now)
    if period := said.get("period"):
        return _period(period, said["which"] == "last", today)
    days_back = int(said.get("near") in ("yesterday", "last night"))
    if weekday := said.get("weekday"):
        days_back = (today.weekday() - WEEKDAYS.index(weekday)) % 7 or 7
    return Span(today - days_back * _DAY, today - (days_back - 1) * _DAY)


def _calendar_date(said: dict[str, str | None], today: datetime) -> Span:
    name, day, quarter = said.get("month"), said.get("day"), said.get("quarter")
    if name is None:
        month, length = (3 * int(quarter) - 2, 3) if quarter else (1, 12)
    else:
        month = int(name) if name.isdecimal() else [m[:3] for m in MONTHS].index(name[:3]) + 1
        length = 1
    in_future = (month, int(day or 1)) > (today.month, today.day)
    start = datetime(
        int(said.get("year") or today.year - in_future), month, int(day or 1), tzinfo=today.tzinfo
    )
    return Span(start, start + (_DAY if day else relativedelta(months=length)))


def _period(period: str, is_last: bool, today: datetime) -> Span:
    monday = today - today.weekday() * _DAY
    if period == "weekend":
        saturday = monday + (calendar.SATURDAY - 7 * is_last) * _DAY
        return Span(saturday, saturday + 2 * _DAY)
    if period == "week":  # people mean the calendar week or the last seven days, so take both
        return (
            Span(monday - 7 * _DAY, max(monday, today - 3 * _DAY))
            if is_last
            else Span(monday, today + _DAY)
        )
    months = {"month": 1, "quarter": 3, "year": 12}[period]
    start = today.replace(month=today.month - (today.month - 1) % months, day=1)
    start -= relativedelta(months=months * is_last)
    return Span(start, start + relativedelta(months=months))
