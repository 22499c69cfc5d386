"""The signed bundle, as docs/bundles.md specifies it: its shape, and how one is made."""

import secrets
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import chain
from pathlib import Path
from typing import Annotated, Literal, NotRequired

from pydantic import Field, with_config
from typing_extensions import TypedDict

from graphlore.errors import InvalidInput
from graphlore.features.bundles import merkle
from graphlore.features.bundles.signers.keys import PrivateKey, PublicKey, Signatures, fingerprint
from graphlore.text.times.moments import stamp
from graphlore.util.output_files import write_lines
from graphlore.util.strict_json import (
    EXACT,
    MAX_FILE_BYTES,
    Base64,
    Hex16,
    Hex32,
    Stamp,
    base64_of,
    canonical,
)

FORMAT: Literal["graphlore-bundle/1"] = "graphlore-bundle/1"
MAX_RECORDS = 1_000_000
MAX_GRANTS = 1000
MAX_ANCHORS = 16

Count = Annotated[int, Field(ge=0, le=MAX_RECORDS)]
Version = tuple[int, int, int] | None  # of a file
Flat = dict[str, str | bool | list[str]]  # no numbers, which RFC 8785 would round


@with_config(EXACT)
class Manifest(TypedDict):
    """What is signed. It says nothing of the records, since every disclosure carries it."""

    format: Literal["graphlore-bundle/1"]
    id: Hex16
    created_at: Stamp
    project: Annotated[str, Field(max_length=512)]
    sealed: bool
    size: Count
    root: Hex32
    signer: PublicKey


@with_config(EXACT)
class Grant(TypedDict):
    id: Hex16
    recipient: Hex32
    expires_at: NotRequired[Stamp]
    key: Annotated[str, base64_of(1168)]


@with_config(EXACT)
class Header(TypedDict):
    manifest: Manifest
    signatures: Signatures
    disclosed: NotRequired[Count]
    grants: NotRequired[Annotated[list[Grant], Field(max_length=MAX_GRANTS)]]
    anchors: NotRequired[Annotated[list[Base64], Field(max_length=MAX_ANCHORS)]]


@with_config(EXACT)
class Sealed(TypedDict):
    nonce: Annotated[str, base64_of(12)]
    ciphertext: Base64
    key_sha256: Hex32


@with_config(EXACT)
class Leaf(TypedDict):
    index: Count
    salt: Hex16
    record: NotRequired[Flat]
    sealed: NotRequired[Sealed]


@with_config(EXACT)
class Entry(TypedDict):
    leaf: Leaf
    keys: NotRequired[dict[Hex16, Annotated[str, base64_of(40)]]]  # by grant
    proof: NotRequired[Annotated[list[Hex32], Field(max_length=20)]]


@dataclass
class Bundle:
    header: Header
    entries: list[Entry]
    read_from: tuple[Path, Version] | None = None

    @property
    def manifest(self) -> Manifest:
        return self.header["manifest"]

    @property
    def signer(self) -> str:
        return fingerprint(self.manifest["signer"])

    @property
    def signed_message(self) -> bytes:
        return signed_message(self.manifest)

    def disclose(self, chosen: Sequence[Entry]) -> "Bundle":
        """A bundle of only these entries, with proofs. It needs no key, and works on a part too."""
        entries = [entry.copy() for entry in chosen]
        if "disclosed" not in self.header:
            tree = merkle.Tree([hash_of(entry["leaf"]) for entry in self.entries])
            for entry in entries:
                entry["proof"] = [node.hex() for node in tree.proof(entry["leaf"]["index"])]
        subset = Bundle(self.header.copy(), entries)
        subset.header["disclosed"] = len(entries)
        subset.drop_unused_grants()
        return subset

    def drop_unused_grants(self) -> None:
        if "grants" in self.header:
            used = {id for entry in self.entries for id in entry.get("keys", ())}
            self.header["grants"] = [g for g in self.header["grants"] if g["id"] in used]

    def save(self, path: Path) -> None:
        write_lines(path, _within_limit(self._lines(path)))

    def _lines(self, path: Path) -> Iterable[bytes]:
        yield from map(canonical, chain([self.header], self.entries))
        # Writing over another command's change could bring back keys that it destroyed.
        if self.read_from and self.read_from[0] == path and self.read_from[1] != version_of(path):
            raise InvalidInput(f"{path} was changed meanwhile, and is left so; run this again")


def version_of(path: Path) -> Version:
    with suppress(OSError):
        found = path.stat()
        return found.st_ino, found.st_size, found.st_mtime_ns
    return None


def new_bundle_id() -> str:
    return secrets.token_hex(16)


def new_leaf(index: int) -> Leaf:
    """A leaf with a random salt, which keeps a withheld record from being guessed by its hash."""
    return Leaf(index=index, salt=secrets.token_hex(16))


def sign(key: PrivateKey, project: str, records: Iterable[Flat]) -> Bundle:
    entries = [Entry(leaf=new_leaf(n) | {"record": record}) for n, record in enumerate(records)]
    return sign_entries(key, project, new_bundle_id(), entries, sealed=False)


def sign_entries(
    key: PrivateKey, project: str, id: str, entries: list[Entry], *, sealed: bool
) -> Bundle:
    if len(entries) > MAX_RECORDS:
        raise InvalidInput(f"a bundle holds up to {MAX_RECORDS:,} records; export in parts")
    manifest = Manifest(
        format=FORMAT,
        id=id,
        created_at=stamp(datetime.now(UTC)),
        project=project,
        sealed=sealed,
        size=len(entries),
        root=merkle.Tree([hash_of(entry["leaf"]) for entry in entries]).root.hex(),
        signer=key.public,
    )
    return Bundle(Header(manifest=manifest, signatures=key.sign(signed_message(manifest))), entries)


def signed_message(manifest: Manifest) -> bytes:
    return f"{FORMAT}\n".encode() + canonical(manifest)


def hash_of(leaf: Leaf) -> bytes:
    return merkle.leaf_hash(canonical(leaf))


def _within_limit(lines: Iterable[bytes]) -> Iterable[bytes]:
    size = 0
    for line in lines:
        if (size := size + len(line) + 1) > MAX_FILE_BYTES:
            raise InvalidInput("the bundle would be over the limit of 1 GiB; export in parts")
        yield line
