"""Chooses the subjects that a model has yet to examine. Private and foreign memories are left
out."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import timedelta
from itertools import islice

from pydantic import Field

from graphlore.errors import NotFound, StoreUnavailable
from graphlore.features.learning import sources
from graphlore.features.llm.subjects import Excerpt, Subject, Task
from graphlore.features.llm.tables import is_examined
from graphlore.features.privacy.masking import redact_name
from graphlore.index.memory import Memory, is_turn
from graphlore.log.event import Json
from graphlore.projection import decisions
from graphlore.recall.similar import similar_memories
from graphlore.reply import Reply
from graphlore.runtime.call import Call
from graphlore.runtime.project import Project
from graphlore.runtime.verb import Arguments, verb
from graphlore.text.sentences import sentences
from graphlore.util.validation import MAX_LIST_ENTRIES, Name

MOST_SUBJECTS = 200

_MOST_COMPARED = 500
_TURN_CHARS, _NOTE_CHARS = 20_000, 1500
_LEAST_WORDS, _LEAST_IN_SESSION = 4, 4
_FINISHED_AFTER = timedelta(hours=2)
_MOST_SOURCES = MAX_LIST_ENTRIES - 2  # a proposal's evidence also names the model


class Wanted(Arguments):
    task: Task
    model: Name
    session: Name | None = None
    files: list[Subject] = Field([], max_length=MOST_SUBJECTS)
    limit: int = Field(ge=1, le=MOST_SUBJECTS)


@verb(effect="reads", reach="service")
def llm_material(call: Call, arguments: Wanted) -> Reply:
    """The latest subjects that this model has not examined, with their words."""
    project = call.project
    project.journal.refresh()

    def is_new(subject: Subject) -> bool:
        with project.journal.reading() as db:
            return not is_examined(db, subject.digest(project.journal.chain.keys, arguments.model))

    memories = _memories(project, arguments.session)
    subjects = {
        "facts": _turns(memories),
        "verdict": _pairs(call, memories),
        "session": _sessions(project, memories, is_named=bool(arguments.session)),
        "file": iter(arguments.files),
    }[arguments.task]
    found = list(islice(filter(is_new, subjects), arguments.limit + 1))
    listed = list(map(_with_excerpts, found[: arguments.limit]))
    return Reply({"subjects": listed, "more": len(found) > arguments.limit}, "")


def _with_excerpts(subject: Subject) -> Json:
    said = [each.model_dump(mode="json") for each in subject.said]
    return subject.model_dump(mode="json") | {"said": said}


def _memories(project: Project, session: str | None) -> Iterator[Memory]:
    name = redact_name(session) if session and project.settings.redact else session
    digest = name and decisions.digest(project.journal.chain.keys, None, "session", name)
    if not (ids := sources.latest(project, digest)) and session:
        raise NotFound(f"session: {session!r} has no shared memories; `kept --json` names sessions")
    return sources.read(project, ids)


def _turns(memories: Iterator[Memory]) -> Iterator[Subject]:
    for memory in memories:
        if is_turn(memory.kind, memory.body.get("session"), memory.body.get("speaker")):
            stated = [s for s in sentences(memory.text[:_TURN_CHARS]) if not s.endswith("?")]
            if len(" ".join(stated).split()) >= _LEAST_WORDS:
                yield _subject("facts", [memory], _TURN_CHARS)


def _pairs(call: Call, memories: Iterator[Memory]) -> Iterator[Subject]:
    """Pairs of notes that are alike in words or in meaning."""
    if not (ready := call.project.prepare_read(call.progress)).store:
        raise StoreUnavailable(f"similar notes were {ready.lacks[-1]}")
    seen, usable = set(), set(sources.latest(call.project))
    for note in islice(filter(_is_a_claim, memories), _MOST_COMPARED):
        for hit in similar_memories(call.project, note.text, [note.id], call.agent):
            earlier, later = sorted((note, hit.memory), key=lambda m: (m.at, m.event.seq))
            are_apart = "key" in earlier.body and "key" in later.body  # their writers said so
            is_fit = hit.memory.id in usable and _is_a_claim(hit.memory)
            is_fit = is_fit and not (are_apart or later.is_by_a_model)
            if is_fit and earlier.text != later.text and (earlier.id, later.id) not in seen:
                seen.add((earlier.id, later.id))
                yield _subject("verdict", [earlier, later], _NOTE_CHARS)


def _is_a_claim(memory: Memory) -> bool:
    is_lasting = sources.is_a_statement(memory) and not memory.expires_at
    return is_lasting and len(memory.text) <= _NOTE_CHARS


def _sessions(project: Project, memories: Iterator[Memory], is_named: bool) -> Iterator[Subject]:
    sessions: defaultdict[str, list[Memory]] = defaultdict(list)
    for memory in memories:
        if "session" in memory.body:
            sessions[memory.body["session"]].append(memory)
    quiet_since = project.journal.present() - _FINISHED_AFTER
    for said in (each[::-1] for each in sessions.values()):
        is_finished = max(memory.at for memory in said) <= quiet_since
        if is_named or (is_finished and len(said) >= _LEAST_IN_SESSION):
            if len(said) > _MOST_SOURCES:  # how it began, and how it ended
                said = said[: _MOST_SOURCES // 2] + said[-_MOST_SOURCES // 2 :]
            yield _subject("session", said, _NOTE_CHARS)


def _subject(task: Task, memories: Sequence[Memory], most_chars: int) -> Subject:
    said = [
        Excerpt(text=m.text[:most_chars], speaker=m.body.get("speaker", m.kind), at=m.at)
        for m in memories
    ]
    return Subject(task=task, sources=tuple(memory.id for memory in memories), said=said)
