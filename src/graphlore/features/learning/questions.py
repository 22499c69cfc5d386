"""Open questions: memories of the kind `question`, until another memory answers them."""

import re
from datetime import datetime
from itertools import islice
from sqlite3 import Connection
from weakref import WeakKeyDictionary

from pydantic import Field

from graphlore.features.learning import tables
from graphlore.index import ledger
from graphlore.index.journal import Writer
from graphlore.index.memory import Memory, is_turn
from graphlore.log.event import Json
from graphlore.recall.budget import clipped
from graphlore.recall.hits import read_hit
from graphlore.recall.lines import hit_line
from graphlore.reply import Reply
from graphlore.runtime.call import Call
from graphlore.runtime.project import Project
from graphlore.runtime.verb import Arguments, verb
from graphlore.text.fence import fenced
from graphlore.text.sentences import sentences
from graphlore.text.terms import STOP_TERMS, terms
from graphlore.text.times.moments import stamp

_MOST_WATCHED, _MOST_LOOKED_AT = 50, 200  # open questions, and all
_MOST_CHARS = 2000
_LINE_TOKENS = 80
_NEVER_ANSWERS = ("question", "commit", "summary", "item")
_LEAST_TERMS, _LEAST_SHARE = 2, 0.75
_ASKING_TERMS = STOP_TERMS | set(terms("long many much often use need should"))
_UNSURE = re.compile(
    r"(?i)\?|\b(?:unknown|unclear|unsure|undecided|tbd|todo|maybe|perhaps|wonder\w*|whether"
    r"|investigat\w+|find out|look(?:ing)? into|ask(?:ed|ing)?|no idea|nobody knows"
    r"|(?:not|n't) (?:yet )?(?:know|known|sure|clear|decided))\b"
)
_WHY = re.compile(r"(?i)\s*why\b")
_REASON = re.compile(r"(?i)\b(?:because|since|due to|caused|cause|so that|reason|owing to)\b")
_NOT_POLAR = re.compile(r"(?i)\b(?:wh(?:at|ich|o|en|ere|y)|how)\b")

# The terms of each open question by its id, so that a write need not read them all from the log.
_watched: WeakKeyDictionary[Project, dict[str, set[str]]] = WeakKeyDictionary()


def answer_by_finding(call: Call, log: Writer, agent: str, links: Json, body: Json) -> Json:
    """Link a promoted finding to the questions that it answers, as `remember` does."""
    return answered_by(call.project, log, agent, links, body)


def answered_by(project: Project, log: Writer, agent: str, links: Json, body: Json) -> Json:
    """The links that close the questions which a new memory answers."""
    is_talk = is_turn(body["kind"], body.get("session"), body.get("speaker"))
    if not project.settings.close_questions or is_talk or body["kind"] in _NEVER_ANSWERS:
        return {}
    owner, text = agent if links.get("private") else None, body["text"][:_MOST_CHARS]
    ids = _open(log.db, log.next_time(), owner, _MOST_WATCHED, owner is None, _MOST_LOOKED_AT)
    if not ids:
        return {}

    def question(id: str) -> str:
        asked = Memory.of(project.journal.event(id, log.db))
        return asked.text[:_MOST_CHARS] if asked else ""

    known, said = _watched.get(project, {}), set(terms(text))
    wanted = {id: known[id] if id in known else _wanted(question(id)) for id in ids}
    _watched[project] = wanted
    closed = [id for id in ids if _covers(said, wanted[id]) and answers(text, question(id))]
    return {"answers": closed} if closed else {}


def answers(text: str, question: str) -> bool:
    """Whether the text has most of the question's words, adds to them, and does not hedge."""
    wanted = _wanted(question)
    stated = " ".join(part for part in sentences(text) if not part.rstrip().endswith("?"))
    if _UNSURE.search(stated) or (_WHY.match(question) and not _REASON.search(stated)):
        return False
    said = set(terms(stated)) - STOP_TERMS
    return _covers(said, wanted) and bool(said - wanted or not _NOT_POLAR.search(question))


def _wanted(question: str) -> set[str]:
    return set(terms(question)) - _ASKING_TERMS


def _covers(said: set[str], wanted: set[str]) -> bool:
    return len(wanted) >= _LEAST_TERMS and len(wanted & said) >= _LEAST_SHARE * len(wanted)


def _open(
    db: Connection, now: datetime, owner: str | None, limit: int, shared: bool, among: int = -1
) -> list[str]:
    """The owner's open questions, and the shared ones if `shared`, from the latest `among`."""
    current = ledger.current_among_latest(db, "question", stamp(now), among)
    ids = (each.id for each in current if (each.owner == owner if each.owner else shared))
    return list(islice(tables.unmarked(db, ids, tables.ANSWERED, tables.TWIN), limit))


class Questions(Arguments):
    limit: int = Field(50, ge=1, le=1000)


@verb(effect="reads", reach="more", section="Read")
def questions(call: Call, arguments: Questions) -> Reply:
    """List the open questions. Record one with remember, kind=question."""
    project = call.project
    project.journal.refresh()
    now = project.journal.present()
    with project.journal.reading() as db:
        ids = _open(db, now, call.agent, arguments.limit, shared=True)
    hits = [hit for id in ids if (hit := read_hit(project, id, now))]
    lines = [hit_line(clipped(hit, _LINE_TOKENS)) for hit in hits]
    data = {"questions": [hit.as_json() for hit in hits]}
    return Reply(data, fenced(lines) if lines else "No question is open.")
