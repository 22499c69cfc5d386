"""Whether a later memory gives another value for the subject of an earlier one.

A false alarm is worse than a miss.
"""

from graphlore.text.statements import vocabulary as en
from graphlore.text.statements.claims import Claim, claims

MAX_CHARS = 600

_LIGHT_RELATIONS = frozenset({"is", "located", "use", "has", "changed"})


def revises(newer: str, older: str) -> bool:
    """Whether `newer` gives another value for something that `older` states."""
    if len(newer) > MAX_CHARS or len(older) > MAX_CHARS:
        return False
    before, after = claims(older), claims(newer)
    for old in before:
        for new in after:
            related = new.former or not old.topic.isdisjoint(new.topic) or old.topic == new.topic
            # Texts that each list several values ("A is 1. A is 2.") do not revise each other.
            if related and _overrules(new, old) and old not in after and new not in before:
                return True
    return False


def _overrules(new: Claim, old: Claim) -> bool:
    return _denies(new, old) or _gives_up(new, old) or _replaces(new, old)


def _denies(new: Claim, old: Claim) -> bool:
    return (
        new.denied != old.denied
        and new.relation == old.relation
        and new.topic | new.value == old.topic | old.value
    )


def _gives_up(new: Claim, old: Claim) -> bool:
    return (
        bool(old.value)
        and not old.denied
        and (old.exclusive or old.relation in _LIGHT_RELATIONS)
        and old.value <= new.former
        and old.value != new.value
        and new.topic | (new.former - old.value) <= old.topic | {old.relation}
        and old.topic & en.SCOPES <= new.topic
    )


def _replaces(new: Claim, old: Claim) -> bool:
    if not new.exclusive or new.denied or old.denied or new.kind != old.kind:
        return False
    if new.kind not in ("name", "path", "holder"):
        same_question = _about(new) == _about(old)
    elif new.relation == "changed":
        settled = old.exclusive and old.relation in _LIGHT_RELATIONS
        same_question = settled and new.topic == old.topic
    else:
        same_relation = (new.relation, new.preposition) == (old.relation, old.preposition)
        same_question = same_relation and new.topic == old.topic
    return same_question and not _alike(new.value, old.value)


def _about(claim: Claim) -> frozenset[str]:
    """The topic with its verb, so that "tokens expire after" is "token expiry is"."""
    return claim.topic if claim.relation in _LIGHT_RELATIONS else claim.topic | {claim.relation}


def _alike(one: frozenset[str], other: frozenset[str]) -> bool:
    """Whether one value only says more than the other, as PostgreSQL 16 does of Postgres."""

    def within(short: frozenset[str], long: frozenset[str]) -> bool:
        return all(
            any(b == a or b.startswith(f"{a}.") or (a.isalpha() and b.startswith(a)) for b in long)
            for a in short
        )

    return within(one, other) or within(other, one)
