"""`usage`: the last day's latency and tokens."""

import math
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from graphlore.log.event import Json
from graphlore.metrics import OBJECTIVES, recorder, timings
from graphlore.metrics.timings import Sample
from graphlore.reply import Reply
from graphlore.runtime.call import Call
from graphlore.runtime.verb import Arguments, verb

_WINDOW_SECONDS = 24 * 3600
_BYTES_READ = 2 * 1024 * 1024  # about the latest 40,000 samples
_SERVING = ("recall", "brief", "show", "outline", "hook_recall", "hook_files")


@verb(effect="reads", reach="more", section="Upkeep")
def usage(call: Call, arguments: Arguments) -> Reply:
    """The last day's latency against each objective, and the tokens of memory that were served."""
    since = time.time() - _WINDOW_SECONDS
    samples = [each for each in _samples(call.workspace.settings.home) if each.at >= since]
    served = [each for each in samples if each.measure == "tokens" and each.label in _SERVING]
    calls, tokens = Counter(each.label for each in served), Counter[str]()
    for each in served:
        tokens[each.label] += int(each.value)
    objectives = [_objective_report(name, seconds, samples) for name, seconds in OBJECTIVES.items()]
    by_verb = [{"verb": v, "calls": calls[v], "tokens": sum} for v, sum in tokens.most_common()]
    lines = [
        *("{name}: {within} of {calls} within {target_ms} ms".format_map(o) for o in objectives),
        *("{verb}: about {tokens} tokens in {calls} calls".format_map(v) for v in by_verb),
    ]
    return Reply({"objectives": objectives, "served": by_verb}, "\n".join(lines))


def _objective_report(name: str, target: float, samples: list[Sample]) -> Json:
    """A degraded answer misses its objective, however fast it came."""
    own = [each for each in samples if each.label == name and each.measure.endswith("objective")]
    times = sorted(each.value for each in own)
    return {
        "name": name,
        "target_ms": round(1000 * target),
        "calls": len(own),
        "within": sum(each.measure == "objective" and each.value <= target for each in own),
        "p95_ms": round(1000 * times[math.ceil(0.95 * len(times)) - 1], 1) if times else None,
    }


def _samples(home: Path) -> Iterator[Sample]:
    """An HTTP server keeps its samples in memory. Other processes write theirs to the home."""
    yield from recorder.exported()
    left = _BYTES_READ
    for file in reversed(timings.files(home)):
        if left > 0:
            with suppress(OSError):
                left -= len(lines := file.read_bytes())
                yield from timings.parse(lines)
