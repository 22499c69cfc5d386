"""The client of a team server. It sends calls, and spools writes while the server is down."""

import hashlib
import hmac
import json
import time
from collections.abc import Callable, Mapping
from copy import deepcopy
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from typing import Any, Literal

from graphlore.errors import (
    Forbidden,
    InvalidInput,
    LogError,
    NotFound,
    ServerBusy,
    StoreUnavailable,
    TooManyCalls,
)
from graphlore.log.event import Json, new_id
from graphlore.remote import tokens
from graphlore.remote.protocol import BadToken, Message, ServerFault, Unreachable
from graphlore.remote.spool import Spool, SpooledWrite
from graphlore.reply import Reply
from graphlore.settings import Settings

_SLOW_SECONDS = 3600
_BULK_ATTEMPTS = 10
_READ_TIMEOUTS = 4  # a read waits this many times as long as a write, since it cannot be spooled
_UNAVAILABLE = (StoreUnavailable, LogError, ServerBusy)  # unreachable, or unable just now

# What a reply says of the spool: nothing; the writes that are stuck there; or those and its size.
SpoolReport = Literal["none", "problems", "full"]


@dataclass(frozen=True)
class Spooling:
    """How a write waits in the spool while the server is away. It must be safe to send twice."""

    when: Callable[[Any], bool] = lambda arguments: True  # whether this call may wait
    reply_fields: Mapping[str, Any] = field(default_factory=dict)  # besides `id` and `seq`
    erases: bool = False  # the memory that its `id` names is first erased from the spool


