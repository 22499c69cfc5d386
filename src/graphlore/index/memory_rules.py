"""What features add to the reading of a memory's body. A feature lists these in `provides`."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from graphlore.log.event import Json
from graphlore.text.names.entities import Entity

if TYPE_CHECKING:
    from graphlore.index.memory import Memory


@dataclass(frozen=True)
class EntitySource:
    """Finds more entities that a memory mentions, such as in a field that the feature wrote.

    It runs while the core indexes and projects the memory, so it must not raise.
    """

    find: Callable[[Memory], dict[str, Entity]]  # by entity id


@dataclass(frozen=True)
class OriginRule:
    """Gives a new memory its `origin`. It reads only the body, which a spool or a push keeps."""

    origin: str
    matches: Callable[[Json], bool]
    overrides_import: bool = False  # else whatever is imported has the origin "imported"


@dataclass(frozen=True)
class MemoryRules:
    """The rules of all features."""

    entity_sources: Sequence[EntitySource] = ()
    origins: Sequence[OriginRule] = ()
    # For new memories. Each records it, so that a rebuild does not depend on the setting.
    reads_prose: bool = True

    def origin_of(self, body: Json, *, imported: bool) -> str | None:
        matching = [rule for rule in self.origins if rule.matches(body)]
        for rule in matching:
            if rule.overrides_import:
                return rule.origin
        if imported:
            return "imported"
        return matching[0].origin if matching else None


NO_RULES = MemoryRules()
