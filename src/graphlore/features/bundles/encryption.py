"""Sealed records. Each has its own key, wrapped under the key of every grant that covers it.

Grants and wrapped keys lie outside the signature, so they can come and go while it stays valid.
"""

import secrets
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from hashlib import sha256
from typing import NamedTuple

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from cryptography.hazmat.primitives.keywrap import InvalidUnwrap, aes_key_unwrap, aes_key_wrap

from graphlore.errors import InvalidInput
from graphlore.features.bundles.bundle import (
    FORMAT,
    MAX_GRANTS,
    Bundle,
    Entry,
    Flat,
    Grant,
    Sealed,
    new_bundle_id,
    new_leaf,
    sign_entries,
)
from graphlore.features.bundles.signers.keys import PrivateKey, PublicKey, encrypt, fingerprint
from graphlore.text.times.moments import stamp
from graphlore.util.strict_json import canonical, from_base64, load, to_base64

_FOR_EVER = "~"  # sorts after any time


class Opened(NamedTuple):
    entry: Entry
    record: Flat
    key: bytes = b""  # if it is sealed
    until: str = _FOR_EVER


@dataclass
class Contents:
    """What one reader can open, and why not the rest."""

    opened: list[Opened] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)


def seal(key: PrivateKey, project: str, records: Iterable[Flat]) -> tuple[Bundle, list[Opened]]:
    """Encrypt and sign records. Nobody can open the bundle until there is a grant."""
    id, opened = new_bundle_id(), []
    for index, record in enumerate(records):
        record_key, nonce = secrets.token_bytes(32), secrets.token_bytes(12)
        ciphertext = AESGCM(record_key).encrypt(
            nonce, canonical(record), _record_context(id, index)
        )
        sealed = Sealed(
            nonce=to_base64(nonce),
            ciphertext=to_base64(ciphertext),
            key_sha256=sha256(record_key).hexdigest(),  # AES-GCM alone does not commit to its key
        )
        entry = Entry(leaf=new_leaf(index) | {"sealed": sealed}, keys={})
        opened.append(Opened(entry, record, record_key))
    return sign_entries(key, project, id, [each.entry for each in opened], sealed=True), opened


def require_future(expires_at: datetime | None) -> None:
    if expires_at and expires_at <= datetime.now(UTC):
        raise InvalidInput("expires: that time has passed; give a later one")


def grant(
    bundle: Bundle, chosen: Sequence[Opened], recipient: PublicKey, expires_at: datetime | None
) -> Grant:
    """Let a recipient open records, for no longer than the giver's own grants last."""
    grants = bundle.header.setdefault("grants", [])
    if len(grants) == MAX_GRANTS:
        raise InvalidInput(f"a bundle holds up to {MAX_GRANTS} grants; revoke some")
    given = Grant(id=secrets.token_hex(16), recipient=fingerprint(recipient), key="")
    until = min([stamp(expires_at) if expires_at else _FOR_EVER, *(each.until for each in chosen)])
    if until != _FOR_EVER:
        given["expires_at"] = until
    wrapping_key = secrets.token_bytes(32)
    given["key"] = to_base64(encrypt(recipient, wrapping_key, _grant_context(bundle, given)))
    for each in chosen:
        each.entry["keys"][given["id"]] = to_base64(aes_key_wrap(wrapping_key, each.key))
    grants.append(given)
    return given


def revoke(bundle: Bundle, recipients: Collection[str]) -> int:
    """Remove these recipients' grants, and return how many there were."""
    gone = {g["id"] for g in bundle.header.get("grants", ()) if g["recipient"] in recipients}
    for entry in bundle.entries:
        entry["keys"] = {id: key for id, key in entry["keys"].items() if id not in gone}
    bundle.drop_unused_grants()
    return len(gone)


def destroy(bundle: Bundle, chosen: Iterable[Entry]) -> None:
    for entry in chosen:
        entry["keys"] = {}
    bundle.drop_unused_grants()


def contents(bundle: Bundle, keys: Sequence[PrivateKey], now: datetime | None = None) -> Contents:
    if not bundle.manifest["sealed"]:
        return Contents([Opened(entry, entry["leaf"]["record"]) for entry in bundle.entries])
    found, ours = Contents(), {key.fingerprint: key for key in keys}
    held: dict[str, tuple[str, bytes]] = {}
    for given in bundle.header.get("grants", ()):
        until = given.get("expires_at", _FOR_EVER)
        if (key := ours.get(given["recipient"])) is None:
            continue
        if until <= stamp(now or datetime.now(UTC)):
            found.problems.append(f"a grant to you expired at {until[:19]}Z")
        elif wrapping_key := key.decrypt(from_base64(given["key"]), _grant_context(bundle, given)):
            held[given["id"]] = until, wrapping_key
        else:
            found.problems.append("a grant to you was altered, and does not open")
    for entry in bundle.entries:
        if usable := held.keys() & entry["keys"]:
            longest = max(usable, key=held.__getitem__)
            try:
                found.opened.append(_open(bundle, entry, entry["keys"][longest], *held[longest]))
            except (InvalidTag, InvalidUnwrap, ValueError):
                found.problems.append(f"record {entry['leaf']['index']} does not open with its key")
    return found


def _open(bundle: Bundle, entry: Entry, wrapped: str, until: str, wrapping_key: bytes) -> Opened:
    sealed, key = entry["leaf"]["sealed"], aes_key_unwrap(wrapping_key, from_base64(wrapped))
    if sha256(key).hexdigest() != sealed["key_sha256"]:
        raise InvalidUnwrap
    place = _record_context(bundle.manifest["id"], entry["leaf"]["index"])
    text = AESGCM(key).decrypt(
        from_base64(sealed["nonce"]), from_base64(sealed["ciphertext"]), place
    )
    return Opened(entry, load(Flat, text), key, until)


def _record_context(bundle_id: str, index: int) -> bytes:
    return f"{FORMAT} record {bundle_id} {index}".encode()


def _grant_context(bundle: Bundle, given: Grant) -> bytes:
    """The HPKE context of a grant. One that is moved, or whose expiry is edited, cannot open."""
    terms = [bundle.manifest["id"], given["id"], given["recipient"], given.get("expires_at", "-")]
    return f"{FORMAT} grant {' '.join(terms)}".encode()
