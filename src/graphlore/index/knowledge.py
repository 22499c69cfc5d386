"""What a memory's prose names, what it is chiefly about, and the relations that it states."""

from functools import lru_cache
from typing import NamedTuple

from graphlore.index.memory import LINKED, Memory
from graphlore.text.names.entities import Entity, named
from graphlore.text.names.prose import MAX_CHARS_READ, names_in, subjects_of
from graphlore.text.statements.relations import Relation, relations_in


class Knowledge(NamedTuple):
    names: list[Entity]
    subjects: list[Entity]
    relations: list[Relation]


def knowledge_in(memory: Memory) -> Knowledge:
    """Both ends of a relation count as subjects, and every subject as a name."""
    body, links = memory.body, memory.event.links
    if memory.event.type == LINKED:
        link = given_relations(memory)
        merged = [end for a, relation, b in link if is_a_merge(relation) for end in (a, b)]
        return Knowledge([], merged, link)
    if not body.get("searchable", True):
        return Knowledge([], [], [])
    text = memory.text[:MAX_CHARS_READ] if links.get("prose", True) else ""
    known = frozenset(text[start:end].casefold() for start, end in links.get("names", ()))
    prose = _read(text, known, is_written_up(memory.is_note, memory.kind), memory.kind == "commit")
    relations = given_relations(memory) + prose.relations
    subjects = [end for each in relations for end in (each.source, each.target)] + prose.subjects
    return Knowledge(subjects + prose.names, subjects, relations)


def given_relations(memory: Memory) -> list[Relation]:
    """A memory's `facts`, or a link between two names."""
    body, links = memory.body, memory.event.links
    facts = body.get("facts", ())
    if memory.event.type == LINKED and links.keys().isdisjoint(("source", "target")):
        facts = [(body["source"], body["relation"], body["target"])]
    return [Relation(named(a), relation, named(b)) for a, relation, b in facts]


def is_a_merge(relation: str) -> bool:
    """Whether it is "same as", in any spelling."""
    return "".join(filter(str.isalnum, relation.casefold())) == "sameas"


def is_written_up(is_note: bool, kind: str) -> bool:
    """Whether its prose is read for names. Talk is full of capitals that name nothing lasting."""
    return is_note and kind != "episode"


@lru_cache(maxsize=512)  # a new memory is read for the index, and a moment later for the store
def _read(text: str, known: frozenset[str], with_names: bool, is_a_commit: bool) -> Knowledge:
    relations = relations_in(text, known, is_a_commit)
    if not with_names:
        return Knowledge([], [], relations)
    return Knowledge(names_in(text, known), subjects_of(text, known), relations)
