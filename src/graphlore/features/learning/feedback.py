"""Feedback on memories: given with `feedback`, or implied by whether a task passed."""

from contextlib import suppress
from typing import Any

from pydantic import Field

from graphlore.errors import GraphloreError
from graphlore.features.learning import calibration, events, salience, tables
from graphlore.features.learning.events import Verdict
from graphlore.features.learning.marks import MemoryMarks
from graphlore.log.event import Json
from graphlore.recall import activity_search
from graphlore.recall.receipts import SHOWN
from graphlore.reply import Reply
from graphlore.runtime.call import Call
from graphlore.runtime.project import Project
from graphlore.runtime.verb import Arguments, verb
from graphlore.text.fence import to_json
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
    given = events.FeedbackGiven(part_of=id, verdict=verdict, **scored)
    event = project.write(lambda log: given.write(log, call.agent, arguments.why, call.provenance))
    now = _salience(MemoryMarks(project, [id], project.journal.present()), id)
    has_faded = project.settings.fade and now < salience.FLOOR
    faded = " For now it is left out of the brief and of hooks." if has_faded else ""
    data = {"id": id, "seq": event.seq, "salience": now}
    return Reply(data, f"Noted {id} as {verdict}; its salience is {now:.2f}.{faded}")


def credit_outcomes(call: Call, arguments: Any, reply: Reply, *, passed: bool) -> Reply:
    """When a task ends, adjust the salience of the top hits that its holder was shown."""
    if call.workspace.settings.task_outcomes:
        with suppress(GraphloreError, OSError):  # must not fail the end of the task
            _credit(call.project, arguments.lease, passed=passed)
    return reply


def _credit(project: Project, lease: str, passed: bool) -> None:
    if (claim := project.journal.event(lease)) is None:
        return
    shown = [
        id
        for receipt in activity_search.since(project, claim.at, claim.agent, SHOWN)
        if receipt.type == SHOWN and receipt.agent == claim.agent
        if activity_search.moment_of(receipt) >= claim.at.timestamp()
        if receipt.links.get("lease", lease) == lease and receipt.links["verb"] != "brief"
        for id in receipt.links["shown"][:_CREDITED_EACH]
    ]
    if memories := list(dict.fromkeys(shown))[:_MOST_CREDITED]:
        event = events.Credited(memories=memories, task=claim.links["task"], passed=passed)
        project.write(lambda log: event.append(log, claim.agent))


def show_salience(call: Call, arguments: Any, reply: Reply) -> Reply:
    """Add a memory's salience, feedback and marks to the reply of `show`."""
    if "cite" not in reply.data:
        return reply
    learned = _learned(call.project, reply.data["id"], reply.data["kind"])
    told = {name: value for name, value in learned.items() if (name, value) != ("salience", 1)}
    return reply.quoting(learned, to_json(told)) if told else reply.plus(learned)


def _learned(project: Project, id: str, kind: str) -> Json:
    marks = MemoryMarks(project, [id], project.journal.present())
    learned: Json = {"salience": _salience(marks, id)}
    if sizes := [mark.size for mark in marks.changes(id, ["feedback"])]:
        learned["feedback"] = {name: sizes.count(size) for name, size in salience.VERDICTS.items()}
    named = {
        "twin": tables.TWIN,
        "merged_into": tables.MERGED,
        "answered_by": tables.ANSWERED,
        "rests_on_withdrawn": tables.DOUBTFUL,
    }
    learned |= {name: mark.other for name, sort in named.items() for mark in marks.of(id, sort)}
    if kind == "procedure":
        learned["record"] = _record_of(project, marks, id)
    return learned


def _record_of(project: Project, marks: MemoryMarks, id: str) -> Json:
    """A procedure's successes and failures, from mined runs, task outcomes and feedback."""
    changes = marks.changes(id, ["feedback", "outcomes"])
    ends = [mark.size > 0 for mark in changes if mark.size != salience.VERDICTS["irrelevant"]]
    with project.journal.reading() as db:
        for finding in marks.of(id, tables.PROMOTED):
            runs = db.execute("SELECT passed FROM tries WHERE finding = ?", (finding.other,))
            ends += [bool(passed) for (passed,) in runs]
    return {"successes": ends.count(True), "failures": ends.count(False)}


def _salience(marks: MemoryMarks, id: str) -> float:
    return round(marks.saliences([id])[id], 3)
