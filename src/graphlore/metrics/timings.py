"""Samples that short-lived processes leave in the home: a JSON line each, a file an hour.

Appending takes no lock, waits for no disk and never fails a caller. A crash can cost a line. Hooks
use this module, so it needs only the standard library.
"""

import os
import re
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Literal, NamedTuple, get_args

Measure = Literal[
    "verb",
    "wait",
    "lane",
    "objective",
    "degraded_objective",
    "errors",
    "degraded",
    "tokens",
    "retries",
]

MAX_FILE_BYTES = 1024 * 1024  # about 20,000 samples; the rest of that hour goes uncounted
MAX_FILES = 24

_LINE = (  # as `append` writes it; a pattern reads these faster than a JSON parser
    rf'(?m)^\[(\d{{1,18}}),"(\w+)","({"|".join(get_args(Measure))})","([\w-]+)",'
    r"(\d+(?:\.\d+)?(?:e[+-]\d+)?)\]\r?$"
)
_APPENDING = os.O_WRONLY | os.O_APPEND | os.O_CREAT | getattr(os, "O_BINARY", 0)


class Sample(NamedTuple):
    at: int  # Unix seconds
    entry_point: str
    measure: Measure
    label: str
    value: float


def time_hook(home: Path, seconds: float) -> None:
    append(home, [Sample(int(time.time()), "hook", "verb", "hook", seconds)])


def append(home: Path, samples: Iterable[Sample]) -> None:
    # The first newline ends any line that a crash has left unfinished.
    lines = "".join(f'\n[{at},"{d}","{m}","{label}",{v:.6g}]' for at, d, m, label, v in samples)
    folder, name = f"{home}/timings", f"{int(time.time()) // 3600}.timings"
    with suppress(OSError):
        try:
            descriptor = os.open(f"{folder}/{name}", _APPENDING, 0o600)
        except FileNotFoundError:
            Path(folder).mkdir(mode=0o700, exist_ok=True)  # but a call alone makes no home
            descriptor = os.open(f"{folder}/{name}", _APPENDING, 0o600)
        try:
            size = os.fstat(descriptor).st_size
            if size < MAX_FILE_BYTES:
                os.write(descriptor, f"{lines}\n".encode())
        finally:
            os.close(descriptor)
        if size == 0:
            others = [file for file in files(home) if file.name != name]
            for old in others[: 1 - MAX_FILES]:
                old.unlink(missing_ok=True)


def files(home: Path) -> list[Path]:
    """The files of samples, oldest first."""
    return sorted(home.glob("timings/*.timings"))


def parse(lines: bytes) -> Iterator[Sample]:
    """The samples in these lines. Anything else is skipped."""
    for at, entry_point, measure, label, digits in re.findall(
        _LINE, lines.decode("ascii", "replace")
    ):
        if (value := float(digits)) < 1e12:
            yield Sample(int(at), entry_point, measure, label, value)
