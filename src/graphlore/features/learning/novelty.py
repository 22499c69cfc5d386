"""The novelty check of `remember`: is a new memory novel, a rewording, or a repeat?"""

from contextlib import suppress
from functools import partial

from graphlore.errors import GraphloreError
from graphlore.features.learning import events, fingerprints, questions
from graphlore.features.learning.cues import cues_of_call
from graphlore.features.memory.remember import Remember
from graphlore.index import ledger
from graphlore.index.journal import Writer
from graphlore.index.memory import Memory, is_turn, owner_of
from graphlore.log.event import Json
from graphlore.reply import Reply
from graphlore.runtime.call import Call
from graphlore.runtime.extension import Proceed
from graphlore.runtime.project import Project
from graphlore.text.statements import duplicates
from graphlore.text.times.moments import stamp

_LEAST_TURN_WORDS = 6  # what "yes, do that" means depends on the turn before it
_MOST_COMPARED = 20  # a key that is renewed every minute has thousands of versions


def _decided(call: Call) -> list[Json]:
    """The links that `annotate` added in this call. A retried write has none."""
    return []


def annotate(call: Call, log: Writer, agent: str, links: Json, body: Json) -> Json:
    """Link a new memory to the one that it repeats, and to the questions that it answers."""
    project = call.project
    added = twin_link(project, log, agent, links, body) if project.settings.novelty else {}
    added |= questions.answered_by(project, log, agent, links, body)
    call.state(_decided).append(added)
    return added


def report_novelty(call: Call, proceed: Proceed, arguments: Remember) -> Reply:
    """Add the cues to a new memory, and say whether it is novel."""
    if not call.has_log:
        reply = proceed(arguments)
        return reply.plus({"novelty": reply.data.get("novelty")})  # None while it is spooled
    if cues := cues_of_call(call, arguments.cues):
        arguments = arguments.model_copy(update={"cues": cues})
    reply = proceed(arguments)
    project, decided, id = call.project, call.state(_decided), reply.data["id"]
    logged = decided[-1] if decided else _as_logged(project, id)  # a retry gets the first reply
    verdict = {"novelty": "novel" if project.settings.novelty else None} | logged
    if "twin" in logged:
        verdict = {"novelty": "redundant"} | logged
    elif decided and project.settings.novelty:
        verdict |= _reinforce(call, id, arguments, reply.data["similar"])
    return _with_verdict(reply, verdict)


def _as_logged(project: Project, id: str) -> Json:
    event = project.journal.event(id)
    links = {} if event is None else event.links
    with project.journal.reading() as db:
        query = "SELECT memory FROM marks WHERE other = ? AND sort = 'repeats'"
        twin = db.execute(query, (id,)).fetchone()
    if twin and "twin" not in links:
        return links | {"novelty": "reinforcing", "twin": twin[0]}
    return links


def twin_link(project: Project, log: Writer, agent: str, links: Json, body: Json) -> Json:
    """The link to the earlier memory that this one repeats, if any. It reads only the index."""
    is_talk = is_turn(body["kind"], body.get("session"), body.get("speaker"))
    if "expires_at" in links or "valid_to" in links:
        return {}
    if is_talk and len(body["text"].split(maxsplit=_LEAST_TURN_WORDS)) < _LEAST_TURN_WORDS:
        return {}
    replaced = links.get("supersedes", [])
    gist = fingerprints.of_claim(agent if links.get("private") else None, links, body)
    for id in _lasting_with_gist(log, gist):
        is_all_it_does = not replaced or id in replaced
        twin = Memory.of(project.journal.event(id, log.db)) if is_all_it_does else None
        if twin and duplicates.repeats(body["text"], twin.text):
            return {"twin": id}
    return {}


def _lasting_with_gist(log: Writer, gist: int) -> list[str]:
    """The memories with this fingerprint that hold and have no end, latest first."""
    query = "SELECT seq FROM authors WHERE gist = ? ORDER BY seq DESC LIMIT ?"
    if not (seqs := [seq for (seq,) in log.db.execute(query, (gist, _MOST_COMPARED))]):
        return []
    now = stamp(log.next_time())
    return [
        memory.id
        for memory in sorted(ledger.standings_at(log.db, seqs), key=lambda memory: -memory.seq)
        if memory.valid_from <= now
        if not (memory.valid_to or memory.expires_at or memory.retraction or memory.tombstone)
    ]


def _reinforce(call: Call, id: str, arguments: Remember, similar: list[Json]) -> Json:
    """Record that the memory rewords a similar one. A failure does not fail the write."""
    project, owner = call.project, call.agent if arguments.private else None
    # The reply has a short memory's whole text, which spares reading it from the log again.
    likely = (
        s for s in similar if s["text"][-1:] == "…" or duplicates.agrees(arguments.text, s["text"])
    )
    for twin in filter(None, (project.memory(each["id"]) for each in likely)):
        is_a_peer = owner_of(twin.event) == owner and twin.kind != "question"
        if is_a_peer and duplicates.agrees(arguments.text, twin.text) and call.selected([twin.id]):
            event = events.Reinforced(memory=id, twin=twin.id)
            with suppress(GraphloreError):
                project.write(partial(event.write, agent=call.agent))
                return {"novelty": "reinforcing", "twin": twin.id}
    return {}


def _with_verdict(reply: Reply, verdict: Json) -> Reply:
    data, lines = {"novelty": verdict.get("novelty")}, []
    if twin := verdict.get("twin"):
        data["twin"] = twin
        lines.append(f"It {'repeats' if data['novelty'] == 'redundant' else 'reinforces'} {twin}.")
    if answered := verdict.get("answers"):
        data["answers"] = answered
        lines.append(f"It answers the open question {', '.join(answered)}.")
    return reply.plus(data, *lines)
