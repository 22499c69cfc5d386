"""Whether the branch that a memory was made on has landed, by merge, rebase or squash."""

from graphlore.checkout.repository import Head, Repository, Unknown
from graphlore.checkout.working_copy import Checkout
from graphlore.features.staleness import changed_lines
from graphlore.features.staleness.anchor import Anchor

_PERMANENT = "on the trunk"
# Some of what a branch had changed when the memory was made is reworked before it lands.
_ENOUGH_OF_A_DRAFT, _ENOUGH_OF_A_TIP = 0.5, 0.75


def has_landed(checkout: Checkout, anchor: Anchor, head: Head) -> bool | None:
    """Whether the branch's work is on the trunk or in HEAD. None if this clone cannot tell."""
    base, repository, cache = anchor.base, checkout.repository, checkout.cache
    if base is None or anchor.commit is None or (anchor.branch and anchor.branch == head.branch):
        return True
    key = "landed", anchor.commit, anchor.branch, str(anchor.marks)
    stamp = str((head.commit, repository.refs_stamp(anchor.branch), repository.objects_stamp()))
    if (last := cache.last(key)) and last.stamp in (stamp, _PERMANENT):
        return None if last.answer is None else bool(last.answer)
    if not repository.has(base):
        cache.put(key, stamp, None)
        return None

    trunk, tips = repository.trunk(), _later_tips(checkout, anchor, anchor.commit, base)
    ends = repository.tips(trunk) if trunk else []
    verdict: bool | None = False
    for target in dict.fromkeys(filter(None, [*ends, head.commit])):
        try:
            if _is_in(repository, anchor, base, tips, target):
                cache.put(key, _PERMANENT if target in ends and tips else stamp, True)
                return True
        except Unknown:
            verdict = None
    cache.put(key, stamp, verdict)
    return verdict


def _later_tips(checkout: Checkout, anchor: Anchor, commit: str, base: str) -> list[str]:
    """Where the branch has gone since, or where it was last seen if it has been deleted."""
    if anchor.branch is None:
        return []
    repository, key = checkout.repository, ("last tips", anchor.branch)
    if tips := repository.tips(anchor.branch):
        checkout.cache.put(key, "", tips)
    else:
        seen = checkout.cache.last(key)
        left_at = [tip for branch, tip in repository.departures() if branch == anchor.branch]
        tips = [*left_at[-1:], *(seen.answer if seen else [])]
    earlier = commit if repository.has(commit) else base
    return [tip for tip in dict.fromkeys(tips) if not repository.is_ancestor(tip, earlier)]


def _is_in(repository: Repository, anchor: Anchor, base: str, tips: list[str], target: str) -> bool:
    commits = [anchor.commit, *tips] if anchor.commit and anchor.commit != base else tips
    if not (commits or anchor.marks):  # the branch has nothing of its own yet
        return True
    if any(repository.is_ancestor(commit, target) for commit in commits):
        return True
    # Git's own message for a squash names each commit in it.
    named = [f"--grep={commit}" for commit in commits]
    if named and repository.line("rev-list", "-1", *named, f"{base}..{target}", "--"):
        return True
    if changed_lines.share_landed(repository, anchor.marks, base, target) > _ENOUGH_OF_A_DRAFT:
        return True
    for tip in tips:
        if fork := repository.line("merge-base", tip, target):
            work = changed_lines.sample(changed_lines.changed_between(repository, fork, tip))
            if changed_lines.share_landed(repository, work, fork, target) >= _ENOUGH_OF_A_TIP:
                return True
    return False
