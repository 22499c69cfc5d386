"""Sign in with a one-time link or with a key. Sessions are kept only in memory.

A server's workers share one `Authenticator`, and get copies of its sessions.
"""

import secrets
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from graphlore.remote import tokens
from graphlore.remote.keyring import Key, Keyring

SESSION_SECONDS = 12 * 3600
_MOST_SESSIONS = 20  # of one key


class Notice(NamedTuple):
    text: str
    tone: Literal["good", "bad"] = "good"


@dataclass
class Session:
    key: str | None  # its hash; None for someone who came by the link
    id: str = field(default_factory=secrets.token_urlsafe)
    csrf: str = field(default_factory=secrets.token_urlsafe)
    ends_at: float = field(default_factory=lambda: time.time() + SESSION_SECONDS)
    notice: Notice | None = None  # for the next page


class Authenticator:
    def __init__(
        self, keyring: Keyring | None, needs_key: bool, announce: Callable[[str], None]
    ) -> None:
        """Without a keyring only the link lets anyone in. `announce` is given each link's path."""
        self._keyring = keyring
        self._announce = announce
        self._has_needed_key = needs_key
        self._link = secrets.token_urlsafe()
        self._sessions: dict[str, Session] = {}
        self._lock = threading.Lock()

    @property
    def needs_key(self) -> bool:
        """Once true it stays true, so that losing the key file does not let anyone in."""
        self._has_needed_key |= self._keyring is not None and self._keyring.has_requested_key()
        return self._has_needed_key

    @property
    def link(self) -> str:
        return f"/enter?code={self._link}"

    def by_link(self, code: str) -> Session | None:
        with self._lock:
            if self.needs_key or not is_same(code, self._link):
                return None
            self._link = secrets.token_urlsafe()
        self._announce(self.link)
        return self._begin(None)

    def by_key(self, token: str) -> Session | None:
        digest = tokens.digest(token.strip())
        return self._begin(digest) if self._valid_key(digest) else None

    def resume(self, id: str) -> tuple[Session, Key | None] | None:
        """The session and its key, if both are valid. Revoking a key ends its sessions at once."""
        session = self._sessions.get(id)
        if session is None or session.ends_at < time.time():
            return None
        if session.key is None:
            return None if self.needs_key else (session, None)
        key = self._valid_key(session.key)
        return (session, key) if key else None

    def keep_notice(self, session: Session) -> None:
        """Save the notice that a page has set or shown, for whichever worker gets the next one."""
        if kept := self._sessions.get(session.id):
            kept.notice = session.notice

    def end(self, session: Session) -> None:
        with self._lock:
            self._sessions.pop(session.id, None)

    def _begin(self, key: str | None) -> Session:
        session = Session(key)
        with self._lock:
            self._sessions[session.id] = session
            for old in [s for s in self._sessions.values() if s.key == key][:-_MOST_SESSIONS]:
                del self._sessions[old.id]
        return session

    def _valid_key(self, digest: str) -> Key | None:
        key = self._keyring.keys().get(digest) if self._keyring else None
        return None if key is None or key.revoked_at else key


def is_same(given: str, secret: str) -> bool:
    return secrets.compare_digest(given.encode(errors="replace"), secret.encode())
