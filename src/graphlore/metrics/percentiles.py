"""Recent timings as percentiles, for `status`."""

import math
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from graphlore.metrics import recorder, timings
from graphlore.metrics.timings import Sample

_WINDOW_SECONDS = 24 * 3600
_BYTES_READ = 512 * 1024  # about the latest 10,000 samples
_TIMED = ("verb", "objective", "degraded_objective", "lane")


def percentiles(home: Path) -> list[dict[str, Any]]:
    """A row for each entry point and each verb, objective or lane, over the whole home."""
    since = time.time() - _WINDOW_SECONDS
    groups: defaultdict[tuple[str, str, str], list[float]] = defaultdict(list)
    for at, door, measure, label, seconds in (*_latest(home), *recorder.exported()):
        if at >= since and measure in _TIMED:
            groups[door, measure.removeprefix("degraded_"), label].append(seconds)
    return [
        {"door": door, "measure": measure, "name": name, "count": len(times)}
        | {f"p{percent}_ms": _milliseconds(sorted(times), percent) for percent in (50, 95, 99)}
        for (door, measure, name), times in sorted(groups.items())
    ]


def as_lines(rows: list[dict[str, Any]]) -> list[str]:
    """The rows as text. Lanes are only in the JSON, to save an agent's tokens."""
    lines = [
        "  {door} {name}: {p50_ms:g} / {p95_ms:g} / {p99_ms:g} ({count})".format_map(row)
        for row in rows
        if row["measure"] != "lane"
    ]
    return ["timings, last 24 hours, ms at p50 / p95 / p99 (calls):", *lines] if lines else []


def _latest(home: Path) -> Iterator[Sample]:
    left = _BYTES_READ
    for file in reversed(timings.files(home)):
        if left > 0:
            with suppress(OSError):
                lines = file.read_bytes()[-left:]
                left -= len(lines)
                yield from timings.parse(lines)


def _milliseconds(ordered: list[float], percent: int) -> float:
    return round(1000 * ordered[math.ceil(len(ordered) * percent / 100) - 1], 1)
