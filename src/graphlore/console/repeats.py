"""Gives a form that is sent twice, as by a double click, the answer that it first got."""

import hashlib
import json
import threading
import time
from collections.abc import Callable
from typing import Literal, NamedTuple

from starlette.responses import RedirectResponse, Response

from graphlore.console.request import Visit
from graphlore.console.sign_in import Notice

_REMEMBERED = 256
_LONGEST_SECONDS = 60  # after which the worker that began a form is taken to have died
_POLL_SECONDS = 0.05


class Outcome(NamedTuple):
    notice: Notice
    location: str


class Submissions:
    """The forms that are being handled or have succeeded. A server's workers share one."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._known: dict[bytes, Outcome | float] = {}  # a number is when its handling began

    def begin(self, digest: bytes) -> Outcome | Literal["yours", "wait"]:
        with self._lock:
            known = self._known.get(digest)
            if isinstance(known, Outcome):
                return known
            if known is not None and time.monotonic() - known < _LONGEST_SECONDS:
                return "wait"
            self._known[digest] = time.monotonic()
            if len(self._known) > _REMEMBERED:
                del self._known[next(iter(self._known))]
            return "yours"

    def end(self, digest: bytes, outcome: Outcome | None) -> None:
        """A form that failed has no outcome, and may be sent again."""
        with self._lock:
            self._known.pop(digest, None)
            if outcome:
                self._known[digest] = outcome


def once(submissions: Submissions, change: Callable[[Visit], Response], visit: Visit) -> Response:
    """Each page gives its forms a new `once`, so only that very form counts as a repeat."""
    if "once" not in visit.form:
        return change(visit)
    sent = json.dumps([visit.session.id, str(visit.request.url), dict(visit.form)])
    digest = hashlib.sha256(sent.encode()).digest()
    while (earlier := submissions.begin(digest)) == "wait":
        time.sleep(_POLL_SECONDS)
    if isinstance(earlier, Outcome):
        return visit.done(*earlier)
    outcome = None
    try:
        response = change(visit)
        if isinstance(response, RedirectResponse) and visit.notice:
            outcome = Outcome(visit.notice, response.headers["location"])
        return response
    finally:
        submissions.end(digest, outcome)
