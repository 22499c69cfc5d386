"""A memory, as its event records it."""

import hashlib
import re
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property, lru_cache
from typing import NamedTuple

from graphlore.index.commit import Commit
from graphlore.index.memory_rules import NO_RULES, MemoryRules
from graphlore.log.event import Event, Json
from graphlore.text.names.entities import MAX_NAME_CHARS, Entity, extract, named
from graphlore.text.names.spellings import plain_kind
from graphlore.text.passages import passages
from graphlore.text.terms import terms

RECORDED = "memory.recorded"
LINKED = "link.recorded"  # a memory too, so that it is found, cited and withdrawn like one
RETRACTED = "memory.retracted"
FORGOTTEN = "memory.forgotten"
FORKED = "log.forked"
FOREIGN = "foreign"  # the origin of a memory that came from someone else's log
MODEL = "model"  # and of what a language model wrote

_STATUS = re.compile(r" \(status: [\W\d_]*+([^\W\d_][^\[(:.,;)]{0,40})")


class Piece(NamedTuple):
    """One passage of a memory. The first has the memory's own id."""

    id: str
    text: str
    terms: list[str]


@dataclass(frozen=True)
class Memory:
    event: Event
    body: Json
    rules: MemoryRules = NO_RULES

    @classmethod
    def of(cls, event: Event | None, rules: MemoryRules = NO_RULES) -> "Memory | None":
        """Without the journal's `rules`, `entities` lacks those that features find."""
        if event is None or event.body is None or event.type not in (RECORDED, LINKED):
            return None
        return cls(event, event.body, rules)

    @property
    def id(self) -> str:
        return self.event.id

    @property
    def text(self) -> str:
        return str(self.body["text"])

    @cached_property
    def kind(self) -> str:
        return plain_kind(self.body["kind"])  # an earlier release kept "decisions" as typed

    @property
    def tags(self) -> list[str]:
        return list(self.body.get("tags", ()))

    @property
    def cited_place(self) -> Json | None:
        """Where in a file it was found, if its hits say so."""
        place: Json = self.body.get("found_in", {})
        return place if "format" in place else None

    @cached_property
    def commit(self) -> Commit | None:
        return Commit.of(self.body)

    @property
    def record_status(self) -> str | None:
        """The first words of a decision record's status, unless it is simply accepted."""
        if self.body.get("found_in", {}).get("format") != "decision-record":
            return None
        found = _STATUS.search(self.text.partition("\n")[0])
        return found[1].strip().removesuffix(" by") if found else None

    @property
    def is_note(self) -> bool:
        """Whether someone wrote it down on purpose, unlike the many turns and commits."""
        return self.kind != "commit" and not is_turn(
            self.kind, self.body.get("session"), self.body.get("speaker")
        )

    @property
    def is_searchable(self) -> bool:
        return bool(self.body.get("searchable", True))

    @property
    def is_foreign(self) -> bool:
        return self.event.links.get("origin") == FOREIGN

    @property
    def is_by_a_model(self) -> bool:
        return self.event.links.get("origin") == MODEL

    @cached_property
    def at(self) -> datetime:
        return valid_from(self.event)

    @property
    def expires_at(self) -> datetime | None:
        return link_time(self.event, "expires_at")

    @cached_property
    def entities(self) -> dict[str, Entity]:
        """The entities that it mentions, by id. The caller's names win over the text's."""
        if not self.is_searchable:
            return {}
        text = self.text if self.event.type == RECORDED else ""
        about, speaker = tuple(self.body.get("about", ())), self.body.get("speaker")
        found = (_recent_entities if len(text) < _RECENT_CHARS else _entities)(text, about, speaker)
        for source in self.rules.entity_sources:
            found = found | {id: e for id, e in source.find(self).items() if id not in found}
        return found

    @cached_property
    def pieces(self) -> list[Piece]:
        key_terms = terms(self.body.get("key", ""))
        texts = self.passage_texts().items()
        return [Piece(id, text, _recent_terms(text) + key_terms) for id, text in texts]

    def passage_texts(self) -> dict[str, str]:
        """What it is found by: the passages of its text, and then those of its evidence."""
        texts = [self.text, *self.body.get("evidence", ())] if self.is_searchable else []
        pieces = enumerate(piece for text in texts for piece in passages(text))
        return {f"{self.id}#{number}" if number else self.id: text for number, text in pieces}

    def shown_for(self, passage_id: str) -> str:
        """The text of a hit that this passage found. Evidence is never shown."""
        own, number = passages(self.text), int(passage_id.partition("#")[2] or 0)
        return own[number if number < len(own) else 0] if len(own) > 1 else self.text


def _entities(text: str, about: tuple[str, ...], speaker: str | None) -> dict[str, Entity]:
    given = [named(speaker, "person")] if speaker else []
    found: dict[str, Entity] = {}
    for entity in [*given, *map(named, about), *extract(text)]:
        found.setdefault(entity_id(entity.key), entity)
    return found


# A new memory is analysed for the journal's index, and a moment later for the store.
_RECENT_CHARS = 4000
_recent_entities = lru_cache(maxsize=2048)(_entities)
_recent_terms = lru_cache(maxsize=2048)(terms)


def is_turn(kind: str, session: str | None, speaker: str | None) -> bool:
    return kind == "turn" or (kind == "note" and bool(session and speaker))


def entity_id(key: str) -> str:
    """An entity's key, shortened with a hash if it is too long for an index."""
    if len(key) <= MAX_NAME_CHARS:
        return key
    return f"{key[:100]}…{hashlib.sha256(key.encode()).hexdigest()[:16]}"


def memory_of(passage_id: str) -> str:
    return passage_id.partition("#")[0]


def owner_of(event: Event) -> str | None:
    """The one agent who may see it, or None if it is shared."""
    return event.agent if event.links.get("private") else None


def valid_from(event: Event) -> datetime:
    return link_time(event, "valid_from") or recorded_at(event)


def recorded_at(event: Event) -> datetime:
    """When it was first written down, which for a spooled or pushed event was elsewhere."""
    return link_time(event, "recorded_at") or event.at


def link_time(event: Event, name: str) -> datetime | None:
    return datetime.fromisoformat(event.links[name]) if name in event.links else None
