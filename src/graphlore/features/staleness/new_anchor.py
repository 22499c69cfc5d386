"""Make an anchor from the checkout's present state."""

from collections.abc import Sequence

from graphlore.checkout.working_copy import Checkout
from graphlore.features.staleness import changed_lines
from graphlore.features.staleness.anchor import Anchor, Marks, Place


def anchor_at(checkout: Checkout, places: Sequence[Place]) -> Anchor | None:
    repository = checkout.repository
    commit, branch = repository.head()
    given = {"repository": repository.name, "commit": commit, "branch": branch, "places": places}
    trunk = repository.trunk()
    if commit and trunk and branch != trunk:
        ends = repository.tips(trunk)
        base, committed = checkout.cache.get(
            ("branch's work",), (commit, ends), lambda: _committed_work(checkout, commit, ends)
        )
        if base and (branch or base != commit):
            work = _with_uncommitted(checkout, base, committed, {place.path for place in places})
            return Anchor.read(given | {"base": base, "marks": work}) or Anchor.read(given)
    return Anchor.read(given)


def _committed_work(checkout: Checkout, commit: str, ends: list[str]) -> tuple[str | None, Marks]:
    base = checkout.repository.line("merge-base", commit, *ends)
    changed = changed_lines.changed_between(checkout.repository, base, commit) if base else set()
    return base, changed_lines.sample(changed)


def _with_uncommitted(checkout: Checkout, base: str, committed: Marks, paths: set[str]) -> Marks:
    """Add uncommitted changes, but only in the memory's files: others may never be committed."""
    repository, ignored = checkout.repository, checkout.ignored()
    work = {mark for mark in changed_lines.flattened(committed) if mark[1] not in paths}
    if paths:
        work |= changed_lines.changed_between(repository, base, paths=sorted(paths))
    for path in paths:
        if not repository.is_tracked(path) and (source := checkout.source(path)):
            work |= changed_lines.added_whole(path, source.data)
    hidden = set(filter(ignored.has, {path for _, path in work}))
    return changed_lines.sample(mark for mark in work if mark[1] not in hidden)
