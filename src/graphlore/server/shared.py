"""What a server has one of, however many workers it runs.

It lives in the server's first process. A worker calls it there through a pipe, so the same classes
serve one process or many.
"""

import threading
from contextlib import suppress
from functools import partial
from multiprocessing import Pipe
from typing import Any, NamedTuple, Protocol, Self

from graphlore.catalog import CATALOG
from graphlore.console.app import print_link
from graphlore.console.repeats import Submissions
from graphlore.console.sign_in import Authenticator
from graphlore.metrics.exposition import Exposition
from graphlore.remote.keyring import Keyring
from graphlore.remote.rate_limit import RateLimiter
from graphlore.settings import Settings


class PipeEnd(Protocol):
    def send(self, obj: Any) -> None: ...
    def recv(self) -> Any: ...
    def close(self) -> None: ...


class Shared(NamedTuple):
    exposition: Exposition
    rate_limiter: RateLimiter
    authenticator: Authenticator
    submissions: Submissions

    @classmethod
    def create(cls, settings: Settings, origin: str, *, needs_key: bool) -> Self:
        listed = [name for name, verb in CATALOG.verbs.items() if verb.reach == "listed"]
        others = set(CATALOG.all_verbs).difference(listed)
        return cls(
            Exposition(listed, settings.timings_home, others),
            RateLimiter(settings.rate_limit),
            Authenticator(Keyring(settings.home), needs_key, partial(print_link, origin)),
            Submissions(),
        )

    def open_pipes(self) -> list[PipeEnd]:
        """A new worker's ends of a pipe to each object, so that a scrape holds up no request."""
        ends: list[PipeEnd] = []
        for target in self:
            near, far = Pipe()
            threading.Thread(target=_answer, args=[target, near], daemon=True).start()
            ends.append(far)
        return ends

    @classmethod
    def through(cls, pipes: list[PipeEnd]) -> Self:
        """A worker's stand-ins for the objects."""
        proxies: list[Any] = list(map(_Proxy, cls.__annotations__.values(), pipes))
        return cls(*proxies)


class _Proxy:
    """Calls the methods, and reads the attributes, of an object in the first process."""

    def __init__(self, kind: type, pipe: PipeEnd) -> None:
        self._kind, self._pipe = kind, pipe
        self._lock = threading.Lock()

    def __getattr__(self, name: str) -> Any:
        is_method = callable(getattr(self._kind, name, None))
        return partial(self._ask, name) if is_method else self._ask(name)

    def _ask(self, name: str, *arguments: Any) -> Any:
        with self._lock:
            self._pipe.send((name, arguments))
            result, error = self._pipe.recv()
        if error:
            raise error
        return result


def _answer(target: object, pipe: PipeEnd) -> None:
    with suppress(EOFError, OSError):  # the worker has ended
        while True:
            name, arguments = pipe.recv()
            try:
                found = getattr(target, name)
                answer = found(*arguments) if callable(found) else found, None
            except Exception as error:  # noqa: BLE001 - the worker raises it
                pipe.send((None, error))
            else:
                pipe.send(answer)
    pipe.close()
