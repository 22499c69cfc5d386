"""`inbox`: the findings that wait for a verdict, sorted by what they need."""

from pydantic import Field

from graphlore.features.missions import cards, rules
from graphlore.features.missions.context import Context, MissionArguments
from graphlore.features.missions.promotion import would_supersede
from graphlore.features.missions.queries import findings
from graphlore.features.missions.records import Finding
from graphlore.index.memory import recorded_at
from graphlore.log.event import Json
from graphlore.projection.provenance import FORGOTTEN_TEXT
from graphlore.recall.hits import iso, read_hits
from graphlore.reply import Reply
from graphlore.runtime.call import Call
from graphlore.runtime.verb import verb
from graphlore.text.fence import fenced
from graphlore.text.tokens import clip

_WAITING = ("pending", "accepted", "deferred")
_MOST_QUOTED, _QUOTED_TOKENS = 20, 300


class Inbox(MissionArguments):
    limit: int = Field(50, ge=0, le=1000, description="0 only counts them")
    offset: int = Field(0, ge=0, lt=2**31, description="The `next` of the page before")
    promoted: bool = Field(False, description="Instead, those that can be rolled back")


@verb(effect="reads", reach="more", section="Missions")
def inbox(call: Call, arguments: Inbox) -> Reply:
    """What waits for a verdict: conflicts, agents' findings and Graphlore's own proposals."""
    call.project.journal.refresh()
    context, limit = Context(call, arguments, end_lapsed=False), arguments.limit
    states, end = ("promoted",) if arguments.promoted else _WAITING, arguments.offset + limit
    with context.reading() as db:
        counts = {state: findings.count(db, [state]) for state in states}
        groups = findings.conflicts(db) if limit and not arguments.promoted else []
        disputed = {finding.id for group in groups for finding in group}
        most = end + len(disputed) + 1 if limit else 0
        latest = [each for state in states for each in findings.latest(db, [state], most)]
    entries = groups + [[each] for each in latest if each.id not in disputed]
    page = entries[arguments.offset : end]  # a conflict counts as one
    conflicts = [[_card(context, each) for each in group[:limit]] for group in page if group[1:]]
    alone = [_card(context, group[0]) for group in page if not group[1:]]
    listed = [*(card for group in conflicts for card in group), *alone]
    data = {
        "counts": counts,
        "conflicts": conflicts,
        "findings": [card for card in alone if not card["proposal"]],
        "proposals": [card for card in alone if card["proposal"]],
        "elided": sum(counts.values()) - sum(card["state"] in states for card in listed),
        "next": end if len(entries) > end else None,
    }
    lines = [cards.finding_line(cards.shortened(card)) for card in listed]
    closing = f"Waiting: {sum(counts.values())}. Keys in conflict: {len(groups)}."
    closing = f"Promoted: {counts['promoted']}." if arguments.promoted else closing
    closing += f" There is more: ask again with offset={end}" if data["next"] else ""
    return Reply(data, f"{fenced(lines)}\n{closing}" if lines else closing)


def _card(context: Context, finding: Finding) -> Json:
    event = context.project.journal.event(finding.id)
    proposal = context.body_of(finding.id).get("proposal")
    cited = _quoted(context, event.links.get("cites", []) if event else [])
    if finding.state == "promoted":
        memory = context.project.journal.event(finding.memory or "")
        replaced = memory.links.get("supersedes", []) if memory else []
    else:
        replaced = would_supersede(context, event) if event else []
    return cards.judged_card(context, finding) | {
        "at": event and iso(recorded_at(event)),
        "proposal": proposal,
        "is_yours": context.actor.is_same_as(finding.author),
        "steps": list(rules.FINDING_STEPS[finding.state]),
        "cites": cited,
        "merges": cited if proposal == "merge" else [],  # it takes their place in answers
        "supersedes": _quoted(context, replaced),
    }


def _quoted(context: Context, ids: list[str]) -> list[Json]:
    """With their flags, since one may have been withdrawn while the finding waited."""
    project, ids = context.project, ids[:_MOST_QUOTED]
    hits = read_hits(project, ids, project.journal.present())
    return [
        {
            "id": id,
            "text": clip(context.body_of(id).get("text", FORGOTTEN_TEXT), _QUOTED_TOKENS),
            "flags": list(hits[id].flags) if id in hits else [],
        }
        for id in ids
    ]
