"""An episode quotes its task's turns and tool calls, so it is forgotten with any of them."""

from collections import defaultdict
from datetime import datetime

from graphlore.features.erasure.plan import Plan
from graphlore.features.erasure.rules import ErasureRules
from graphlore.features.erasure.selection import tool_calls
from graphlore.features.sessions.episodes.card import KIND
from graphlore.features.sessions.episodes.sources import Session, client_of
from graphlore.runtime.call import Call
from graphlore.runtime.project import Project


def _episodes_of(call: Call, project: Project, erased: Plan) -> Plan:
    """Every version of each episode whose task was under way at the time."""
    moments: dict[tuple[str, str], list[datetime]] = defaultdict(list)  # by agent and session
    for memory in filter(None, map(project.memory, erased.events)):
        if "session" in memory.body and (memory.kind == KIND or client_of(memory)):
            moments[memory.event.agent, memory.body["session"]].append(memory.at)
    for event in tool_calls(call, project, "") if erased.tool_calls else ():
        if event.id in erased.tool_calls:
            said = event.links.get("happened_at")
            at = datetime.fromisoformat(said) if said else event.at
            moments[event.agent, event.links["session"]].append(at)
    plan = Plan()
    with project.journal.reading() as db:
        for (agent, name), times in moments.items():
            spans = Session(project, db, agent, name).spans
            starts = {s.start for s in spans if any(s.start <= at <= s.end for at in times)}
            kept = (span for span in spans if not span.episode.tombstone)
            plan.events.update(span.episode.id for span in kept if span.start in starts)
    return plan


EPISODE_ERASURE = ErasureRules(derived=_episodes_of)
