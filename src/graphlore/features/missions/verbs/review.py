"""`finding_review`: list the findings that wait, and record many verdicts in one call."""

from collections.abc import Sequence

from pydantic import Field

from graphlore.features.missions import cards, events
from graphlore.features.missions.context import Context, MissionArguments
from graphlore.features.missions.promotion import promote, would_supersede
from graphlore.features.missions.queries import findings
from graphlore.features.missions.records import Finding, Verdict
from graphlore.features.missions.verbs.groups import FINDING_GROUP
from graphlore.index.journal import Writer
from graphlore.log.event import Json
from graphlore.reply import Reply
from graphlore.runtime.call import Call
from graphlore.runtime.verb import verb
from graphlore.text.fence import as_data, fenced, to_json
from graphlore.text.tokens import clip, count_tokens
from graphlore.util.validation import MAX_LIST_ENTRIES, Budget, Names

_BATCH_TOKENS = 20_000
_MOST_RIVALS = 10


class Review(MissionArguments):
    accept: Names = Field((), description="Ids, each alone or as 'ID: why'")
    reject: Names = Field((), description="Likewise")
    defer: Names = Field((), description="Likewise")
    promote: bool = Field(False, description="Also promote those that you accept")
    max_tokens: Budget | None = None

    def verdicts(self) -> list[tuple[Verdict, str, str]]:
        given: dict[Verdict, Sequence[str]] = {
            "reject": self.reject,
            "defer": self.defer,
            "accept": self.accept,
        }
        return [
            (verdict, id, why.strip())
            for verdict, entries in given.items()
            for ids, _, why in (entry.partition(":") for entry in entries)
            for id in ids.replace(",", " ").split()
        ]


@verb(effect="writes", reach="more", group=FINDING_GROUP)
def finding_review(call: Call, arguments: Review) -> Reply:
    """Get every finding that waits for review, or answer many at once. If one verdict is refused,
    none is recorded."""
    context, verdicts = Context(call, arguments), arguments.verdicts()

    def answer(log: Writer) -> dict[str, str]:
        for verdict, id, why in verdicts:
            reviewed = events.FindingReviewed(finding=id, verdict=verdict)
            reviewed.write(log, context.actor, {"why": why})
        accepted = [id for verdict, id, _ in verdicts if verdict == "accept" and arguments.promote]
        return {id: promote(context, log, id).id for id in accepted}

    done = {"reviewed": len(verdicts), "promoted": context.write(answer) if verdicts else {}}
    with context.reading() as db:
        waiting = findings.undecided(db, MAX_LIST_ENTRIES)
        total = findings.count(db, findings.UNDECIDED)
    batch = [_for_review(context, finding) for finding in waiting]
    reply, budget = _reply(done, batch, total), arguments.max_tokens or _BATCH_TOKENS
    while batch:
        size = count_tokens(to_json(reply.data) if arguments.format == "json" else reply.text)
        if size <= budget:
            break
        batch = batch[: min(len(batch) - 1, max(1, len(batch) * budget // size))]
        reply = _reply(done, batch, total)
    return reply


def _for_review(context: Context, finding: Finding) -> Json:
    with context.reading() as db:
        rivals = findings.rivals(db, finding)[:_MOST_RIVALS]
    event = context.project.journal.event(finding.id)
    cited, replaced = (
        (event.links.get("cites", ()), would_supersede(context, event)) if event else ((), ())
    )
    return cards.finding_card(context, finding) | {
        "is_yours": context.actor.is_same_as(finding.author),
        "conflicts": [cards.shortened(cards.finding_card(context, rival)) for rival in rivals],
        "cites": [_excerpt(context, id) for id in cited],
        "supersedes": [_excerpt(context, id) for id in replaced],
    }


def _excerpt(context: Context, memory: str) -> Json:
    return {"id": memory, "text": clip(context.body_of(memory).get("text", ""), cards.LINE_TOKENS)}


def _reply(done: Json, batch: list[Json], total: int) -> Reply:
    """A finding is shown whole or not at all, since all of it would be promoted."""
    lines = [line for card in batch for line in _lines(card)]
    advice = "Answer with finding_review: accept, reject, defer." if batch else "Raise max_tokens."
    parts = [
        f"Verdicts recorded: {done['reviewed']}." if done["reviewed"] else "",
        f"Promoted: {len(done['promoted'])}." if done["promoted"] else "",
        fenced(lines) if lines else "",
        f"{total - len(batch)} more wait." if total > len(batch) else "",
        advice if total else "No finding waits.",
    ]
    data = done | {"findings": batch, "elided": total - len(batch)}
    return Reply(data, "\n".join(filter(None, parts)))


def _lines(card: Json) -> list[str]:
    notes = [f"evidence: {'; '.join(card['evidence']) or 'none'}"]
    for name in ("cites", "supersedes"):
        notes += [f"{name} {memory['id']}: {memory['text']}" for memory in card[name]]
    notes += [f"conflicts with {r['id']} ({r['state']}): {r['value']}" for r in card["conflicts"]]
    notes += [f"deferred: {card['why']}"] if card["why"] else []
    notes += ["your own, so another must accept it"] if card["is_yours"] else []
    return [cards.finding_line(card), *(f"  {as_data(note)}" for note in notes)]
