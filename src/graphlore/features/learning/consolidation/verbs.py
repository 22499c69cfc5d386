"""`consolidate`: propose summaries, merges, contradictions and procedures for review."""

from collections.abc import Iterator
from datetime import timedelta
from itertools import islice
from sqlite3 import Connection
from typing import Annotated, Literal, get_args

from pydantic import AfterValidator, Field

from graphlore.features.learning import events, sources
from graphlore.features.learning.consolidation.procedures import Procedure, procedures
from graphlore.features.learning.consolidation.similar_notes import contradictions, merges
from graphlore.features.learning.consolidation.summaries import summaries
from graphlore.features.learning.proposals import Proposal, earlier_finding, propose
from graphlore.features.missions.queries import findings
from graphlore.index.journal import Writer
from graphlore.log.activity import TOOL_CALLED
from graphlore.log.event import Json
from graphlore.recall import activity_search
from graphlore.reply import Reply
from graphlore.runtime.call import Call
from graphlore.runtime.verb import Arguments, verb
from graphlore.text.fence import as_data, fenced
from graphlore.text.tokens import clip
from graphlore.util.validation import Duration, Names

Mined = Literal["contradiction", "merge", "procedure", "summary"]

_LINE_TOKENS = 60


def _known_sorts(sorts: tuple[str, ...]) -> tuple[str, ...]:
    if not set(sorts) <= set(get_args(Mined)):
        raise ValueError(f"takes any of {', '.join(get_args(Mined))}")
    return sorts


class Consolidate(Arguments):
    only: Annotated[Names, AfterValidator(_known_sorts)] = Field(
        (), description="contradiction, merge, procedure or summary"
    )
    idle: Duration = Field(timedelta(hours=2), description="After which a session is finished")
    limit: int = Field(20, ge=1, le=10_000, description="The most new proposals")


@verb(effect="writes", reach="more", section="Write")
def consolidate(call: Call, arguments: Consolidate) -> Reply:
    """Propose summaries, merges, contradictions to settle and procedures. Each is a finding, which
    nobody recalls until finding_review accepts and promotes it."""
    project, sorts = call.project, arguments.only or get_args(Mined)
    project.journal.refresh()
    mined = list(_procedures(call)) if "procedure" in sorts else []
    ids = sources.latest(project) if set(sorts) - {"procedure"} else []
    memories = list(sources.read(project, reversed(ids)))
    notes = list(filter(sources.is_a_statement, memories))
    makers = {
        "contradiction": contradictions(notes),
        "merge": merges(notes),
        "procedure": (procedure.proposal() for procedure in mined),
        "summary": summaries(memories, project.journal.present() - arguments.idle),
    }
    with project.journal.reading() as db:
        found = [p for sort in dict.fromkeys(sorts) for p in makers[sort] if _is_news(db, p)]

    def write(log: Writer) -> list[Json]:
        made = ((propose(log, each) or earlier_finding(log.db, each), each) for each in found)
        cards = list(islice((_card(id, proposal) for id, proposal in made if id), arguments.limit))
        if listed := [card["id"] for card in cards if card["sort"] == "contradiction"]:
            events.ProposalsListed(findings=listed).append(log, events.PROPOSER)
        for procedure in mined:
            _record_runs(log, procedure)
        return cards

    cards = project.write(write) if found or mined else []
    elided = max(0, len(found) - arguments.limit)
    return Reply({"proposals": cards, "elided": elided}, _text(cards, elided))


def _is_news(db: Connection, proposal: Proposal) -> bool:
    """Whether it is new, or a contradiction that went to the inbox by itself and still waits."""
    if (id := earlier_finding(db, proposal)) is None:
        return True
    is_listed = db.execute("SELECT 1 FROM listed_proposals WHERE finding = ?", (id,)).fetchone()
    is_waiting = findings.get(db, id).state == "pending"
    return proposal.sort == "contradiction" and is_waiting and not is_listed


def _procedures(call: Call) -> Iterator[Procedure]:
    """Mine the recorded commands. On a team server, only the caller's own are visible."""
    calls = islice(activity_search.naming(call.project, TOOL_CALLED), events.MOST_TOOL_CALLS)
    own = [
        each
        for each in calls
        if each.type == TOOL_CALLED and (call.is_beside_the_agent or each.agent == call.agent)
    ]
    return procedures(reversed(own))


def _record_runs(log: Writer, procedure: Procedure) -> None:
    if finding := earlier_finding(log.db, procedure.proposal()):
        rows = log.db.execute("SELECT run FROM tries WHERE finding = ?", (finding,))
        known = {run for (run,) in rows}
        if new := [run for run in procedure.runs if run.id not in known]:
            passed, failed = ([r.id for r in new if r.passed is end] for end in (True, False))
            event = events.ProcedureTried(finding=finding, passed=passed, failed=failed)
            event.append(log, events.PROPOSER)


def _card(id: str, proposal: Proposal) -> Json:
    named = {"sources": list(proposal.sources), "supersedes": list(proposal.replaces)}
    return {"id": id, "sort": proposal.sort, "text": proposal.text} | named


def _line(card: Json) -> str:
    tags = f"{card['id']} {card['sort']}"
    if card["supersedes"]:
        tags += f", would supersede {', '.join(card['supersedes'])}"
    elif card["sort"] == "merge":
        tags += f" of {', '.join(card['sources'])}"
    return as_data(f"[{tags}] {clip(card['text'], _LINE_TOKENS)}")


def _text(cards: list[Json], elided: int) -> str:
    if not cards:
        return "There is nothing new to propose."
    more = f" Run this again for {elided} more." if elided else ""
    advice = f"Proposed {len(cards)}; finding_review shows and answers them.{more}"
    return f"{fenced(list(map(_line, cards)))}\n{advice}"
