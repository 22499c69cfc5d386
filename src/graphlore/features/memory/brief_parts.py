"""The parts of a brief: how a feature adds one, and those that are made from notes."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import islice, zip_longest

from graphlore.index import ledger
from graphlore.recall.budget import clipped
from graphlore.recall.hits import Hit, read_hit
from graphlore.recall.outdated import with_updates
from graphlore.runtime.call import Call
from graphlore.store.contract import View

LINE_TOKENS = 80

_SHORT_LINE_TOKENS = 40
_MOST = 20  # of each sort
_LOOKED_AT = 200  # since some may have faded
# These have a part of their own, or are worth reading only when they bear on the task.
_NOT_NOTES = ("turn", "commit", "episode", "fix", "output", "tool_output", "rule", "decision")

Line = Hit | str  # a string is shown as it is, for what is not one memory


@dataclass(frozen=True)
class Briefing:
    """One call of `brief`, as its parts see it."""

    call: Call
    view: View
    budget: int

    def latest(self, kind: str | None, most: int = _MOST, *, pinned: bool = False) -> list[Hit]:
        """The latest memories of a kind that hold, and that may be shown unasked."""
        with self.call.project.journal.reading() as db:
            ids = ledger.current(db, self.view.now, kind, pinned, _LOOKED_AT, self.call.agent)
        return self.read(ids, most)

    def read(self, ids: Iterable[str], most: int = _MOST) -> list[Hit]:
        project, now = self.call.project, self.view.now
        hits = (read_hit(project, id, now) for id in self.call.selected(list(ids)))
        return list(islice((hit for hit in hits if hit and hit.is_current), most))

    def as_lines(self, hits: list[Hit]) -> list[Hit]:
        """Shorten the hits, the more so if there are many, and put their updates before them."""
        hits = list({hit.memory.id: hit for hit in hits}.values())
        hits = with_updates(self.call.project, hits, self.view)
        tokens = min(max(self.budget // (3 * len(hits) or 1), _SHORT_LINE_TOKENS), LINE_TOKENS)
        return [clipped(hit, tokens) for hit in hits]


@dataclass(frozen=True)
class BriefPart:
    """Some lines of the brief, the most useful first. A feature `provides` it.

    The stable parts come first, and are filled one after another. The others then take turns.
    """

    place: int  # the parts are shown in this order
    lines: Callable[[Briefing], Sequence[Line]]
    is_stable: bool = False  # it seldom changes, so it can stay in a model's prompt cache
    lines_a_turn: int = 1
    is_for_subagents: bool = True


def _pins(briefing: Briefing) -> list[Hit]:
    return briefing.as_lines(briefing.latest(None, pinned=True))


def _standing(briefing: Briefing) -> list[Hit]:
    """Rules, decisions and preferences. What is outdated gets the room left over."""
    confirmed = [hit for hit in briefing.latest("rule", _LOOKED_AT) if "captured" not in hit.flags]
    decisions = [hit for hit in briefing.latest("decision") if not hit.memory.record_status]
    hits = _in_turn(confirmed, decisions, briefing.latest("preference"))[:_MOST]
    return _outdated_last(briefing.as_lines(hits))


def _notes(briefing: Briefing) -> list[Hit]:
    """Gotchas, open questions, and whatever else was written down lately."""
    with briefing.call.project.journal.reading() as db:
        now, agent = briefing.view.now, briefing.call.agent
        ids = ledger.current_notes(db, now, _NOT_NOTES, _LOOKED_AT, agent)
    others = [hit for hit in briefing.read(ids) if hit.memory.is_note or "captured" in hit.flags]
    hits = _in_turn(briefing.latest("gotcha"), briefing.latest("question"), others)[:_MOST]
    return _outdated_last(briefing.as_lines(hits))


def _in_turn(*sorts: list[Hit]) -> list[Hit]:
    return [hit for row in zip_longest(*sorts) for hit in row if hit]


def _outdated_last(hits: list[Hit]) -> list[Hit]:
    return sorted(hits, key=lambda hit: "outdated" in hit.flags)


PARTS = [
    BriefPart(10, _pins, is_stable=True),
    BriefPart(40, _standing, is_stable=True),
    BriefPart(80, _notes),
]
