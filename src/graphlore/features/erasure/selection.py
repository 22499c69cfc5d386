"""Select the events and tool calls that a request names directly."""

import re
from collections.abc import Iterator

from graphlore.features.erasure.mentions import Mention, said_in
from graphlore.features.erasure.plan import Plan
from graphlore.features.erasure.rules import rules_of
from graphlore.features.erasure.search import Kept, Search
from graphlore.index import ledger, tables
from graphlore.index.memory import owner_of
from graphlore.index.source_location import is_found_in, source_name
from graphlore.log.activity import TOOL_CALLED
from graphlore.log.erasure import events_with
from graphlore.log.event import Event, Json
from graphlore.projection import decisions
from graphlore.runtime.call import Call
from graphlore.runtime.project import Project

# The key in `call.enclosed` for the source's names, which are worked out beside the agent.
LOCATED = "source located"

_FAMILIES = ("memory", "link")  # of event types. Features add others that hold someone's words
_HAS_SOURCE = re.compile(b'"(?:found_in|foreign)":')


def select(search: Search, project: Project) -> Plan:
    call, asked = search.call, search.asked
    if asked.id:
        return _by_id(call, project, asked.id)
    if asked.session:
        return _by_session(call, project, asked.session)
    if asked.source:
        return _by_source(call, project, asked.source)
    return _by_entity(search, project, search.mention) if search.mention else Plan()


def tool_calls(call: Call, project: Project, clue: str | re.Pattern[bytes]) -> Iterator[Event]:
    """The tool calls whose line in the chain matches `clue`. Only an admin sees other agents'."""
    if (project.folder / "activity").is_dir():
        pattern = re.compile(clue.encode()) if isinstance(clue, str) else clue
        for event in events_with(project.activity.chain, pattern):
            if event.type == TOOL_CALLED and (
                call.caller.has("admin") or event.agent == call.agent
            ):
                yield event


def _by_id(call: Call, project: Project, id: str) -> Plan:
    for rules in rules_of(call):
        if rules.by_id and (plan := rules.by_id(call, project, id)):
            return plan
    with project.journal.reading() as db:
        if ledger.standing_for(db, id, call.agent):  # even if its line is damaged
            return Plan({id})
        is_in_log = tables.entry(db, id) is not None
    if not is_in_log:
        calls = (each for each in tool_calls(call, project, re.escape(id)) if each.id == id)
        return Plan(tool_calls={each.id for each in calls})
    event = project.journal.event(id)
    if event and _is_erasable(call, event):
        return Plan({_whole(call, event)})
    return Plan()


def _by_entity(search: Search, project: Project, mention: Mention) -> Plan:
    """Matches that cannot be erased, or that may be chance, are noted for the receipt."""
    call, plan = search.call, Plan()
    for event in events_with(project.journal.chain, mention.clue):
        if owner_of(event) not in (None, call.agent) or event.type.startswith("log."):
            continue
        if mention.is_in(event.agent):
            search.keep(Kept.AS_AGENT, event.agent)
        if mention.is_in(said := said_in(event)):
            if _is_erasable(call, event):
                plan.events.add(_whole(call, event))
            else:
                search.keep(Kept.NOT_ERASABLE, event.type)
        elif _is_erasable(call, event) and mention.is_hidden_in(said):
            search.keep(Kept.HIDDEN, _whole(call, event))
        elif mention.is_in((event.body or {}).get("kind")):
            search.keep(Kept.AS_KIND, event.id)
    for each in tool_calls(call, project, mention.clue):
        if mention.is_in(said := said_in(each)):
            plan.tool_calls.add(each.id)
        elif mention.is_hidden_in(said):
            search.keep(Kept.HIDDEN, each.id)
    return plan


def _by_session(call: Call, project: Project, session: str) -> Plan:
    keys = project.journal.chain.keys
    digests = [decisions.digest(keys, owner, "session", session) for owner in (None, call.agent)]
    with project.journal.reading() as db:
        ids = {m.id for digest in digests for m in ledger.in_session(db, digest) if not m.tombstone}
    clue = re.escape(session) if session.replace("-", "").isalnum() else ""  # as JSON spells it
    calls = (e for e in tool_calls(call, project, clue) if e.body and e.links["session"] == session)
    return Plan(ids, {each.id for each in calls})


def _by_source(call: Call, project: Project, given: str) -> Plan:
    """A file, all files under a folder, a bundle, or all bundles of one signer."""
    located = [str(name) for name in call.enclosed.get(LOCATED, ())]
    plan = Plan()
    for event in erasable_events(call, project, _HAS_SOURCE):
        body: Json = event.body or {}
        if isinstance(foreign := body.get("foreign"), dict):
            if any(foreign.get(name) in (given, *located) for name in ("bundle", "signer")):
                plan.events.add(event.id)
        elif is_found_in(body.get("found_in")):
            path = source_name(body["found_in"])
            if any(_is_within(path, name) for name in located or [given]):
                plan.events.add(event.id)
    return plan


def _is_within(path: str, place: str) -> bool:
    if place.endswith(":."):  # the top of a repository
        return path.startswith(place[:-1])
    return path == place or path.startswith(f"{place.rstrip('/')}/")


def erasable_events(call: Call, project: Project, clue: re.Pattern[bytes]) -> Iterator[Event]:
    return (e for e in events_with(project.journal.chain, clue) if _is_erasable(call, e))


def _whole(call: Call, event: Event) -> str:
    """The id to erase for this event. A part, such as an anchor, is erased only with its memory."""
    is_alone = any(event.type in rules.erased_alone for rules in rules_of(call))
    return event.id if is_alone else str(event.links.get("part_of", event.id))


def _is_erasable(call: Call, event: Event) -> bool:
    family = event.type.partition(".")[0]
    return owner_of(event) in (None, call.agent) and (
        family in _FAMILIES or any(family in rules.event_families for rules in rules_of(call))
    )
