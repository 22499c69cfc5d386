"""The keys of a home. Only their hashes are kept."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from functools import lru_cache
from pathlib import Path

from pydantic import BaseModel, TypeAdapter, ValidationError

from graphlore.access import tokens
from graphlore.access.caller import Caller, Right
from graphlore.errors import LogError, NotFound
from graphlore.files import Lock, make_private_folder, replace_file

KEY_FILE = "keys.json"


class Key(BaseModel, frozen=True):
    sha256: str
    user: str
    right: Right
    projects: tuple[str, ...] | None  # None for all of them
    created_at: datetime
    revoked_at: datetime | None = None
    automatic: bool = False  # made by a server's first start, and not on request

    @property
    def id(self) -> str:
        return tokens.key_id(self.sha256)

    def caller(self) -> Caller:
        return Caller(self.user, self.right, self.projects, self.user)


_KEYS = TypeAdapter(list[Key])


class Keyring:
    def __init__(self, home: Path) -> None:
        self.path = home / KEY_FILE

    def keys(self) -> dict[str, Key]:
        """By hash, the revoked too. Read afresh each time, so that revoking holds at once."""
        try:
            return _parse(self.path.read_bytes())
        except FileNotFoundError:
            return {}
        except (OSError, ValidationError):
            raise LogError(f"{self.path} cannot be read; restore it from a backup") from None

    def has_requested_key(self) -> bool:
        """Whether someone has asked for a key here. A file that cannot be read counts as one."""
        try:
            return not all(key.automatic for key in self.keys().values())
        except LogError:
            return True

    def create(self, user: str, right: Right, projects: tuple[str, ...] | None) -> tuple[Key, str]:
        """The new key, and its token."""
        key, token = _new_key(user, right, projects)
        with self._editing() as keys:
            keys[key.sha256] = key
        return key, token

    def create_first(self, token_file: Path, *, automatic: bool) -> bool:
        """Make an admin key, unless there is a key. Returns whether it did."""
        key, token = _new_key("admin", "admin", None)
        with self._editing() as keys:
            if keys:
                return False
            replace_file(token_file, f"{token}\n".encode())  # first, so that a crash loses no token
            keys[key.sha256] = key.model_copy(update={"automatic": automatic})
            return True

    def revoke(self, id_or_user: str) -> list[Key]:
        with self._editing() as keys:
            chosen = [key for key in keys.values() if id_or_user in (key.id, key.user)]
            if not chosen:
                raise NotFound("no key has that id or user; `graphlore key list` shows them")
            for key in chosen:
                keys[key.sha256] = key.model_copy(update={"revoked_at": key.revoked_at or _now()})
            return [keys[key.sha256] for key in chosen]

    def adopt(self, other: "Keyring") -> None:
        """Add another ring's keys. What either has revoked stays revoked."""
        if theirs := other.keys():
            with self._editing() as keys:
                keys |= {h: key for h, key in theirs.items() if h not in keys or key.revoked_at}

    @contextmanager
    def _editing(self) -> Iterator[dict[str, Key]]:
        try:
            make_private_folder(self.path.parent)
            with Lock(self.path.with_suffix(".lock")).held():
                keys = dict(self.keys())
                yield keys
                replace_file(self.path, _KEYS.dump_json(list(keys.values()), indent=2))
        except OSError as error:
            raise LogError(f"cannot write {self.path}: {error}") from error


def _new_key(user: str, right: Right, projects: tuple[str, ...] | None) -> tuple[Key, str]:
    token = tokens.new_token(user)
    digest = tokens.digest(token)
    return Key(sha256=digest, user=user, right=right, projects=projects, created_at=_now()), token


@lru_cache(maxsize=1)
def _parse(content: bytes) -> dict[str, Key]:
    return {key.sha256: key for key in _KEYS.validate_json(content)}


def _now() -> datetime:
    return datetime.now(UTC).replace(microsecond=0)
