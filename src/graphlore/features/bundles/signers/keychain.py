"""The keys in a home: a file for each, so that restoring a backup only ever adds."""

import re
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any, Literal, NotRequired, TypeVar

from pydantic import with_config
from typing_extensions import TypedDict

from graphlore.errors import InvalidInput, LogError, NotFound
from graphlore.features.bundles.signers.keys import (
    PrivateKey,
    PublicKey,
    Seeds,
    fingerprint,
    new_seeds,
)
from graphlore.log.keys import load_secret
from graphlore.runtime.backup import SIGNERS
from graphlore.text.times.moments import stamp
from graphlore.util.files import make_private_folder, replace_file
from graphlore.util.lock import Lock
from graphlore.util.strict_json import EXACT, Stamp, canonical, conform, load, load_first_line

T = TypeVar("T")

OWN_NAME = "me"
_FINGERPRINT = re.compile("[0-9a-f]{64}")


@with_config(EXACT)
class KeyFile(TypedDict):
    """The public key file that `signer show --to` writes."""

    format: Literal["graphlore-key/1"]
    key: PublicKey


@with_config(EXACT)
class Own(TypedDict):
    created_at: Stamp
    seeds: Seeds


@with_config(EXACT)
class Pin(TypedDict):
    name: str
    pinned_at: Stamp
    key: PublicKey
    unpinned_at: NotRequired[Stamp]  # the file stays, so that an older backup cannot pin it again


class Keychain:
    """The user's own keys and the pinned ones. Reading them creates no file."""

    def __init__(self, home: Path) -> None:
        self._home = home
        self._folder = home / SIGNERS

    def own(self) -> list[PrivateKey]:
        """The user's keys, with the current one last. Older ones still open old bundles."""
        return [PrivateKey(own["seeds"]) for own in self._own()]

    def current(self) -> PrivateKey:
        """The key to sign with. It is made on first use."""
        make_private_folder(self._folder)
        with Lock(self._folder / "lock").held():
            return (self.own() or [self.rotate()])[-1]

    def rotate(self) -> PrivateKey:
        key = PrivateKey(seeds := new_seeds())
        times = [datetime.fromisoformat(own["created_at"]) for own in self._own()]
        now = max([datetime.now(UTC), *(time + timedelta(microseconds=1) for time in times)])
        self._save("own", key.fingerprint, Own(created_at=stamp(now), seeds=seeds))
        return key

    def pins(self) -> list[Pin]:
        """The pinned keys, oldest first."""
        standing = (pin for pin in self._each("pinned", Pin) if "unpinned_at" not in pin)
        return sorted(standing, key=lambda pin: pin["pinned_at"])

    def pin(self, name: str, key: PublicKey) -> None:
        if name.casefold() == OWN_NAME or _FINGERPRINT.fullmatch(name.lower()):
            raise InvalidInput(f"name: {name!r} would be mistaken for another key; choose another")
        now = stamp(datetime.now(UTC))
        self._save("pinned", fingerprint(key), Pin(name=name, pinned_at=now, key=key))

    def unpin(self, name_or_fingerprint: str) -> list[Pin]:
        if not (pins := self._pins_named(name_or_fingerprint)):
            raise NotFound(f"no pinned key is called {name_or_fingerprint!r}; see `signer list`")
        for pin in pins:
            pin["unpinned_at"] = stamp(datetime.now(UTC))
            self._save("pinned", fingerprint(pin["key"]), pin)
        return pins

    def name_of(self, wanted: str) -> str | None:
        """What the user calls the key with this fingerprint, if they trust it."""
        if any(key.fingerprint == wanted for key in self.own()):
            return OWN_NAME
        return next((pin["name"] for pin in self._pins_named(wanted)), None)

    def keys_named(self, name: str) -> list[PublicKey]:
        """The keys for a pin's name, a fingerprint or a file's path, with the latest last."""
        keys = [key.public for key in self.own() if name.lower() in (OWN_NAME, key.fingerprint)]
        if keys := keys or [pin["key"] for pin in self._pins_named(name)]:
            return keys
        if (path := Path(name).expanduser()).is_file():
            return [key_in(path)]
        raise NotFound(f"{name!r} is neither a pinned key nor a key's file; see `signer list`")

    def fingerprints_named(self, name: str) -> set[str]:
        if _FINGERPRINT.fullmatch(name.lower()):
            return {name.lower()}
        return set(map(fingerprint, self.keys_named(name)))

    def _pins_named(self, name: str) -> list[Pin]:
        name = name.casefold()
        return [p for p in self.pins() if name in (p["name"].casefold(), fingerprint(p["key"]))]

    def _own(self) -> list[Own]:
        return sorted(self._each("own", Own), key=lambda own: own["created_at"])

    def _each(self, sort: str, shape: type[T]) -> Iterator[T]:
        for path in self._folder.glob(f"{sort}-*.json"):
            try:
                yield load(shape, path.read_bytes())
            except ValueError as error:
                raise LogError(
                    f"the key {path} is damaged ({error}); move it away, and restore a backup"
                ) from None

    def _save(self, sort: str, name: str, content: Own | Pin) -> None:
        load_secret(self._home)  # without one, `backup` would take the home for empty
        make_private_folder(self._folder)
        replace_file(self._folder / f"{sort}-{name}.json", canonical(content) + b"\n")


def key_in(path: Path) -> PublicKey:
    """The key in a key's file, or the one that a bundle names as its signer."""
    try:
        match load_first_line(dict[str, Any], path):
            case {"manifest": {"signer": signer}}:
                return conform(PublicKey, signer)
            case other:
                return conform(KeyFile, other)["key"]
    except ValueError as error:
        raise InvalidInput(
            f"{path} is neither a bundle nor what `signer show --to` writes: {error}"
        ) from None
