"""The report on a verified bundle: who signed it, its timestamps, and what the user can open."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from graphlore.errors import Forbidden
from graphlore.features.bundles.bundle import Bundle
from graphlore.features.bundles.encryption import Contents, contents
from graphlore.features.bundles.signers.verbs import keychain_of
from graphlore.features.bundles.verifier import read_bundle
from graphlore.log.event import Json
from graphlore.runtime.call import Call
from graphlore.text.fence import as_data
from graphlore.text.plurals import counted


class Timestamp(Protocol):
    """A token that has been checked. `str` gives its line in the report."""

    def as_json(self) -> Json: ...


@dataclass(frozen=True)
class TimestampChecker:
    """Checks the RFC 3161 tokens of a bundle. A feature lists one in `provides`."""

    # Given the bundle, its path and an authority's root certificate. It raises NotIntact.
    check: Callable[[Bundle, Path, Path | None], Sequence[Timestamp]]


@dataclass(frozen=True)
class Report:
    bundle: Bundle
    pinned_as: str | None
    timestamps: list[Timestamp]

    @property
    def is_complete(self) -> bool:
        return len(self.bundle.entries) == self.bundle.manifest["size"]

    @property
    def destroyed(self) -> int:
        return sum(entry.get("keys") == {} for entry in self.bundle.entries)

    def as_json(self) -> Json:
        manifest = self.bundle.manifest
        return {
            "intact": True,
            "pinned": self.pinned_as is not None,
            "pinned_as": self.pinned_as,
            **manifest,
            "signer": self.bundle.signer,
            "records": len(self.bundle.entries),
            "complete": self.is_complete,
            "destroyed": self.destroyed,
            "grants": [
                {"recipient": grant["recipient"], "expires_at": grant.get("expires_at")}
                for grant in self.bundle.header.get("grants", ())
            ],
            "timestamps": [each.as_json() for each in self.timestamps],
        }

    def lines(self) -> list[str]:
        manifest, count = self.bundle.manifest, len(self.bundle.entries)
        whole = counted(manifest["size"], f"{'sealed ' * manifest['sealed']}record")
        share = (
            f"and complete: {whole}" if self.is_complete else f"but a part: {count:,} of {whole}"
        )
        made = f"exported from {manifest['project']!r} on {manifest['created_at'][:10]}"
        lines = [f"Intact, {share}, {made}."]
        if self.pinned_as is None:
            lines.append(
                f"Signed by {self.bundle.signer}, which is not pinned: anyone could have made it."
            )
        else:
            lines.append(f"Signed by a pinned key: {self.pinned_as} ({self.bundle.signer}).")
        lines += [f"The keys of {self.destroyed} were destroyed."] if self.destroyed else []
        return [as_data(line) for line in (*lines, *map(str, self.timestamps))]


def inspect(call: Call, path: Path, ca: Path | None = None) -> Report:
    """Verify a bundle and report on it. Of the home it reads only the keys, if there are any."""
    bundle, checkers = read_bundle(path), call.workspace.catalog.provided(TimestampChecker)
    timestamps = [each for checker in checkers for each in checker.check(bundle, path, ca)]
    return Report(bundle, keychain_of(call).name_of(bundle.signer), timestamps)


def open_contents(call: Call, bundle: Bundle) -> Contents:
    found = contents(bundle, keychain_of(call).own())
    if bundle.entries and not found.opened:
        why = "it has no grant to your key; see `signer show`"
        if not any(entry["keys"] for entry in bundle.entries):
            why = "all their keys were destroyed"
        why = next(iter(found.problems), why)
        raise Forbidden(f"no record of this bundle is open to you: {why}")
    return found
