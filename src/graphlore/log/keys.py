"""The machine secret, and the keys derived from it."""

import hmac
import secrets
from functools import lru_cache
from pathlib import Path

from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.kdf.hkdf import HKDF

from graphlore.errors import LogError
from graphlore.files import Lock, make_private_folder, replace_file

_SECRET_BYTES = 32


def load_secret(home: Path) -> bytes:
    path = home / "secret"
    if not path.exists():
        make_private_folder(home)
        with Lock(home / "secret.lock").held():
            if not path.exists():
                replace_file(path, secrets.token_hex(_SECRET_BYTES).encode() + b"\n")
    try:
        secret = bytes.fromhex(path.read_text(encoding="ascii"))
    except ValueError:
        secret = b""
    if len(secret) != _SECRET_BYTES:
        raise LogError(f"the machine secret {path} is damaged; restore it from a backup")
    return secret


def fingerprint(secret: bytes) -> str:
    """Tells another machine's secret from a forged log."""
    return _subkey(secret, "", "fingerprint").hex()[:16]


class Keys:
    """The keys of one log. Its id salts them, so an event is worthless in any other log."""

    def __init__(self, secret: bytes, log_id: str) -> None:
        self._secret = secret
        self.log_id = log_id

    def event_mac(self, agent: str, event_hash: str) -> str:
        return self._mac(f"agent:{agent}", event_hash)

    def head_mac(self, seq: int, event_hash: str) -> str:
        return self._mac("head", f"{seq}:{event_hash}")

    def digest(self, purpose: str, value: str) -> str:
        """Stands for `value` where the value itself must not outlive a `forget`."""
        return self._mac(f"digest:{purpose}", value)[:32]

    def _mac(self, purpose: str, message: str) -> str:
        key = _subkey(self._secret, self.log_id, purpose)
        return hmac.digest(key, message.encode(), "sha256").hex()


@lru_cache(maxsize=1024)
def _subkey(secret: bytes, salt: str, purpose: str) -> bytes:
    info = f"graphlore/1/{purpose}".encode()
    return HKDF(SHA256(), length=32, salt=salt.encode(), info=info).derive(secret)
