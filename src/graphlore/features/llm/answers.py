"""Logs a model's answer: its proposals, and the fact that it has examined the subject."""

from pydantic import Field

from graphlore.errors import InvalidInput
from graphlore.features.learning.proposals import Proposal, is_usable, propose
from graphlore.features.llm.events import Examined
from graphlore.features.llm.origin import WRITTEN_BY
from graphlore.features.llm.subjects import Claim, Subject
from graphlore.features.llm.tables import is_examined
from graphlore.index import ledger
from graphlore.index.journal import Writer
from graphlore.index.memory import Memory
from graphlore.log.event import Json
from graphlore.reply import Reply
from graphlore.runtime.call import Call
from graphlore.runtime.project import Project
from graphlore.runtime.verb import Arguments, verb
from graphlore.util.validation import Name

_MOST_SUMMARIES = 10_000


class Answered(Arguments):
    model: Name
    subject: Subject
    claims: list[Claim] = Field(max_length=100)


@verb(effect="writes", reach="service")
def llm_keep(call: Call, arguments: Answered) -> Reply:
    """All of one answer, or none of it. A source may have been withdrawn while the model ran."""
    project, subject = call.project, arguments.subject
    if subject.task == "verdict" and len(subject.sources) != 2:
        raise InvalidInput("subject: a verdict is on two memories")

    def write(log: Writer) -> list[Json]:
        digest = subject.digest(log.keys, arguments.model)
        if is_examined(log.db, digest) or not all(is_usable(log.db, id) for id in subject.sources):
            return []
        proposals = [_proposal(project, log, arguments, claim) for claim in arguments.claims]
        cards: list[Json] = [
            {"id": id, "sort": each.sort, "text": each.text, "sources": list(subject.sources)}
            for each in filter(None, proposals)
            if (id := propose(log, each))
        ]
        ids = [card["id"] for card in cards]
        event = Examined(task=subject.task, subject=digest, sources=subject.sources, findings=ids)
        event.append(log, call.agent, {"model": arguments.model})
        return cards

    return Reply({"proposals": project.write(write)}, "")


def _proposal(project: Project, log: Writer, answered: Answered, claim: Claim) -> Proposal | None:
    """The proposal for a claim. We set its kind, so a model cannot write a decision or a rule."""
    subject, evidence = answered.subject, [f"{WRITTEN_BY}{answered.model}"]
    if subject.task == "verdict":
        earlier, id = subject.sources
        later = Memory.of(project.journal.event(id, log.db))
        if later is None or later.is_by_a_model or later.is_foreign:
            return None
        about, judge = later.body.get("about", ()), [f"judged by:{answered.model}"]
        return Proposal(
            "contradiction", later.text, [id], later.kind, [earlier], about, later.at, judge
        )
    if subject.task == "facts":
        return Proposal(
            "fact", claim.text, subject.sources, "fact", (), claim.about, claim.at, evidence
        )
    replaced = []
    if subject.path:
        evidence.append(f"source:{subject.path} at digest {subject.content}")
        replaced = _summaries_of(project, log, subject.path)
    return Proposal(
        "summary", claim.text, subject.sources, "summary", replaced, claim.about, claim.at, evidence
    )


def _summaries_of(project: Project, log: Writer, path: str) -> list[str]:
    ids = ledger.current(log.db, log.next_time(), "summary", False, _MOST_SUMMARIES)
    summaries = filter(None, (Memory.of(project.journal.event(id, log.db)) for id in ids))
    return [
        each.id for each in summaries if each.is_by_a_model and each.body.get("about") == [path]
    ]
