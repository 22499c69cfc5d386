"""The services that write episodes. They run where the log is, for hooks and for `import` alike."""

from collections.abc import Mapping, Sequence
from datetime import UTC, datetime, timedelta
from functools import partial
from typing import NamedTuple

from pydantic import Field

from graphlore.features.memory.remember import Remember
from graphlore.features.privacy.arguments import SelfMasked, masked
from graphlore.features.sessions.episodes.card import episode_of
from graphlore.features.sessions.episodes.sources import (
    Session,
    as_turn,
    client_of,
    episode_ref,
    imported_commits,
    recorded_steps,
)
from graphlore.features.sessions.episodes.steps import Step
from graphlore.features.sessions.episodes.tasks import NARRATION_CHARS, Task, tasks_of
from graphlore.hooks.mailbox import digest
from graphlore.index import ledger
from graphlore.index.journal import Writer
from graphlore.index.memory import Memory, owner_of
from graphlore.projection import decisions
from graphlore.projection.provenance import Provenance
from graphlore.reply import Reply
from graphlore.runtime.call import Call
from graphlore.runtime.verb import Arguments, parse, verb
from graphlore.util.validation import Moment, Name

_MAY_GO_ON = timedelta(days=1)
_SAME_CLOCK = timedelta(minutes=1)
_COMPARED = ("text", "about", "evidence")


class _Source(NamedTuple):
    is_whole: bool  # a transcript, and not what hooks have recorded of the latest task
    has_steps: bool


class Write(Arguments):
    session: Name


class Import(SelfMasked):  # steps are masked as they are read, and an episode as it is written
    session: Name
    steps: list[Step]
    sent: dict[Name, Moment] = Field({})  # when the transcript has each prompt, by its digest


class CatchUp(Arguments):
    after: int = Field(0, ge=0, lt=2**53)  # sessions with no turn after this event are left out
    limit: int = Field(ge=1, le=1000)
    latest: bool = False  # take the latest sessions, and not the earliest


@verb(effect="writes", reach="service")
def write_episodes(call: Call, arguments: Write) -> Reply:
    """Bring one session's episodes up to date, from the tool calls that hooks recorded."""
    return Reply({"written": _update(call, [arguments.session], None, {})}, "")


@verb(effect="writes", reach="service", is_slow=True)
def import_episodes(call: Call, arguments: Import) -> Reply:
    """Write one session's episodes from the tool calls of its transcript."""
    given = {arguments.session: arguments.steps}
    return Reply({"written": _update(call, [arguments.session], given, arguments.sent)}, "")


@verb(effect="writes", reach="service")
def catch_up_episodes(call: Call, arguments: CatchUp) -> Reply:
    """Write the episodes of sessions that were killed, or that an earlier release recorded."""
    journal = call.project.journal
    journal.refresh()
    with journal.reading() as db:
        ids = ledger.last_turns(db, arguments.after, call.agent, arguments.limit, arguments.latest)
    lasts = list(filter(None, map(call.project.memory, ids)))
    coding = [turn for turn in lasts if client_of(turn)]
    written = _update(call, list(dict.fromkeys(turn.body["session"] for turn in coding)))
    # A session that has not answered yet may still work, and be killed without another turn.
    recently = datetime.now(UTC) - _MAY_GO_ON
    busy = [turn.event.seq - 1 for turn in coding if as_turn(turn).is_prompt and turn.at > recently]
    reached = max((turn.event.seq for turn in lasts), default=arguments.after)
    return Reply({"written": written, "next": min([*busy, reached])}, "")


