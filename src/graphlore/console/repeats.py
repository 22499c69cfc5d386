"""Gives a form that is sent twice, as by a double click, the answer that it first got."""

import hashlib
import json
import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import lru_cache, wraps

from starlette.responses import RedirectResponse, Response

from graphlore.console.request import Visit
from graphlore.console.sign_in import Notice

_REMEMBERED = 256


@dataclass
class _Submission:
    lock: threading.Lock = field(default_factory=threading.Lock)
    outcome: tuple[Notice, str] | None = None  # if it succeeded: what was said, and where it led


_lookup = threading.Lock()


@lru_cache(_REMEMBERED)
def _submission(digest: bytes) -> _Submission:
    return _Submission()


def once(change: Callable[[Visit], Response]) -> Callable[[Visit], Response]:
    """Each page gives its forms a new `once`, so only that very form counts as a repeat."""

    @wraps(change)
    def answer(visit: Visit) -> Response:
        if "once" not in visit.form:
            return change(visit)
        sent = json.dumps([visit.session.id, str(visit.request.url), dict(visit.form)])
        with _lookup:
            submission = _submission(hashlib.sha256(sent.encode()).digest())
        with submission.lock:
            if submission.outcome:
                return visit.done(*submission.outcome)
            response = change(visit)
            if isinstance(response, RedirectResponse) and visit.notice:
                submission.outcome = visit.notice, response.headers["location"]
            return response

    return answer
