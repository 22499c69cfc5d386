"""Read times and durations as people write them, and refuse what would need a guess."""

import re
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta, timezone, tzinfo

LAST_YEAR = 9998  # the year after is kept for the open end of an interval
MAX_DURATION = timedelta(days=365_250)  # 1,000 years

MAX_CHARS = 100
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_HINT = "write it like 2024-05-08 or 2024-05-08T13:56:00Z"

_NUMBER = re.compile(r"[+-]?\d+(?:\.\d+)?")
_YEAR_AND_MONTH = re.compile(r"(\d{4})[-/](\d\d?)")
# 2025, 202503, 20250304, 202503041530 or 20250304153000. Ten digits are Unix seconds.
_DIGITS_OF_A_DATE = re.compile(
    r"(1\d{3}|2[01]\d\d)|((?:19|20|21)\d\d)(\d\d)(?:(\d\d)(?:(\d\d)(\d\d)(\d\d)?)?)?"
)
# By its digits, how many units of a Unix time make a second.
_UNIX_UNITS = {9: 1, 10: 1, 13: 10**3, 16: 10**6, 19: 10**9}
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
        ("mo mos month months", 30 * _DAY),
        ("y yr yrs year years", 365 * _DAY),
    ]
    for unit in units.split()
}
_WORDS = ("one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten")
_COUNTS = {word: str(count) for count, word in enumerate(_WORDS, 1)} | {"a": "1", "an": "1"}
_AMOUNT = r"\d++(?:\.\d++)?"
# Not beside hours or seconds, as in 1H30M. After years, even a small m is likely to be months.
_MINUTES_OR_MONTHS = re.compile(r"(?:\d++ ?[Yy] ?\d++ ?m|[^HhSs]*?\d ?M)(?![A-Za-z])[^HhSs]*+")
_PART = re.compile(rf"({_AMOUNT}) *+([a-z]++)[, ]*+(?:and )?")
_ISO_DURATION = re.compile(
    rf"p(?:(?P<y>{_AMOUNT})y)?(?:(?P<mo>{_AMOUNT})m)?(?:(?P<w>{_AMOUNT})w)?(?:(?P<d>{_AMOUNT})d)?"
    rf"(?:t(?=\d)(?:(?P<h>{_AMOUNT})h)?(?:(?P<m>{_AMOUNT})m)?(?:(?P<s>{_AMOUNT})s)?)?"
)


def parse_moment(value: str | datetime | date | int | float) -> datetime:
    """`value` in UTC. No zone means UTC, and the clock is never read."""
    try:
        moment = _in_utc(_read_moment(value))
    except OverflowError:
        moment = None
    if moment is None or moment.year > LAST_YEAR:
        raise ValueError(f"{_shown(value)} is outside the years 1 to {LAST_YEAR}; {_HINT}")
    return moment


def zone_of(value: object) -> tzinfo | None:
    """The zone that a time is written in. None for a Unix time, and for what is no time."""
    try:
        moment = _read_moment(value)
    except (ValueError, OverflowError):
        return None
    is_unix = _NUMBER.fullmatch(str(value)) and not _DIGITS_OF_A_DATE.fullmatch(str(value))
    return None if is_unix else moment.tzinfo or UTC


def parse_duration(value: str | int | float | timedelta) -> timedelta:
    """`value` as a positive length of time. A month is 30 days and a year 365."""
    seconds = value.total_seconds() if isinstance(value, timedelta) else _read_seconds(value)
    if not 1e-6 <= seconds <= MAX_DURATION.total_seconds():
        raise ValueError(f"a duration must be positive and at most 1000 years, not {_shown(value)}")
    return value if isinstance(value, timedelta) else timedelta(seconds=seconds)


def is_duration(text: str) -> bool:
    """Whether it is made of amounts and units, even if `parse_duration` would refuse it."""
    return bool(_amounts(text))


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
    if isinstance(value, int | float) and not isinstance(value, bool) and abs(value) < 1e20:
        return _read_number(f"{value:f}" if value % 1 else str(int(value)))
    if isinstance(value, str) and len(value) <= MAX_CHARS:
        return _read_text(" ".join(value.split()))
    raise _not_a_moment(value)


def _read_number(text: str) -> datetime:
    if digits := _DIGITS_OF_A_DATE.fullmatch(text):
        return _date_of(text, *filter(None, digits.groups()))
    if units := _UNIX_UNITS.get(len(text.lstrip("+-").partition(".")[0])):
        return _EPOCH + timedelta(seconds=float(text) / units)
    raise ValueError(f"the number {text} is ambiguous: it is no year, date or Unix time; {_HINT}")


def _date_of(text: str, year: str, month: str = "1", day: str = "1", *clock: str) -> datetime:
    hour, minute, second = map(int, (*clock, "0", "0", "0")[:3])
    try:
        return datetime(int(year), int(month), int(day), hour, minute, second, tzinfo=UTC)
    except ValueError:
        raise _not_a_moment(text) from None


def _read_text(text: str) -> datetime:
    if _NUMBER.fullmatch(text):
        return _read_number(text)
    if partial := _YEAR_AND_MONTH.fullmatch(text):
        return _date_of(text, *partial.groups())
    with suppress(ValueError):
        return datetime.fromisoformat(text)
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
    text = str(value).strip()
    if len(text) <= MAX_CHARS and _NUMBER.fullmatch(text):
        if float(text) <= 0:
            return 0
        raise ValueError(
            f"the duration {text} is ambiguous without a unit; "
            f"write {text}s, {text}m, {text}h or {text}d"
        )
    if not (parts := _amounts(text)):
        raise ValueError(f"{_shown(value)} is not a duration; write it like 90s, 15m, 12h or 7d")
    if text[0] not in "Pp" and _MINUTES_OR_MONTHS.fullmatch(text):
        raise ValueError(
            f"the duration {text!r} is ambiguous: write min for minutes, or mo for months"
        )
    return sum(float(amount) * _UNIT_SECONDS[unit] for amount, unit in parts)


def _amounts(text: str) -> list[tuple[str, str]]:
    """Each with its unit. Empty unless the whole text is made of them."""
    words = text.lower().split() if len(text) <= MAX_CHARS else []
    text = " ".join(_COUNTS.get(word, word) for word in words)
    if iso := _ISO_DURATION.fullmatch(text):
        return [(amount, unit) for unit, amount in iso.groupdict().items() if amount]
    parts = [] if _PART.sub("", text) else _PART.findall(text)
    return parts if all(unit in _UNIT_SECONDS for _, unit in parts) else []


def _not_a_moment(value: object) -> ValueError:
    return ValueError(f"{_shown(value)} is not a date or time; {_HINT}")


def _shown(value: object) -> str:
    shown = str(value) if isinstance(value, date | timedelta) else repr(value)
    return shown if len(shown) <= MAX_CHARS else f"{shown[:MAX_CHARS]}…"
