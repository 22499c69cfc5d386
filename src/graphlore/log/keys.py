"""The machine secret, and the keys derived from it."""

import hmac
import json
import re
import secrets
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from itertools import chain
from pathlib import Path

from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.kdf.hkdf import HKDF

from graphlore.errors import LogError
from graphlore.text.bit_flips import one_bit_away
from graphlore.util.files import make_private_folder, replace_file
from graphlore.util.lock import Lock

SECRET_FILE, SPARE_FILE = "secret", "secret.spare"

_SECRET_BYTES = 32
_FINGERPRINT = re.compile(rb'"links":\{"secret":"([0-9a-f]{16})"')


def load_secret(home: Path) -> bytes:
    """The secret that the home's logs were written under. A home with no log gets a new one."""
    path = home / SECRET_FILE
    if not path.exists() and not _has_logs(home):
        make_private_folder(home)
        with Lock(home / "secret.lock").held():
            if not path.exists():
                _save(path, secrets.token_bytes(_SECRET_BYTES))
    secret, spare = _decoded(_read(path)), _decoded(_read(home / SPARE_FILE))
    if secret is None or not _is_usable(home, secret, spare):
        raise LogError(_error_message(home, secret))
    if spare != secret and not (spare and _opens_a_log(home, spare)):
        with suppress(OSError):  # a home that takes no writes is still read
            _save(home / SPARE_FILE, secret)
    return secret


def find_secret(home: Path) -> bytes | None:
    """The secret that opens the home's logs: the file, its spare, or the file with a bit fixed."""
    written, spare = _read(home / SECRET_FILE), _read(home / SPARE_FILE)
    digits = written[: 2 * _SECRET_BYTES]
    for secret in map(_decoded, chain([written, spare, digits], one_bit_away(digits))):
        if secret and _is_usable(home, secret, _decoded(spare)):
            return secret
    return None


def repair_secret(home: Path) -> bool:
    """Put back a secret that is missing or wrong, if it can be found. Returns whether it did."""
    path = home / SECRET_FILE
    written, secret = _read(path), find_secret(home)
    if secret is None or secret == _decoded(written):
        return False
    if written:  # it may be another home's only copy
        replace_file(home / f"secret.wrong-{secrets.token_hex(4)}", written)
    _save(path, secret)
    return True


def read_head(secret: bytes, written: bytes) -> tuple[str, int, str] | None:
    """The log id, seq and hash in a head record, if its MAC is right."""
    with suppress(ValueError, KeyError, TypeError, AttributeError):
        record = json.loads(written)
        log_id, seq, event_hash = record["log"], record["seq"], record["hash"]
        if hmac.compare_digest(Keys(secret, log_id).head_mac(seq, event_hash), record["mac"]):
            return log_id, seq, event_hash
    return None


def fingerprint(secret: bytes) -> str:
    """A public name for a secret, which tells a wrong secret from a forged log."""
    return _subkey(secret, "", "fingerprint").hex()[:16]


class Keys:
    """The keys of one log. Its id salts them, so an event is worthless in any other log."""

    def __init__(self, secret: bytes, log_id: str) -> None:
        self._secret = secret
        self.log_id = log_id

    def of_log(self, log_id: str) -> "Keys":
        """The keys of another log of the same home."""
        return Keys(self._secret, log_id)

    def event_mac(self, agent: str, event_hash: str) -> str:
        return self._mac(f"agent:{agent}", event_hash)

    def head_mac(self, seq: int, event_hash: str) -> str:
        return self._mac("head", f"{seq}:{event_hash}")

    def digest(self, purpose: str, value: str) -> str:
        """A keyed hash that stands in for `value`, which itself must not outlast a `forget`."""
        return self._mac(f"digest:{purpose}", value)[:32]

    def _mac(self, purpose: str, message: str) -> str:
        key = _subkey(self._secret, self.log_id, purpose)
        return hmac.digest(key, message.encode(), "sha256").hex()


@lru_cache(maxsize=1024)
def _subkey(secret: bytes, salt: str, purpose: str) -> bytes:
    info = f"graphlore/1/{purpose}".encode()
    return HKDF(SHA256(), length=32, salt=salt.encode(), info=info).derive(secret)


def _is_usable(home: Path, secret: bytes, spare: bytes | None) -> bool:
    if not _has_logs(home) or _opens_a_log(home, secret):
        return True
    return secret == spare and not any(_fingerprints(home))  # it is the logs that are damaged


def _has_logs(home: Path) -> bool:
    return any(home.glob("projects/*/*/*.jsonl"))


def _opens_a_log(home: Path, secret: bytes) -> bool:
    heads = (read_head(secret, _read(path)) for path in home.glob("projects/*/*.head"))
    return any(heads) or fingerprint(secret) in _fingerprints(home)


def _fingerprints(home: Path) -> Iterator[str]:
    for path in home.glob("projects/*/*/00000001.jsonl"):
        with suppress(FileNotFoundError), path.open("rb") as file:
            if found := _FINGERPRINT.search(file.readline(1024)):
                yield found[1].decode()


def _error_message(home: Path, secret: bytes | None) -> str:
    path = home / SECRET_FILE
    problem = f"the machine secret {path} is {'damaged' if path.exists() else 'missing'}"
    if secret:
        problem = f"the logs in {home} were written under another machine secret than {path}"
    if find_secret(home):
        return f"{problem}; run `graphlore verify --repair`, which puts the right one back"
    if not _has_logs(home):
        return f"{problem}; no log needs it yet, so delete it"
    return (
        f"{problem}; copy the file `secret` here from a backup's zip file, or from the home that "
        f"the logs came from. To start afresh without them, move {home} away"
    )


def _read(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except FileNotFoundError:
        return b""


def _decoded(written: bytes) -> bytes | None:
    with suppress(ValueError):
        if len(secret := bytes.fromhex(written.decode("utf-8-sig"))) == _SECRET_BYTES:
            return secret
    return None


def _save(path: Path, secret: bytes) -> None:
    replace_file(path, secret.hex().encode() + b"\n")
