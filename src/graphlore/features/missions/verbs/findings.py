"""Reporting findings, judging them one at a time, and promoting them."""

from contextlib import suppress
from typing import Literal, Self

from pydantic import Field, model_validator

from graphlore.errors import NotFound
from graphlore.features.missions import cards, events, evidence, rules
from graphlore.features.missions.context import Context, Ids, MissionArguments
from graphlore.features.missions.promotion import promote, roll_back
from graphlore.features.missions.queries import findings
from graphlore.features.missions.records import Verdict
from graphlore.features.missions.verbs.groups import FINDING_GROUP
from graphlore.features.privacy.masking import redact_json
from graphlore.index import ledger
from graphlore.reply import Reply
from graphlore.runtime.call import Call
from graphlore.runtime.verb import Arguments, verb
from graphlore.util.validation import Kind, Name, Names, Query

State = Literal["pending", "deferred", "accepted", "rejected", "promoted", "rolled_back"]


class Report(MissionArguments):
    text: Query
    evidence: Names = Field((), description=evidence.FORMS)
    key: Name | None = Field(None, description="What it claims a value for")
    value: Name | None = None
    kind: Kind = Field("fact", description="As in remember; or risk")
    task: Name | None = Field(None, description="The task that it came from")
    supersedes: Ids = Field((), description="Memories that it replaces once promoted")

    @model_validator(mode="after")
    def _has_both_or_neither(self) -> Self:
        if (self.key is None) != (self.value is None):
            raise ValueError("key and value go together")
        return self

    def with_local_files(self, call: Call) -> Self:
        located = tuple(evidence.locate(call, text) for text in self.evidence)
        return self.model_copy(update={"evidence": located})

    def redacted(self) -> Self:
        (value,) = redact_json({self.key: self.value}).values()  # a key may name a secret
        return self.model_copy(update={"value": value})


@verb("text", effect="writes", reach="more", group=FINDING_GROUP)
def finding_report(call: Call, arguments: Report) -> Reply:
    """Report something that you found, for another agent to review. Until it is promoted, nobody
    recalls it."""
    context = Context(call, arguments)
    checked = [evidence.check(context, text, strictly=False) for text in arguments.evidence]
    cited = [id for each in checked for id in each.memories]
    links = {"task": arguments.task, "replaces": arguments.supersedes, "cites": cited}
    body = arguments.model_dump(include={"text", "kind", "key", "value"})
    body["evidence"] = list(map(str, checked))
    id = context.record(events.FindingReported.checked(links), body).id
    text = f"Reported finding {id}, for another agent to review."
    if unchecked := sum(each.kind == evidence.UNCHECKED for each in checked):
        text += f" Of its evidence, {unchecked} could not be found, and is marked unchecked."
    return _changed(context, id, text)


class OneFinding(MissionArguments):
    id: Name


class Judge(OneFinding):
    why: Query | None = None


@verb("id", effect="writes", reach="more", group=FINDING_GROUP)
def finding_accept(call: Call, arguments: Judge) -> Reply:
    """Accept another's finding, so that it can be promoted."""
    return _judge(call, arguments, "accept")


@verb("id", effect="writes", reach="more", group=FINDING_GROUP)
def finding_reject(call: Call, arguments: Judge) -> Reply:
    """Reject a finding, or withdraw your own. This also settles a conflict."""
    return _judge(call, arguments, "reject")


@verb("id", effect="writes", reach="more", group=FINDING_GROUP)
def finding_defer(call: Call, arguments: Judge) -> Reply:
    """Put off the verdict on a finding."""
    return _judge(call, arguments, "defer")


def _judge(call: Call, arguments: Judge, verdict: Verdict) -> Reply:
    context, id = Context(call, arguments), arguments.id
    event = context.record(
        events.FindingReviewed(finding=id, verdict=verdict), {"why": arguments.why}
    )
    return _changed(context, id, f"Finding {id} is {event.links['state']}.")


def _changed(context: Context, id: str, text: str) -> Reply:
    with context.reading() as db:
        finding = findings.get(db, id)
        rivals = [r.id for r in findings.rivals(db, finding) if finding.state != "rejected"]
    if rivals:
        text += f" It conflicts with {', '.join(rivals)}, and cannot be promoted while it does."
    return Reply({"id": id, "state": finding.state, "conflicts": rivals}, text)


@verb("id", effect="writes", reach="more", group=FINDING_GROUP)
def finding_promote(call: Call, arguments: OneFinding) -> Reply:
    """Make an accepted finding a shared memory. It cites its evidence and its review."""
    context, id = Context(call, arguments), arguments.id
    written = context.write(lambda log: promote(context, log, id))
    data = {"id": id, "state": "promoted", "memory": written.id, "superseded": written.superseded}
    replaced = f" It supersedes {', '.join(written.superseded)}." if written.superseded else ""
    return Reply(data, f"Promoted finding {id} to the memory {written.id}.{replaced}")


@verb("id", effect="writes", reach="more", group=FINDING_GROUP)
def finding_rollback(call: Call, arguments: Judge) -> Reply:
    """Undo a promotion. The memory is retracted, and what it replaced holds again."""
    context, id = Context(call, arguments), arguments.id
    memory, restored = context.write(lambda log: roll_back(context, log, id, arguments.why))
    again = f" What it replaced holds again, as {', '.join(restored)}." if restored else ""
    with context.reading() as db:
        standing = ledger.standing(db, memory)
    if later := standing and standing.superseded_by:
        again += f" Its later version, {later}, is left as it is."
    data = {"id": id, "state": "rolled_back", "retracted": memory, "restored": restored}
    data |= {"later_version": later} if later else {}
    return Reply(data, f"Rolled back finding {id}, and retracted the memory {memory}.{again}")


def name_its_finding(call: Call, arguments: Arguments, reply: Reply) -> Reply:
    """Add to `show` the finding that a memory was promoted from, if that can be rolled back."""
    if isinstance(id := reply.data.get("meta", {}).get("finding"), str):
        with suppress(NotFound), call.project.journal.reading() as db:
            finding = findings.get(db, id)
            if finding.state == "promoted" and finding.memory == reply.data["id"]:
                return reply.plus({"promoted_from": id})
    return reply


class ListFindings(MissionArguments):
    state: State | None = Field(None, description="Such as pending, accepted or promoted")
    limit: int = Field(50, ge=1, le=10_000)


@verb(effect="reads", reach="more", group=FINDING_GROUP)
def finding_list(call: Call, arguments: ListFindings) -> Reply:
    """List findings, the latest first."""
    context = Context(call, arguments)
    every = [state for state in rules.FINDING_STEPS if state != "forgotten"]
    states: list[str] = [arguments.state] if arguments.state else every
    with context.reading() as db:
        found, total = findings.latest(db, states, arguments.limit), findings.count(db, states)
        conflicts = [[finding.id for finding in group] for group in findings.conflicts(db)]
    listed = [cards.judged_card(context, finding) for finding in found]
    lines = [cards.listing(listed, cards.finding_line, total, "such findings")]
    lines += [f"In conflict: {', '.join(ids)}" for ids in conflicts[: arguments.limit]]
    data = {"findings": listed, "conflicts": conflicts, "elided": total - len(listed)}
    return Reply(data, "\n".join(lines))
