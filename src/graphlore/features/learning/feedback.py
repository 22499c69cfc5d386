"""Verdicts on memories: given outright, or implied by how a task ended."""

from contextlib import suppress
from typing import Any, get_args

from pydantic import Field

from graphlore.errors import GraphloreError, InvalidInput
from graphlore.features.learning import calibration, events, receipts, salience, tables
from graphlore.features.learning.events import Verdict
from graphlore.features.learning.lessons import Lessons
from graphlore.index.journal import Writer
from graphlore.log.event import Event, Json
from graphlore.projection import decisions
from graphlore.projection.provenance import HERE, Provenance
from graphlore.remote.caller import Caller
from graphlore.reply import Reply
from graphlore.runtime.call import Call
from graphlore.runtime.project import Project
from graphlore.runtime.verb import Arguments, verb
from graphlore.text.fence import to_json
from graphlore.text.times.moments import stamp
from graphlore.util.validation import Name, Query

_CREDITED_EACH = 3  # the first hits of a reply; the rest were merely shown
_MOST_CREDITED = 50


class Feedback(Arguments):
    id: Name
    verdict: Verdict = Field(description="helpful, irrelevant or wrong")
    why: Query | None = None


@verb("id", effect="writes", reach="more", section="Write")
def feedback(call: Call, arguments: Feedback) -> Reply:
    """Say whether a memory helped. It gains or loses salience. If it is false, retract it."""
    project, id, verdict = call.project, arguments.id, arguments.verdict
    scored = calibration.prediction_for(project, call.agent, id)
    event = project.write(
        lambda log: record(log, call.agent, id, verdict, arguments.why, scored, call.provenance)
    )
    now = _salience(Lessons(project, [id], project.journal.present()), id)
    has_faded = project.settings.fade and now < salience.FLOOR
    faded = " For now it is left out of the brief and of hooks." if has_faded else ""
    data = {"id": id, "seq": event.seq, "salience": now}
    return Reply(data, f"Noted {id} as {verdict}; its salience is {now:.2f}.{faded}")


def record(
    log: Writer,
    agent: str,
    id: str,
    verdict: str,
    why: str | None = None,
    scored: Json | None = None,
    provenance: Provenance = HERE,
) -> Event:
    memory = decisions.existing(log.db, id, agent)
    links: Json = {"part_of": id, "verdict": verdict} | (scored or {})
    if memory.owner:
        links["private"] = True
    if provenance.at and provenance.at < log.next_time():
        links["recorded_at"] = stamp(provenance.at)
    return log.append(events.FEEDBACK, agent, links, {"why": why} if why else {}, id=provenance.id)


def merge(
    log: Writer, caller: Caller, type: str, links: Json, body: Json, provenance: Provenance
) -> None:
    id, verdict, why = links.get("part_of"), links.get("verdict"), body.get("why")
    if not (isinstance(id, str) and verdict in get_args(Verdict) and isinstance(why, str | None)):
        raise InvalidInput(f"{type}: its memory, verdict or reason is malformed")
    scored = None
    match links:
        case {"prediction": str(prediction), "per_mille": int(chance)} if 0 <= chance <= 1000:
            scored = {"prediction": prediction, "per_mille": chance}
    record(log, caller.agent, id, str(verdict), why, scored, provenance)


def credit_outcomes(call: Call, arguments: Any, reply: Reply, *, passed: bool) -> Reply:
    """A task's end reflects a little on what its holder was shown first meanwhile."""
    if call.workspace.settings.task_outcomes:
        with suppress(GraphloreError, OSError):  # the task has ended all the same
            _credit(call.project, arguments.lease, passed=passed)
    return reply


def _credit(project: Project, lease: str, passed: bool) -> None:
    if (claim := project.journal.event(lease)) is None:
        return
    shown = [
        id
        for receipt in receipts.since(project, claim.at, claim.agent, events.SHOWN)
        if receipt.type == events.SHOWN and receipt.agent == claim.agent
        if receipts.moment_of(receipt) >= claim.at.timestamp()
        if receipt.links.get("lease", lease) == lease and receipt.links["verb"] != "brief"
        for id in receipt.links["shown"][:_CREDITED_EACH]
    ]
    if memories := list(dict.fromkeys(shown))[:_MOST_CREDITED]:
        links = {"memories": memories, "task": claim.links["task"], "passed": passed}
        project.write(lambda log: log.append(events.CREDITED, claim.agent, links, {}))


def show_salience(call: Call, arguments: Any, reply: Reply) -> Reply:
    """Let `show` tell what was learned of a memory."""
    if "cite" not in reply.data:
        return reply
    learned = _learned(call.project, reply.data["id"], reply.data["kind"])
    told = {name: value for name, value in learned.items() if (name, value) != ("salience", 1)}
    return reply.quoting(learned, to_json(told)) if told else reply.plus(learned)


def _learned(project: Project, id: str, kind: str) -> Json:
    lessons = Lessons(project, [id], project.journal.present())
    learned: Json = {"salience": _salience(lessons, id)}
    if sizes := [mark.size for mark in lessons.changes(id, ["feedback"])]:
        learned["feedback"] = {name: sizes.count(size) for name, size in salience.VERDICTS.items()}
    named = {
        "twin": tables.TWIN,
        "merged_into": tables.MERGED,
        "answered_by": tables.ANSWERED,
        "rests_on_withdrawn": tables.DOUBTFUL,
    }
    learned |= {name: mark.other for name, sort in named.items() for mark in lessons.of(id, sort)}
    if kind == "procedure":
        learned["record"] = _record_of(project, lessons, id)
    return learned


def _record_of(project: Project, lessons: Lessons, id: str) -> Json:
    """From the runs that `consolidate` saw, the tasks that it was shown for, and feedback."""
    changes = lessons.changes(id, ["feedback", "outcomes"])
    ends = [mark.size > 0 for mark in changes if mark.size != salience.VERDICTS["irrelevant"]]
    with project.journal.reading() as db:
        for finding in lessons.of(id, tables.PROMOTED):
            runs = db.execute("SELECT passed FROM tries WHERE finding = ?", (finding.other,))
            ends += [bool(passed) for (passed,) in runs]
    return {"successes": ends.count(True), "failures": ends.count(False)}


def _salience(lessons: Lessons, id: str) -> float:
    return round(lessons.saliences([id])[id], 3)
