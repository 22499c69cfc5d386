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
from graphlore.recall.hits import iso
from graphlore.reply import Reply
from graphlore.runtime.call import Call
from graphlore.runtime.verb import verb
from graphlore.text.fence import fenced
from graphlore.text.tokens import clip

_WAITING = ("pending", "accepted", "deferred")
_MOST_QUOTED = 10


class Inbox(MissionArguments):
    limit: int = Field(50, ge=0, le=1000, description="0 only counts them")


@verb(effect="reads", reach="more", section="Missions")
def inbox(call: Call, arguments: Inbox) -> Reply:
    """What waits for a verdict: conflicts, agents' findings and Graphlore's own proposals."""
    call.project.journal.refresh()
    context, limit = Context(call, arguments, end_lapsed=False), arguments.limit
    with context.reading() as db:
        counts = {state: findings.count(db, [state]) for state in _WAITING}
        groups = findings.conflicts(db) if limit else []
        latest = [each for state in _WAITING for each in findings.latest(db, [state], limit)]
    disputed = {finding.id for group in groups for finding in group}
    alone = [_card(context, each) for each in latest if each.id not in disputed][:limit]
    conflicts = [[_card(context, each) for each in group[:limit]] for group in groups[:limit]]
    listed = [*(card for group in conflicts for card in group), *alone]
    data = {
        "counts": counts,
        "conflicts": conflicts,
        "findings": [card for card in alone if not card["proposal"]],
        "proposals": [card for card in alone if card["proposal"]],
        "elided": sum(counts.values()) - sum(card["state"] in _WAITING for card in listed),
    }
    lines = [cards.finding_line(cards.shortened(card)) for card in listed]
    closing = f"Waiting: {sum(counts.values())}. Keys in conflict: {len(groups)}."
    return Reply(data, f"{fenced(lines)}\n{closing}" if lines else closing)


def _card(context: Context, finding: Finding) -> Json:
    event = context.project.journal.event(finding.id)
    is_open = event and finding.state != "promoted"
    return cards.finding_card(context, finding) | {
        "at": event and iso(recorded_at(event)),
        "proposal": context.body_of(finding.id).get("proposal"),
        "is_yours": context.actor.is_same_as(finding.author),
        "steps": list(rules.FINDING_STEPS[finding.state]),
        "cites": _quoted(context, event.links.get("cites", []) if event else []),
        "supersedes": _quoted(
            context, would_supersede(context, event) if event and is_open else []
        ),
    }


def _quoted(context: Context, ids: list[str]) -> list[Json]:
    return [
        {"id": id, "text": clip(context.body_of(id).get("text", FORGOTTEN_TEXT), cards.LINE_TOKENS)}
        for id in ids[:_MOST_QUOTED]
    ]
