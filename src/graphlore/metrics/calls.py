"""Measures each call of a verb."""

import logging
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, Protocol, TypeVar

from graphlore.metrics import failure, recorder, start_of

_CHARS_PER_TOKEN = 4  # the estimate that budgets use would cost a millisecond a reply

logger = logging.getLogger(__name__)


class Answer(Protocol):
    @property
    def data(self) -> dict[str, Any]: ...
    @property
    def text(self) -> str: ...


R = TypeVar("R", bound=Answer)


def measured(verb: str, run: Callable[[], R], *, as_json: bool, home: Path | None) -> R:
    """Count the call's time, and its tokens or its error. A local process leaves them in `home`."""
    recorder.home = home
    started, outcome = start_of("verb", time.monotonic()), "ok"
    try:
        reply = run()
    except Exception as error:
        outcome = failure(error)
        raise
    else:
        served = str(reply.data) if as_json else reply.text
        recorder.add("tokens", verb, len(served) // _CHARS_PER_TOKEN)
        if reply.data.get("degraded"):
            outcome = "degraded"
            recorder.add("degraded", verb)
        return reply
    finally:
        seconds = time.monotonic() - started
        recorder.add("verb", verb, seconds)
        recorder.flush()
        if logger.isEnabledFor(logging.INFO):
            fields = {"verb": verb, "outcome": outcome, "ms": round(1000 * seconds, 1)}
            logger.info("call", extra={"fields": fields})


def count_refusal(error: Exception) -> None:
    """Count a request that reached no verb."""
    kind = failure(error)
    logger.info("refused", extra={"fields": {"outcome": kind}})
