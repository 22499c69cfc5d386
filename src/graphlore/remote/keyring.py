"""The access keys of a team server, in keys.json. Only their hashes are kept."""

import hashlib
import json
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from functools import lru_cache
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from graphlore.errors import LogError, NotFound
from graphlore.remote import tokens
from graphlore.remote.caller import Caller, Right
from graphlore.text.bit_flips import one_bit_away
from graphlore.util.files import make_private_folder, replace_file
from graphlore.util.lock import Lock

KEY_FILE = "keys.json"

_ENTRY = re.compile(rb'\{(?:[^{}"]|"(?:[^"\\\n]|\\.)*+")*+\}')  # an object with none inside
_LONGEST_REPAIRED = 2048  # bytes of one entry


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


class Keyring:
    def __init__(self, home: Path) -> None:
        self.path = home / KEY_FILE

    def keys(self) -> dict[str, Key]:
        """By hash, the revoked too. Read afresh each time, so that revoking holds at once."""
        try:
            return _parse(self.path.read_bytes())
        except FileNotFoundError:
            return {}
        except OSError as error:
            raise LogError(f"{self.path} cannot be read: {error}") from None
        except ValueError:
            raise LogError(
                f"{self.path} cannot be read, since it is damaged; run `graphlore verify --repair`"
            ) from None

    def repair(self) -> bool:
        """Keep each key that is intact or one bit from it. Any other stops working, and the
        damaged file is kept beside this one. Returns whether there was damage."""
        with suppress(LogError):
            self.keys()
            return False
        with Lock(self.path.with_suffix(".lock")).held():
            content = self.path.read_bytes()
            replace_file(self.path.with_suffix(".damaged"), content)
            replace_file(self.path, _serialised(_salvaged(content)))
        return True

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

    def extend(self, project: str, new_name: str) -> None:
        """Let each key for a project use its new name too."""
        if self.keys():
            with self._editing() as keys:
                for key in list(keys.values()):
                    if key.projects and project in key.projects and new_name not in key.projects:
                        wider = {"projects": (*key.projects, new_name)}
                        keys[key.sha256] = key.model_copy(update=wider)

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
                replace_file(self.path, _serialised(keys.values()))
        except OSError as error:
            raise LogError(f"cannot write {self.path}: {error}") from error


def _new_key(user: str, right: Right, projects: tuple[str, ...] | None) -> tuple[Key, str]:
    token = tokens.new_token(user)
    digest = tokens.digest(token)
    return Key(sha256=digest, user=user, right=right, projects=projects, created_at=_now()), token


@lru_cache(maxsize=1)
def _parse(content: bytes) -> dict[str, Key]:
    if not isinstance(entries := json.loads(content), list):
        raise ValueError("it is not a list")
    return {key.sha256: key for key in map(_parse_entry, entries)}


def _serialised(keys: Iterable[Key]) -> bytes:
    entries = [key.model_dump(mode="json") for key in keys]
    return json.dumps([entry | {"check": _check(entry)} for entry in entries], indent=2).encode()


def _check(entry: dict[Any, Any]) -> str:
    """Against accidents only: a flipped bit could else change a user, or undo a revocation."""
    fields = {name: value for name, value in entry.items() if name != "check"}
    return hashlib.sha256(json.dumps(fields, sort_keys=True).encode()).hexdigest()[:16]


def _parse_entry(entry: object) -> Key:
    """Raises ValueError. Earlier releases wrote no `check`."""
    match entry:
        case {"check": check, **fields} if check == _check(fields):
            return Key.model_validate(fields)
        case {**fields} if "check" not in entry and fields.keys() <= Key.model_fields.keys():
            return Key.model_validate(fields)
    raise ValueError("the entry was changed")


def _salvaged(content: bytes) -> Iterator[Key]:
    end = 0
    for entry in _ENTRY.finditer(content):
        with suppress(ValueError):
            key = _parse_entry(json.loads(entry[0]))
            yield from _repaired(content[end : entry.start()])
            yield key
            end = entry.end()
    yield from _repaired(content[end:])


def _repaired(between: bytes) -> Iterator[Key]:
    """The entry in what lies between two intact ones, if its `check` shows which bit flipped."""
    for tried in one_bit_away(between) if len(between) <= _LONGEST_REPAIRED else ():
        if (entry := _ENTRY.search(tried)) and b'"check"' in entry[0]:
            with suppress(ValueError):
                yield _parse_entry(json.loads(entry[0]))
                return


def _now() -> datetime:
    return datetime.now(UTC).replace(microsecond=0)
