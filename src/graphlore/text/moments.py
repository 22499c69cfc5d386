"""Read times and durations as people write them, and refuse what would need a guess."""

import re
from datetime import UTC, date, datetime, timedelta, timezone

LAST_YEAR = 9998  # the year after is kept for the open end of an interval
MAX_DURATION = timedelta(days=365_250)  # 1,000 years

_MAX_CHARS = 100
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_HINT = "write it like 2024-05-08 or 2024-05-08T13:56:00Z"

_NUMBER = re.compile(r"[+-]?\d+(?:\.\d+)?")
_YEAR_OR_MONTH = re.compile(r"(\d{4})(?:[-/](\d\d?))?")
_YEAR_LAST = re.compile(r"(?<![\d:./-])(\d\d?)([-/. ])(\d\d?)\2(\d{4})(?!\d)")
_FULL_YEAR = re.compile(r"(?<![\d:+])\d{4}")
_NAMED_OFFSET = re.compile(r"\b(?:UTC|GMT) ?(?=[+-]\d)")
_POSIX_ZONE = re.compile(r":\d\d ?[A-Z]{3,5} ?[+-]\d")
_ZONE_COMMENT = re.compile(r"(?<=[+-]\d{4}) \([A-Za-z ]+\)\Z")
# The names that RFC 2822 defines. Others are shared: IST is Irish, Israeli and Indian time.
_ZONE_HOURS = {"UTC": 0, "UT": 0, "GMT": 0, "Z": 0, "EST": -5, "EDT": -4, "CST": -6, "CDT": -5}
_ZONE_HOURS |= {"MST": -7, "MDT": -6, "PST": -8, "PDT": -7}

_DAY = 86_400
_UNIT_SECONDS = {
    unit: seconds
    for units, seconds in [
        ("s sec secs second seconds", 1),
        ("m min mins minute minutes", 60),
        ("h hr hrs hour hours", 3600),
        ("d day days", _DAY),
        ("w wk wks week weeks", 7 * _DAY),
        ("mo month months", 30 * _DAY),
        ("y yr yrs year years", 365 * _DAY),
    ]
    for unit in units.split()
}
_AMOUNT = r"\d++(?:\.\d++)?"
_PART = re.compile(rf"({_AMOUNT}) *+([a-z]++)[, ]*+(?:and )?")
_ISO_DURATION = re.compile(
    rf"p(?:(?P<y>{_AMOUNT})y)?(?:(?P<mo>{_AMOUNT})m)?(?:(?P<w>{_AMOUNT})w)?(?:(?P<d>{_AMOUNT})d)?"
    rf"(?:t(?=\d)(?:(?P<h>{_AMOUNT})h)?(?:(?P<m>{_AMOUNT})m)?(?:(?P<s>{_AMOUNT})s)?)?"
)


def parse_moment(value: str | datetime | date | int | float) -> datetime:
    """`value` in UTC. No zone means UTC, a number is Unix seconds, and the clock is never read."""
    try:
        moment = _in_utc(_read_moment(value))
    except OverflowError:
        moment = None
    if moment is None or moment.year > LAST_YEAR:
        raise ValueError(f"{_shown(value)} is outside the years 1 to {LAST_YEAR}; {_HINT}")
    return moment


def parse_duration(value: str | int | float | timedelta) -> timedelta:
    """`value` as a positive length of time. A month is 30 days and a year 365."""
    seconds = value.total_seconds() if isinstance(value, timedelta) else _read_seconds(value)
    if not 1e-6 <= seconds <= MAX_DURATION.total_seconds():
        raise ValueError(f"a duration must be positive and at most 1000 years, not {_shown(value)}")
    return value if isinstance(value, timedelta) else timedelta(seconds=seconds)


def stamp(moment: datetime) -> str:
    """`moment` as UTC text of fixed width, which sorts as time does."""
    return _in_utc(moment).replace(tzinfo=None).isoformat(timespec="microseconds") + "Z"


def _in_utc(moment: datetime) -> datetime:
    return moment.replace(tzinfo=UTC) if moment.utcoffset() is None else moment.astimezone(UTC)