def _update(
    call: Call,
    names: Sequence[str],
    given: Mapping[str, list[Step]] | None = None,
    sent: Mapping[str, datetime] | None = None,
) -> int:
    """A transcript is read whole. Otherwise only a session's latest task can have changed."""
    project, said = call.project, {}
    if not project.settings.episodes:
        return 0
    project.journal.refresh()
    with project.journal.reading() as db:
        for name in names:
            session = Session(project, db, call.agent, name)
            starts = [span.start for span in session.spans if given is None]
            turns = session.turns(since=max(starts, default=None))
            if own := [t for t in turns if call.is_beside_the_agent or t.event.agent == call.agent]:
                said[name] = own
    if not said:
        return 0
    steps = given or recorded_steps(call, said, min(turns[0].at for turns in said.values()))
    written = 0
    for name, turns in said.items():
        timed = [(turn, _by_the_transcript(turn, sent or {})) for turn in turns]
        tasks = tasks_of((as_turn(turn)._replace(at=at) for turn, at in timed), steps.get(name, ()))
        if episodes := [each for task in tasks if (each := _episode(call, task, timed))]:
            source = _Source(is_whole=given is not None, has_steps=bool(steps.get(name)))
            written += project.write(partial(_record, call, name, episodes, source))
    return written


def _by_the_transcript(turn: Memory, sent: Mapping[str, datetime]) -> datetime:
    """If the hook's clock and the transcript's disagree, a prompt would be parted from its work."""
    is_captured = "captured" in turn.body.get("meta", {})
    at = sent.get(digest([turn.text]), turn.at) if sent and is_captured else turn.at
    return at if abs(at - turn.at) > _SAME_CLOCK else turn.at


def _episode(call: Call, task: Task, turns: list[tuple[Memory, datetime]]) -> Remember | None:
    if (fields := episode_of(task)) is None:
        return None
    own = [turn for turn, at in turns if task.start <= at <= task.end]
    meta = fields["meta"]
    if client := own[0].body.get("meta", {}).get("captured"):
        meta["captured"] = client
    # An earlier release imported narration as ordinary turns, so the ranking must be told of them.
    remarks = (
        remark for each in task.exchanges for remark in each.remarks if remark != each.answer
    )
    if narration := [r.id for r in remarks if r.is_searchable and len(r.text) < NARRATION_CHARS]:
        meta["narration"] = narration[:2000]
    if commit_ids := imported_commits(call, meta.get("commits", ()), task.end):
        meta["commit_ids"] = commit_ids
    fields |= {
        "session": own[0].body["session"],
        "ref": episode_ref(meta["turns"][0]),
        "private": any(owner_of(turn.event) for turn in own),  # it quotes them
    }
    episode = parse(Remember, fields)
    return masked(episode) if call.workspace.settings.redact else episode


def _record(call: Call, name: str, episodes: list[Remember], source: _Source, log: Writer) -> int:
    """Each replaces the episodes that overlap it in time, unless one of those was withdrawn."""
    session, written = Session(call.project, log.db, call.agent, name), 0
    erased = {memory.id for memory in session.memories if memory.tombstone}
    for episode in episodes:
        assert episode.meta and episode.at
        start, end = datetime.fromisoformat(episode.meta["started"]), episode.at
        overlapping = [span for span in session.spans if span.start <= end and start <= span.end]
        if any(span.is_withdrawn for span in overlapping) or erased & {*episode.meta["turns"]}:
            continue
        current = [span for span in overlapping if span.is_current]
        if not source.is_whole and any(s.end >= end or not source.has_steps for s in current):
            continue  # it knows no more than they do
        earlier = (Memory.of(call.project.journal.event(s.episode.id, log.db)) for s in current)
        if any(memory and _says_the_same(memory, episode) for memory in earlier):
            continue
        replaces = Provenance(replaces=tuple(span.episode.id for span in current))
        draft = episode.draft(None if "captured" in episode.meta else 0)  # else it is imported
        written += decisions.record(log, call.agent, draft, replaces).is_new
    return written


def _says_the_same(memory: Memory, episode: Remember) -> bool:
    body = episode.draft().body
    return all(list(memory.body.get(name, ())) == list(body.get(name, ())) for name in _COMPARED)
