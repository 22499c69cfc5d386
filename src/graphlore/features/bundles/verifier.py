"""Reads and verifies a bundle. The steps are numbered as in docs/bundles.md."""

from contextlib import closing
from pathlib import Path
from typing import Any

from graphlore.errors import InvalidInput
from graphlore.features.bundles import merkle
from graphlore.features.bundles.bundle import (
    FORMAT,
    Bundle,
    Entry,
    Header,
    hash_of,
    signed_message,
    version_of,
)
from graphlore.features.bundles.signers.keys import failing_signature
from graphlore.text.fence import as_data
from graphlore.util.strict_json import conform, lines_of, load


class NotIntact(InvalidInput):
    """The file is not a bundle as its signer made it."""

    def __init__(self, where: object, problem: object) -> None:
        # The problem may name a member, whose name the file chose.
        super().__init__(as_data(f"{where} is not an intact bundle: {problem}"))


def read_bundle(path: Path) -> Bundle:
    """Read a bundle, or raise NotIntact. It is read once, so the result is what was verified."""
    version = version_of(path)
    with closing(lines_of(path)) as lines:
        _, first = next(lines, (0, b""))  # a mistyped path is no sign of tampering
        try:
            header = _header(first)
        except ValueError as error:
            raise NotIntact(path, error) from None
        checker = _Checker(header)
        for number, line in lines:
            try:
                checker.take(load(Entry, line))
            except ValueError as error:
                raise NotIntact(path, f"line {number}: {error}") from None
    if problem := checker.conclude():
        raise NotIntact(path, problem)
    return Bundle(header, checker.entries, (path, version))


def _header(line: bytes) -> Header:
    # 1. The format, and with it every algorithm, is the one that we know.
    match given := load(dict[str, Any], line):
        case {"manifest": {"format": str(format)}}:
            if format != FORMAT:
                raise ValueError(
                    f"its format is {format[:40]!r}, and this Graphlore reads {FORMAT}"
                )
        case _:
            raise ValueError("its first line holds no manifest, so nothing in it is signed")
    header = conform(Header, given)
    manifest = header["manifest"]
    if "grants" in header and not manifest["sealed"]:
        raise ValueError("it has grants, and is not sealed")
    # 2. Both signatures, before any record is read.
    message = signed_message(manifest)
    if failing := failing_signature(manifest["signer"], header["signatures"], message):
        raise ValueError(f"its {failing} signature does not verify")
    return header


class _Checker:
    def __init__(self, header: Header) -> None:
        self.entries: list[Entry] = []
        self._hashes: list[bytes] = []
        self._manifest = header["manifest"]
        self._root = bytes.fromhex(self._manifest["root"])
        self._is_disclosure = "disclosed" in header
        self._expected = header.get("disclosed", self._manifest["size"])
        self._grants = {grant["id"] for grant in header.get("grants", ())}

    def take(self, entry: Entry) -> None:
        leaf, size = entry["leaf"], self._manifest["size"]
        # 3. Each entry has the members that this sort of bundle calls for.
        sealed = self._manifest["sealed"]
        if ("sealed" in leaf, "keys" in entry, "record" not in leaf) != (sealed,) * 3:
            raise ValueError(f"the entry is not a {'sealed' if sealed else 'plain'} bundle's")
        if ("proof" in entry) != self._is_disclosure:
            raise ValueError("an entry has a proof in a disclosure, and nowhere else")
        if not self._grants.issuperset(entry.get("keys", ())):
            raise ValueError("a key belongs to no grant")
        # 4. The entries are in order.
        if len(self.entries) == self._expected:
            raise ValueError(f"there are more records than the {self._expected} announced")
        next_index = self.entries[-1]["leaf"]["index"] + 1 if self.entries else 0
        if leaf["index"] < next_index or (leaf["index"] > next_index and not self._is_disclosure):
            raise ValueError(f"record {leaf['index']} is out of place: one was dropped or moved")
        self.entries.append(entry)
        self._hashes.append(hash_of(leaf))
        # 5. In a disclosure, each leads to the signed root.
        if self._is_disclosure:
            proof = [bytes.fromhex(node) for node in entry["proof"]]
            if not merkle.is_included(self._hashes[-1], leaf["index"], size, proof, self._root):
                raise ValueError(f"record {leaf['index']} does not lead to the signed root")

    def conclude(self) -> str | None:
        # 6. All are there, and a whole bundle's give the signed root.
        if len(self.entries) < self._expected:
            return f"it ends after {len(self.entries)} of {self._expected} records"
        if not self._is_disclosure and merkle.Tree(self._hashes).root != self._root:
            return "a record was changed: together they do not give the signed root"
        return None
