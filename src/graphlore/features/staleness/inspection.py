"""Compare anchors with the checkout. While nothing has changed, no file is read."""

from functools import cached_property
from typing import Any, NamedTuple

from graphlore.checkout.repository import Head
from graphlore.checkout.working_copy import Checkout
from graphlore.features.staleness.anchor import Anchor, Place
from graphlore.features.staleness.moved_code import Location, locate
from graphlore.features.staleness.places import hash_at
from graphlore.features.staleness.unmerged import has_landed

CHANGED, GONE, UNMERGED = "changed", "gone", "unmerged"


class Finding(NamedTuple):
    place: Place
    path: str | None  # where it is now
    flag: str | None
    is_known: bool = True  # else this clone cannot show what became of it

    def as_json(self) -> dict[str, Any]:
        state = (self.flag or "same") if self.is_known else "unknown"
        return self.place.model_dump() | {"now_at": self.path, "state": state}

    def __str__(self) -> str:
        if not self.is_known:
            why = "is not there, and this clone lacks the history to follow it"
            return f"{self.place} {why if self.flag else 'is not checked out'}"
        moved = f"is now in {self.path}" if self.path not in (None, self.place.path) else None
        state = {CHANGED: "has changed", GONE: "is gone"}.get(self.flag or "")
        return f"{self.place} {' and '.join(filter(None, [moved, state])) or 'is as it was'}"


class Inspection:
    """Checks the anchors of one reply against the checkout."""

    def __init__(self, checkout: Checkout, *, afresh: bool = False) -> None:
        """`afresh` looks again for what was gone, which may be back where git has not seen it."""
        self._checkout = checkout
        self._afresh = afresh

    def flag(self, anchor: Anchor) -> str | None:
        """`changed`, `gone`, `unmerged` or None. A branch that has not landed takes precedence."""
        if not anchor.places or not self.is_ours(anchor):
            return None
        landed = True if anchor.base is None else has_landed(self._checkout, anchor, self._head)
        if landed is False:
            return UNMERGED
        flags = {finding.flag for finding in self.findings(anchor)}
        flag = GONE if GONE in flags else CHANGED if CHANGED in flags else None
        return UNMERGED if flag and landed is None else flag

    def findings(self, anchor: Anchor) -> list[Finding]:
        return [self._find(place, anchor.commit) for place in anchor.places]

    def report(self, anchor: Anchor) -> tuple[dict[str, Any], str]:
        """What has happened to each place of the anchor, as JSON and as a line."""
        findings = self.findings(anchor)
        places = [finding.as_json() for finding in findings]
        when = [
            anchor.commit and f"at {anchor.commit[:8]}",
            anchor.branch and f"on {anchor.branch}",
        ]
        if self.flag(anchor) == UNMERGED:
            told = f", which has not landed: {', '.join(map(str, anchor.places))}"
        else:
            told = f": {'; '.join(map(str, findings)) or 'nothing'}"
        line = " ".join(filter(None, ["Anchored", *when])) + told
        return {"commit": anchor.commit, "branch": anchor.branch, "places": places}, line

    def is_ours(self, anchor: Anchor) -> bool:
        """Whether the anchor is in this repository, by its name or, for a fork, by its commit."""
        if anchor.repository == self._name:
            return True
        return anchor.commit is not None and self._checkout.repository.has(anchor.commit)

    @cached_property
    def _name(self) -> str:
        return self._checkout.repository.name

    @cached_property
    def _head(self) -> Head:
        return self._checkout.repository.head()

    @cached_property
    def _git_state(self) -> object:
        return [(prefix, each.state()) for prefix, each in self._checkout.repositories()]

    def _find(self, place: Place, commit: str | None) -> Finding:
        path: str | None = place.path
        now = hash_at(self._checkout, place.path, place.symbol)
        if now is None:
            found = self._elsewhere(place, commit)
            if not (found.is_known and found.is_checked_out):
                # An unchanged copy would have been found, so it has at least changed.
                return Finding(place, None, CHANGED if found.is_checked_out else None, False)
            path = found.path
            now = path and hash_at(self._checkout, path, place.symbol)
        return Finding(place, path, None if now == place.hash else CHANGED if now else GONE)

    def _elsewhere(self, place: Place, commit: str | None) -> Location:
        checkout, key = self._checkout, ("moved to", commit, str(place), place.hash)
        stamp = str((self._git_state, checkout.digest(place.path)))
        if last := checkout.cache.last(key):
            found = Location(*last.answer)
            if found.path and hash_at(checkout, found.path, place.symbol):
                return found
            if found.path is None and last.stamp == stamp and not self._afresh:
                return found
        found = locate(checkout, place, commit)
        checkout.cache.put(key, stamp, found)
        return found
