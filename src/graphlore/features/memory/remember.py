"""`remember`: record a memory, and list similar ones."""

from concurrent.futures import wait
from contextlib import suppress
from typing import Annotated

from pydantic import Field
from pydantic.json_schema import SkipJsonSchema

from graphlore.errors import GraphloreError
from graphlore.projection import decisions
from graphlore.projection.decisions import Draft, Written
from graphlore.recall.budget import clipped
from graphlore.recall.hits import Hit, iso
from graphlore.recall.lines import hit_line
from graphlore.recall.similar import similar_memories, start_embedding
from graphlore.remote.client import Spooling
from graphlore.reply import Reply
from graphlore.runtime.call import Call
from graphlore.runtime.schema import UNLISTED
from graphlore.runtime.verb import Arguments, verb
from graphlore.text.fence import fenced
from graphlore.util.threads import in_background
from graphlore.util.validation import (
    Cues,
    Duration,
    EntityName,
    EntityNames,
    Facts,
    Kind,
    Meta,
    Moment,
    Name,
    Names,
    Tags,
    Text,
)

_SIMILAR_SECONDS = 1.0
_SIMILAR_TOKENS = 60


class Remember(Arguments):
    text: Text
    kind: Kind = Field("note", description="rule, decision, gotcha, fact, preference, procedure")
    about: EntityNames = Field((), description="Files, symbols or topics")
    facts: Facts = Field((), description='Like [["billing","uses","Redis"]]')
    tags: Tags = ()
    key: Name | None = Field(None, description="Names a fact; its next value replaces this one")
    supersedes: Names = Field((), description="Ids that this replaces")
    at: Moment | None = Field(None, description="When it became true")
    session: Name | None = None
    speaker: EntityName | None = None
    ref: Name | None = Field(None, description="Your id; makes a retry safe")
    importance: float | None = Field(None, ge=0, le=1, json_schema_extra=UNLISTED)
    pin: bool = Field(False, description="Always in the brief")
    ttl: Duration | None = Field(None, description="Such as 7d")
    meta: Meta | None = None
    cues: Cues | None = Field(None, json_schema_extra=UNLISTED)
    private: bool = Field(False, description="Hide from other agents")
    anchor: SkipJsonSchema[Meta | None] = None  # set by the staleness feature
    # Set by the sessions feature: more texts that find it, and False for narration.
    evidence: SkipJsonSchema[Annotated[tuple[Text, ...], Field(max_length=16)]] = ()
    searchable: SkipJsonSchema[bool] = True
    foreign: SkipJsonSchema[Meta | None] = None  # set by `import`: the bundle that it came in

    def draft(self, occurrence: int | None = None) -> Draft:
        apart = {"project", "format", "at", "ttl", "supersedes", "private"}
        body = self.model_dump(exclude=apart, exclude_defaults=True) | {"kind": self.kind}
        return Draft(body, self.at, self.ttl, self.supersedes, occurrence, self.private)


@verb(
    "text",
    effect="writes",
    operation="create",
    section="Start here",
    spooled=Spooling(reply_fields={"cite": None, "superseded": [], "similar": []}),
    synonyms=["add", "note", "save", "store"],
    examples=[
        '"Jobs go through Celery." --kind decision --key job-queue',
        '"Run the migrations first." --kind gotcha --about src/db.py',
        '"Dana took over payments." --facts "Dana, leads, payments team"',
        '"Staging is frozen." --ttl 7d',
        "- < notes.txt",
    ],
)
def remember(call: Call, arguments: Remember) -> Reply:
    """Save what a later session should know: a decision and why, a gotcha and its fix, a user's
    lasting rule. One self-contained fact a call, as soon as you learn it."""
    project = call.project
    draft = arguments.draft()
    is_awaited = not call.provenance.at  # else it was spooled or pushed
    wants_similar = is_awaited and project.settings.similar and arguments.kind != "turn"
    if wants_similar and project.is_served:
        start_embedding(project, arguments.text)
    written = project.write(
        lambda log: decisions.record(log, call.agent, draft, call.provenance, call.annotators)
    )
    similar = _similar(call, arguments, written) if wants_similar and written.is_new else []
    data = {
        "id": written.id,
        "seq": written.seq,
        "cite": written.cite,
        "superseded": written.superseded,
        "similar": [
            {"id": h.memory.id, "text": h.text, "kind": h.memory.kind, "at": iso(h.memory.at)}
            for h in similar
        ],
    }
    outcome = "Remembered" if written.is_new else "Already recorded as"
    lines = [f"{outcome} {written.id} (cite {written.cite})."]
    if not written.is_new and project.memory(written.id) is None:
        lines.append("It has since been forgotten; to store it again, give another ref.")
    if written.superseded:
        lines.append(f"It supersedes {', '.join(written.superseded)}.")
    if arguments.at and arguments.at > project.journal.present():
        lines.append(f"It holds from {iso(arguments.at)}; until then only history shows it.")
    if similar:
        lines += ["Similar; retract any that is now wrong:", fenced([hit_line(h) for h in similar])]
    return Reply(data, "\n".join(lines))


def _similar(call: Call, arguments: Remember, written: Written) -> list[Hit]:
    """Look for similar memories. The write succeeds even if this fails or is too slow."""
    project = call.project

    def look() -> list[Hit]:
        with suppress(GraphloreError):
            project.await_store(written.seq)  # first, so that the search does not hold it up
            besides = [written.id, *written.superseded]
            hits = similar_memories(project, arguments.text, besides, call.agent)
            return [clipped(hit, _SIMILAR_TOKENS) for hit in hits]
        return []

    looking = in_background(look)
    done = wait([looking], _SIMILAR_SECONDS if project.is_served else None).done
    return looking.result() if done else []
