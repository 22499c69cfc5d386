"""Whether a later memory gives another value for the subject of an earlier one.

A false alarm is worse than a miss.
"""

from collections.abc import Iterable

from graphlore.text.statements import vocabulary as en
from graphlore.text.statements.choices import ADDITION, Choice, choices
from graphlore.text.statements.claims import Claim, claims
from graphlore.text.statements.phrases import keys_of

MAX_CHARS = 600

_LIGHT_RELATIONS = frozenset({"is", "located", "use", "has", "changed"})
_TAKING_MANY = keys_of(
    en.read_words(
        "works integrates connects talks syncs compatible available tested translated "
        + " ".join(en.MANY_VALUED)
    )
)
_STORING = keys_of(en.read_words("go live store keep kept save host put upload"))
_MOVING = keys_of(en.read_words("move switch migrate change"))


def revises(newer: str, older: str) -> bool:
    """Whether `newer` gives another value for something that `older` states."""
    if len(newer) > MAX_CHARS or len(older) > MAX_CHARS:
        return False
    return _revises_a_claim(newer, older) or _revises_a_choice(newer, older)


def rivals(newer: str, older: str) -> bool:
    """Whether the two name different things for one purpose. Both may be true."""
    before, after = choices(older).made, choices(newer).made
    named = [new for new in after if new.kind != "word"]
    return not ADDITION.search(newer) and any(
        new.verb == old.verb and _is_rival(new, old) and _is_left_out(old, after)
        for old in before
        if old.verb not in ("", "use")
        for new in named
    )


def subjects(text: str) -> set[str]:
    """Clues to what `text` states. A text that revises or rivals it has one among its `targets`."""
    found = set()
    for claim in claims(text):
        found |= {_clue(claim.topic), _clue(_about(claim)), *claim.value}
        found.add(_clue(claim.topic | claim.value, str(claim.denied)))
    for choice in choices(text).made:
        found |= {*_clues_to_rivals(choice), *choice.value}
    return found


def targets(text: str) -> set[str]:
    """Clues to the statements that `text` could revise or rival."""
    found = set()
    for claim in claims(text):
        found |= {_clue(claim.topic | claim.value, str(not claim.denied)), *claim.former}
        if claim.exclusive:
            found |= {_clue(claim.topic), _clue(_about(claim))}
    made, given_up = choices(text)
    for choice in made:
        if choice.is_new or (choice.verb and choice.kind != "word"):
            found |= _clues_to_rivals(choice)
    return found | {max(choice.value, key=lambda key: (len(key), key)) for choice in given_up}


def _clues_to_rivals(choice: Choice) -> set[str]:
    """Its purpose. With none, a rival must be put in the same words, and not with "use"."""
    if choice.purpose:
        return {_clue(choice.purpose)}
    return {_clue([choice.verb], choice.lead)} if choice.verb not in ("", "use") else set()


def _clue(keys: Iterable[str], mark: str = "") -> str:
    return f"{mark} {' '.join(sorted(keys))}"


def _revises_a_choice(newer: str, older: str) -> bool:
    after = choices(newer)
    if not (after.given_up or any(new.is_new for new in after.made)):
        return False
    before = choices(older)
    ended = [each for each in after.given_up if each not in before.given_up]
    return any(
        any(_ends(former, old) for former in ended)
        or any(new.is_new and _is_rival(new, old) for new in after.made if new not in before.made)
        for old in before.made
        if _is_left_out(old, after.made)
    )


def _is_left_out(old: Choice, made: Iterable[Choice]) -> bool:
    return not any(new.value >= old.value for new in made)


def _ends(former: Choice, old: Choice) -> bool:
    """Whether giving up `former` ends `old`. With no purpose named, it is given up for all."""
    if not former.value <= old.value or (former.purpose & en.SCOPES) - old.purpose - {"ci"}:
        return False
    is_narrower = bool(old.purpose) and old.purpose <= former.purpose and not former.is_denied
    return is_narrower or former.purpose <= old.purpose | {old.verb}


def _is_rival(new: Choice, old: Choice) -> bool:
    if new.purpose != old.purpose or _alike(new.value, old.value):
        return False
    if not en.SCOPES.isdisjoint(new.value):  # to run on Windows is not to stop running on Linux
        return False
    is_put_alike = (new.verb, new.lead) == (old.verb, old.lead)
    if not (new.verb and old.verb):  # a verb that is not listed is a part of the purpose
        takes_one = new.purpose.isdisjoint(_TAKING_MANY) and "is" not in (new.lead, old.lead)
        are_names = "name" in (new.kind, old.kind) and bool(new.purpose)
        return takes_one and are_names and (is_put_alike or new.verb in _MOVING)
    if not new.purpose:  # "we deploy with" says what for, but "we use" does not
        return is_put_alike and new.verb != "use"
    if "path" in (new.kind, old.kind) or new.kind == old.kind == "word":
        return is_put_alike and new.kind == old.kind
    if new.verb in _STORING and old.verb in _STORING:
        return True
    return new.lead == old.lead or "use" in (new.lead, old.lead) or new.verb in _MOVING


def _revises_a_claim(newer: str, older: str) -> bool:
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
