"""The time zone of whoever is asking, which decides where their days begin."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from pathlib import Path
from typing import Any
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

_NAME = re.compile(r"[\w+-]{1,30}(?:/[\w+-]{1,30}){1,2}", re.ASCII)
_MINUTE = timedelta(minutes=1)
_DAY_MINUTES = 24 * 60

_asker: ContextVar[tzinfo | None] = ContextVar("zone", default=None)


def asker_zone() -> tzinfo:
    """The caller's time zone. Outside a call, this machine's."""
    return _asker.get() or machine_zone()


@contextmanager
def asking_in(zone: tzinfo) -> Iterator[None]:
    token = _asker.set(zone)
    try:
        yield
    finally:
        _asker.reset(token)


def machine_zone() -> tzinfo:
    """This machine's zone: with its daylight saving rules if it has a name, or else as an
    offset."""
    now, name = datetime.now(UTC).astimezone(), os.environ.get("TZ", "").removeprefix(":")
    if not name:
        with suppress(OSError):
            name = Path("/etc/localtime").readlink().as_posix()
    zone = _named(name.rpartition("zoneinfo/")[2])
    if zone and now.astimezone(zone).utcoffset() == now.utcoffset():
        return zone
    return timezone(now.utcoffset() or timedelta())


def in_zone(moment: datetime, zone: tzinfo) -> datetime:
    """Convert a moment to a zone, except on the calendar's first or last day, which could
    overflow."""
    try:
        return moment.astimezone(zone)
    except OverflowError:
        return moment


def as_json(zone: tzinfo) -> dict[str, Any]:
    """The zone as it is sent to a team server, with an offset in case its name is unknown there."""
    offset = datetime.now(zone).utcoffset() or timedelta()
    return {"name": getattr(zone, "key", None), "minutes": offset // _MINUTE}


def from_json(sent: object) -> tzinfo | None:
    match sent:
        case {"name": str(name)} if zone := _named(name):
            return zone
        case {"minutes": int(minutes)} if abs(minutes) < _DAY_MINUTES:
            return timezone(minutes * _MINUTE)
    return None


def _named(name: str) -> ZoneInfo | None:
    with suppress(ZoneInfoNotFoundError, ValueError, OSError):
        return ZoneInfo(name) if _NAME.fullmatch(name) else None
    return None