def _read_moment(value: object) -> datetime:
    if isinstance(value, datetime):
        return value
    if isinstance(value, date):
        return datetime(value.year, value.month, value.day, tzinfo=UTC)
    if isinstance(value, int | float) and not isinstance(value, bool) and value == value:
        return _EPOCH + timedelta(seconds=value)
    if isinstance(value, str) and len(value) <= _MAX_CHARS:
        return _read_text(" ".join(value.split()))
    raise _not_a_moment(value)


def _read_text(text: str) -> datetime:
    partial = _YEAR_OR_MONTH.fullmatch(text)
    is_number = _NUMBER.fullmatch(text)
    if is_number and not partial and not (len(text) == len("20240508") and text.isdigit()):
        return _EPOCH + timedelta(seconds=float(text))
    try:
        if partial:
            return datetime(int(partial[1]), int(partial[2] or 1), 1, tzinfo=UTC)
        return datetime.fromisoformat(text)
    except ValueError:
        if partial or is_number:
            raise _not_a_moment(text) from None
    _refuse_ambiguous(text)
    return _read_spelling(text)


def _refuse_ambiguous(text: str) -> None:
    if not (match := _YEAR_LAST.search(text)):
        return
    a, b, year = int(match[1]), int(match[3]), match[4]
    if a != b and 1 <= a <= 12 and 1 <= b <= 12:
        raise ValueError(
            f"{text!r} is ambiguous: it could be {year}-{a:02}-{b:02} (month first) "
            f"or {year}-{b:02}-{a:02} (day first); write the one you mean"
        )


def _read_spelling(text: str) -> datetime:
    from dateutil import parser  # slow to import, and hooks only ever meet ISO 8601

    # dateutil reads "GMT+2" as POSIX does, two hours *behind*; people mean ahead.
    plain = _NAMED_OFFSET.sub(" ", _ZONE_COMMENT.sub("", text))
    plain = plain.replace("(", " ").replace(")", " ")
    if _POSIX_ZONE.search(plain):
        raise ValueError(f"{text!r} has both a time zone and an offset; give only the offset")
    try:
        # It fills gaps from a default, so a year that follows the default was not in the text.
        first, second = (
            parser.parse(plain, default=datetime(year, 1, 1, tzinfo=UTC), tzinfos=_zone)
            for year in (2000, 2004)
        )
    except _UnknownZoneError as error:
        raise ValueError(
            f"{text!r} has the unknown time zone {error}; give an offset such as +02:00"
        ) from None
    except (ValueError, ArithmeticError):
        raise _not_a_moment(text) from None
    # It also places a two-digit year by today's date.
    if first != second or f"{first.year:04}" not in _FULL_YEAR.findall(plain):
        raise ValueError(f"{text!r} has no four-digit year; {_HINT}")
    return first


class _UnknownZoneError(Exception):
    pass


def _zone(name: str | None, offset: int | None) -> timezone:
    if offset:
        return timezone(timedelta(seconds=offset))
    if name and name.upper() not in _ZONE_HOURS:
        raise _UnknownZoneError(name)
    return timezone(timedelta(hours=_ZONE_HOURS[name.upper()])) if name else UTC


def _read_seconds(value: object) -> float:
    if isinstance(value, int | float) and not isinstance(value, bool):
        return value
    text = value.strip().lower() if isinstance(value, str) and len(value) <= _MAX_CHARS else ""
    if _NUMBER.fullmatch(text):
        return float(text)
    if iso := _ISO_DURATION.fullmatch(text):
        parts = [(amount, unit) for unit, amount in iso.groupdict().items() if amount]
    else:
        parts = [] if _PART.sub("", text) else _PART.findall(text)
    if not parts or any(unit not in _UNIT_SECONDS for _, unit in parts):
        raise ValueError(f"{_shown(value)} is not a duration; write it like 90s, 15m, 12h or 7d")
    return sum(float(amount) * _UNIT_SECONDS[unit] for amount, unit in parts)


def _not_a_moment(value: object) -> ValueError:
    return ValueError(f"{_shown(value)} is not a date or time; {_HINT}")


def _shown(value: object) -> str:
    shown = str(value) if isinstance(value, date | timedelta) else repr(value)
    return shown if len(shown) <= _MAX_CHARS else f"{shown[:_MAX_CHARS]}…"
