"""Reads the samples that local processes have left in the home, each of them once."""

import json
import time
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from graphlore.metrics import timings
from graphlore.metrics.timings import Sample
from graphlore.util.files import replace_file
from graphlore.util.lock import Lock

_OFFSETS = TypeAdapter(dict[str, int])
_FRESH_SECONDS = 600  # older samples would show as a burst that never happened


def take_new_samples(home: Path) -> list[Sample]:
    """The samples that no server has read yet.

    The offsets are kept in the home, so neither a second server nor a restarted one counts a sample
    again.
    """
    files, offsets = timings.files(home), home / "timings" / "read.json"
    if not files:
        return []
    samples: list[Sample] = []
    since = time.time() - _FRESH_SECONDS
    try:
        with Lock(offsets.with_suffix(".lock")).held(1):
            before, after = _load(offsets), {}
            for file in files:
                start, stat = before.get(file.name, 0), file.stat()
                start = after[file.name] = start if start <= stat.st_size else 0  # made anew
                if start < stat.st_size and stat.st_mtime >= since:
                    whole_lines = file.read_bytes()[start:].rpartition(b"\n")
                    samples += timings.parse(whole_lines[0])
                    after[file.name] += len(whole_lines[0] + whole_lines[1])
            if after != before:
                replace_file(offsets, json.dumps(after).encode())
    except OSError:  # they wait for the next scrape
        return []
    return [sample for sample in samples if sample.at >= since]


def _load(offsets: Path) -> dict[str, int]:
    try:
        return _OFFSETS.validate_json(offsets.read_bytes())
    except (FileNotFoundError, ValidationError):
        return {}