class TeamServer:
    def __init__(self, settings: Settings) -> None:
        from graphlore.remote.transport import Transport  # late: httpx is slow to import

        self._transport = Transport(settings)
        self._agent = settings.agent
        self._seconds = settings.server_timeout
        self.key = tokens.key_id(tokens.digest(self._transport.token))
        self.url = self._transport.url
        # By user and not by key: a new key delivers what the old one left, and nobody else does.
        owner = f"{self.url} {tokens.user_of(self._transport.token)}"
        self.spool = Spool(settings.home / "spool" / tokens.digest(owner)[:16])

    def write(
        self,
        verb: str,
        arguments: Json,
        enclosed: Json,
        spooling: Spooling,
        at: datetime | None = None,
    ) -> Reply:
        """Send a write, or keep it in the spool while the server is away.

        `at` is when it was made, if that was before now, as for what a hook captured.
        """
        id = self._id_for(arguments)
        message = Message(verb=verb, arguments=arguments, enclosed=enclosed, id=id, at=at)
        return self._write(message, spooling)

    def call(
        self,
        verb: str,
        arguments: Json,
        enclosed: Json,
        *,
        is_slow: bool = False,
        report: SpoolReport = "none",
    ) -> Reply:
        """Send a call that needs an answer now, after the writes that wait."""
        message = Message(verb=verb, arguments=arguments, enclosed=enclosed)
        notices: list[str] = []
        try:
            self.deliver(notices)
        except Unreachable as error:
            raise Unreachable(f"{error}; {self._backlog()}") from None
        except (*_UNAVAILABLE, TooManyCalls) as error:
            notices.append(f"{error}; {self._backlog()}")
        seconds = _SLOW_SECONDS if is_slow else _READ_TIMEOUTS * self._seconds
        answer = self._transport.post(message, self._agent, seconds, is_slow=is_slow)
        if report != "none" and not notices:
            notices = self._reminders()
        return _with_notices(self._with_state(answer) if report == "full" else answer, notices)

    def call_in_bulk(self, verb: str, arguments: Json, enclosed: Json) -> Reply:
        """For bulk work, which would rather wait for the rate limit than fail."""
        for _ in range(_BULK_ATTEMPTS - 1):
            try:
                return self.call(verb, arguments, enclosed, is_slow=True)
            except ServerBusy:  # the transport has waited already
                raise
            except TooManyCalls as error:
                time.sleep(error.seconds)
        return self.call(verb, arguments, enclosed, is_slow=True)

    def deliver(self, notices: list[str], seconds: float | None = None) -> None:
        """Send what waits, oldest first, and note each refusal. Raises if any must wait longer."""
        if not self.spool.waiting():
            return
        seconds = seconds or _READ_TIMEOUTS * self._seconds
        deadline = time.monotonic() + seconds
        not_ours: set[str] = set()  # projects that only another of the user's keys may write to
        try:
            with self.spool.delivering(seconds):
                for path in self.spool.waiting():
                    if time.monotonic() > deadline:
                        raise TimeoutError
                    write = self.spool.read(path)
                    if write and write.project in not_ours:
                        continue
                    try:
                        if write is None:
                            raise InvalidInput("its file is damaged")
                        self._transport.post(write, write.agent)
                        self.spool.remove(path)
                    except BadToken:
                        raise
                    except (Forbidden, InvalidInput, NotFound, ServerFault) as error:
                        if write and write.key != self.key and isinstance(error, Forbidden):
                            not_ours.add(write.project)
                            continue
                        self.spool.set_aside(path, str(error))
                        notices.append(
                            f"the earlier write {path.stem.partition('-')[2]} was refused "
                            f"({error}); it is kept, see `graphlore spool`"
                        )
        except TimeoutError:
            raise StoreUnavailable("earlier writes are still being delivered") from None

    def _write(self, message: Message, spooling: Spooling) -> Reply:
        made_at, notices = message.at or datetime.now(UTC), list[str]()
        target = message.arguments.get("id")

        def erase() -> bool:
            return spooling.erases and self.spool.erase(str(target))

        was_refused = erase()
        try:
            self.deliver(notices, self._seconds)
        except (*_UNAVAILABLE, TooManyCalls) as error:
            return _with_notices(self._spool_write(message, spooling, made_at, error), notices)
        try:
            answer = self._transport.post(message, self._agent)
        except _UNAVAILABLE as error:
            answer = self._spool_write(message, spooling, made_at, error)
        except (Forbidden, NotFound):
            if not (was_refused or erase()):  # it may have been refused just now
                raise
            answer = Reply({"id": target, "seq": None}, f"Erased {target} from the spool.")
        return _with_notices(answer, notices)

    def _spool_write(
        self, message: Message, spooling: Spooling, at: datetime, cause: Exception
    ) -> Reply:
        self.spool.add(SpooledWrite(**dict(message) | {"at": at}, agent=self._agent, key=self.key))
        id = message.arguments.get("id", message.id)
        data = {"id": id, "seq": None, **deepcopy(spooling.reply_fields)}
        waits = f"{cause}; the write is kept on this machine, and a later call delivers it"
        return _with_notices(Reply(data, f"Spooled: {message.verb} {id}."), [waits])

    def _id_for(self, arguments: dict[str, Any]) -> str:
        """The same `ref` and content get the same id, with or without the server to say so."""
        if "ref" not in arguments:
            return new_id()
        content = json.dumps([self._agent, arguments | {"format": None}], sort_keys=True)
        return new_id(hmac.digest(self._transport.token.encode(), content.encode(), hashlib.sha256))

    def _reminders(self) -> list[str]:
        """A line for each kind of spooled write that no later call will deliver."""
        left = {
            "the server refused": self.spool.refused(),
            "wait for another address": self.spool.misaddressed(self.key),
        }
        return [
            f"writes that {fate}: {len(paths)}; see `graphlore spool`"
            for fate, paths in left.items()
            if paths
        ]

    def _backlog(self) -> str:
        return f"writes that wait on this machine: {len(self.spool.waiting())}"

    def _with_state(self, status: Reply) -> Reply:
        waiting = len(self.spool.waiting()) + len(self.spool.misaddressed(self.key))
        state = {"server": self.url, "spooled": waiting, "refused": len(self.spool.refused())}
        lines = [f"{name}: {value}" for name, value in state.items()]
        return replace(status, data=state | status.data, body="\n".join([*lines, status.body]))


def _with_notices(answer: Reply, notices: list[str]) -> Reply:
    if not notices:
        return answer
    degraded = [*answer.data.get("degraded", ()), *notices]
    return answer.plus({"degraded": degraded}, *(f"degraded: {notice}" for notice in notices))
