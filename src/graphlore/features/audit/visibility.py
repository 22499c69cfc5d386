"""Which events a caller may be shown."""

from functools import lru_cache

from graphlore.index import ledger
from graphlore.index.memory import owner_of
from graphlore.log.event import Event
from graphlore.runtime.call import Call


def is_by(agent: str | None, event: Event) -> bool:
    """On a team server, `alice` stands for `alice/reviewer` too."""
    return agent is None or f"{event.agent}/".startswith(f"{agent}/")


class Visibility:
    def __init__(self, call: Call) -> None:
        self._call = call
        self.may_see_id = lru_cache(maxsize=10_000)(self._may_see_id)

    def may_see(self, event: Event, chain: str = "log") -> bool:
        """Nobody sees another's private memory, and only an admin sees another's activity."""
        call = self._call
        if chain == "activity" and not call.caller.has("admin"):
            return event.agent == call.agent
        whole = event.links.get("part_of")
        return owner_of(event) in (None, call.agent) and (not whole or self.may_see_id(whole))

    def _may_see_id(self, id: str) -> bool:
        with self._call.project.journal.reading() as db:
            memory = ledger.standing(db, id)
        return memory is None or memory.is_open_to(self._call.agent)
