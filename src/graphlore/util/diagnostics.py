"""A server's log: JSON lines on stderr that hold no memory text, queries or secrets.

Libraries quote arguments in their messages, and so do exceptions. Rather than look for what to
hide, a line is built from what is known to be safe: words that stand in the source code, numbers,
the names of exception types, and places in the code.
"""

import inspect
import json
import logging
import os
import re
import sys
import threading
import traceback
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from graphlore.errors import LogError, StoreUnavailable

_WITHHELD = "(withheld)"
# Their messages name a file or a server. A subclass, or a model's error, may quote a reply.
_QUOTABLE = (LogError, StoreUnavailable)
_PLACEHOLDER = re.compile(r"%[-+ #0-9.]*[a-z]")
_MAX_CAUSES = 8

logger = logging.getLogger(__name__)


def start_logging(level: str) -> None:
    """`level` is ours; libraries log from warnings up."""
    os.environ.setdefault("HF_HUB_VERBOSITY", "error")  # or it prints through its own handler
    os.environ.setdefault("HF_HUB_DISABLE_PROGRESS_BARS", "1")
    handler = logging.StreamHandler(sys.stderr)
    handler.setFormatter(JsonLines())
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    logging.getLogger("graphlore").setLevel(level.upper())
    logging.getLogger("neo4j").setLevel(logging.CRITICAL)  # we report its failures ourselves
    logging.captureWarnings(True)
    logging.raiseExceptions = False  # a handler that fails would print the raw message
    sys.excepthook = lambda _, error, __: _uncaught(error)
    threading.excepthook = lambda failure: _uncaught(failure.exc_value)
    sys.unraisablehook = lambda failure: _uncaught(failure.exc_value)


class JsonLines(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        line: dict[str, Any] = {
            "at": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "logger": record.name,
            "message": _message(record),
            "where": _place(record.pathname, record.lineno),
        }
        if record.name.startswith("graphlore."):
            line |= getattr(record, "fields", {})
        if record.exc_info and record.exc_info[1]:
            line["errors"] = _causes(record.exc_info[1])
        return json.dumps(line)


def _uncaught(error: BaseException | None) -> None:
    if not isinstance(error, SystemExit):
        logger.error("uncaught exception", exc_info=error)


def _message(record: logging.LogRecord) -> str:
    if not _is_literal(record):
        return _WITHHELD
    values = iter(record.args if isinstance(record.args, tuple) else ())
    return _PLACEHOLDER.sub(lambda _: _shown(next(values, None)), record.msg).strip()


def _is_literal(record: logging.LogRecord) -> bool:
    """Whether the message is a constant of the function that logged it, unlike an f-string."""
    frame = inspect.currentframe()
    while frame and (frame.f_code.co_filename, frame.f_lineno) != (record.pathname, record.lineno):
        frame = frame.f_back
    return frame is not None and type(record.msg) is str and record.msg in frame.f_code.co_consts


def _shown(value: object) -> str:
    if isinstance(value, int | float) or type(value) in _QUOTABLE:
        return str(value)
    if isinstance(value, OSError) and value.errno:
        return f"{type(value).__name__}: {os.strerror(value.errno)}"
    return type(value).__name__ if isinstance(value, BaseException) else _WITHHELD


def _causes(error: BaseException | None) -> list[dict[str, Any]]:
    causes: list[dict[str, Any]] = []
    while error and len(causes) < _MAX_CAUSES:
        stack = [
            f"{_place(frame.f_code.co_filename, line)} {frame.f_code.co_name}"
            for frame, line in traceback.walk_tb(error.__traceback__)
        ]
        causes.append({"type": type(error).__name__, "message": _shown(error), "stack": stack})
        if isinstance(error, BaseExceptionGroup):
            error = error.exceptions[0]
        else:
            error = error.__cause__ or error.__context__
    return causes


def _place(file: str, line: int) -> str:
    return f"{'/'.join(Path(file).parts[-2:])}:{line}"
