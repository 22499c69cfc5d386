"""The rules in force, read from the log alone, so that no store or model is waited for."""

from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from sqlite3 import Connection
from weakref import WeakKeyDictionary

from graphlore.features.rules import cues
from graphlore.features.rules.bans import IN_REPLY, Bans, bans_in
from graphlore.features.rules.recognition import bans_of_captured, is_plainly_a_rule
from graphlore.features.rules.tables import CORRECTS, is_captured, linked
from graphlore.index import ledger
from graphlore.index.journal import Journal
from graphlore.index.memory import Memory
from graphlore.text.terms import STOP_TERMS, terms

MOST_RULES = 1000
_MOST_VERSIONS = 10
_ALIKE = 0.7  # the share of their subject terms that two wordings of one rule have in common


@dataclass(frozen=True)
class Rule:
    memory: Memory
    corrected: frozenset[str] = frozenset()  # the agent's turns that it objected to

    @property
    def id(self) -> str:
        return self.memory.id

    @property
    def is_confirmed(self) -> bool:
        return not is_captured(self.memory.body)

    @cached_property
    def is_plain(self) -> bool:
        """Whether it is confirmed, or leaves little doubt. The others may be mere requests."""
        return self.is_confirmed or is_plainly_a_rule(self.memory.text.partition(IN_REPLY)[0])

    @cached_property
    def bans(self) -> Bans:
        return (bans_in if self.is_confirmed else bans_of_captured)(self.memory.text)

    @cached_property
    def subject(self) -> set[str]:
        return subject_of(self.memory.text)

    def is_restated_by(self, text: str) -> bool:
        """Whether the text says the same: it forbids the same things, or has the same words."""
        bans, own = bans_in(text), bans_in(self.memory.text)
        if bans.reverses(own) or {*bans.forbidden} != {*own.forbidden}:
            return False
        ours, theirs = (
            subject_of(each.partition(IN_REPLY)[0]) for each in (self.memory.text, text)
        )
        if bans.tools and (
            ours <= theirs or theirs <= ours or bans.preferred == own.preferred != ()
        ):
            return True
        is_same_number = {*filter(str.isdigit, ours)} == {*filter(str.isdigit, theirs)}
        return is_same_number and len(ours & theirs) >= max(1, _ALIKE * len(ours | theirs))


_known: WeakKeyDictionary[Journal, dict[str, Rule]] = WeakKeyDictionary()


def subject_of(text: str) -> set[str]:
    """The terms that say what a text is about."""
    return set(terms(text.replace(IN_REPLY, " "))) - STOP_TERMS - cues.WORDING


def current_rules(journal: Journal, agent: str) -> list[Rule]:
    """The latest first."""
    now = journal.present()
    with journal.reading() as db:
        return rules_at(journal, db, agent, now)


def rules_at(journal: Journal, db: Connection, agent: str, now: datetime) -> list[Rule]:
    known = _known.get(journal, {})
    ids = ledger.current(db, now, "rule", False, MOST_RULES, agent)
    rules = [rule for id in ids if (rule := known.get(id) or _read(journal, db, id))]
    _known[journal] = {rule.id: rule for rule in rules}
    return rules


def _read(journal: Journal, db: Connection, id: str) -> Rule | None:
    """A rule takes over what its earlier versions corrected, unless it reverses them."""
    if not (memory := Memory.of(journal.event(id, db), journal.rules)):
        return None
    bans = bans_in(memory.text)
    versions = (Memory.of(journal.event(v.id, db)) for v in ledger.versions(db, id, _MOST_VERSIONS))
    agreeing = (each for each in versions if each and not bans.reverses(bans_in(each.text)))
    return Rule(memory, frozenset(filter(None, (linked(e.body, CORRECTS) for e in agreeing))))
