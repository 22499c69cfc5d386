"""Comparing anchors with the checkout. While nothing has moved, it only looks at files' stamps."""

from functools import cached_property
from typing import Any, NamedTuple

from graphlore.capture.anchors.anchor import Anchor, Place
from graphlore.capture.anchors.landing import has_landed
from graphlore.capture.anchors.places import definitions_of, hash_at
from graphlore.capture.code.checkout import Checkout
from graphlore.capture.code.renames import present_name
from graphlore.capture.code.repository import Head

CHANGED, GONE, UNMERGED = "changed", "gone", "unmerged"

_MOST_HASHED = 500  # new files, in looking for one that git saw no rename of


class Finding(NamedTuple):
    place: Place
    path: str | None  # where it is now
    flag: str | None

    def as_json(self) -> dict[str, Any]:
        return self.place.model_dump() | {"now_at": self.path, "state": self.flag or "same"}

    def __str__(self) -> str:
        moved = f"is now in {self.path}" if self.path not in (None, self.place.path) else None
        state = {CHANGED: "has changed", GONE: "is gone"}.get(self.flag or "")
        return f"{self.place} {' and '.join(filter(None, [moved, state])) or 'is as it was'}"


class Inspection:
    """One look at the checkout, for the anchors of one reply."""

    def __init__(self, checkout: Checkout, *, afresh: bool = False) -> None:
        """`afresh` looks again for what was gone, which may be back where git has not seen it."""
        self._checkout = checkout
        self._afresh = afresh

    def flag(self, anchor: Anchor) -> str | None:
        """Code that differs because its branch has not landed has not moved on."""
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
        """As JSON, and as a line."""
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
        """A project can span repositories, and a fork has another name."""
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
    def _moment(self) -> object:
        return self._head.commit, self._checkout.repository.index_stamp()

    def _find(self, place: Place, commit: str | None) -> Finding:
        path: str | None = place.path
        now = hash_at(self._checkout, place.path, place.symbol)
        if now is None:
            path, now = self._elsewhere(place, commit)
        return Finding(place, path, None if now == place.hash else CHANGED if now else GONE)

    def _elsewhere(self, place: Place, commit: str | None) -> tuple[str | None, str | None]:
        checkout, question = self._checkout, ("whereabouts", commit, str(place), place.hash)
        stamp = str((self._moment, checkout.digest(place.path)))
        last = checkout.memo.last(question)
        if last and last.answer and (now := hash_at(checkout, last.answer, place.symbol)):
            return last.answer, now
        if last and last.answer is None and last.stamp == stamp and not self._afresh:
            return None, None
        path = checkout.memo.keep(question, stamp, self._search(place, commit)).answer
        return path, path and hash_at(checkout, path, place.symbol)

    def _search(self, place: Place, commit: str | None) -> str | None:
        checkout, repository = self._checkout, self._checkout.repository
        is_there = checkout.digest(place.path) is not None
        renamed = None if is_there else present_name(checkout, place.path, commit)
        if renamed and hash_at(checkout, renamed, place.symbol):
            return renamed
        if place.symbol:
            return self._symbols_new_file(place, place.symbol, commit)
        # It was moved before its first commit, or copied in one commit and deleted in another.
        since = ["diff", "-z", "--name-only", "--no-renames", "--diff-filter=A", str(commit), "--"]
        new = repository.fields(*since) if commit else repository.fields("ls-files", "-z")
        type = place.path.rpartition("/")[2].rpartition(".")[2]
        alike = [path for path in new + repository.untracked() if path.endswith(type)]
        return next((p for p in alike[:_MOST_HASHED] if checkout.digest(p) == place.hash), None)

    def _symbols_new_file(self, place: Place, symbol: str, commit: str | None) -> str | None:
        """A namesake that was there all along is another thing."""
        checkout, word = self._checkout, symbol.rpartition(".")[2]
        paths = [path for path, name in definitions_of(checkout, symbol) if name == symbol]
        same = [path for path in paths if hash_at(checkout, path, symbol) == place.hash]
        if paths and not same and commit and checkout.repository.has(commit):
            grep = "grep", "-z", "-l", "-w", "-F", "--no-color", "-e", word, commit, "--", *paths
            before = {found.partition(":")[2] for found in checkout.repository.fields(*grep)}
            same = [path for path in paths if path not in before]
        return same[0] if same else None
