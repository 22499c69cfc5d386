"""`correct`: a new version of a memory, which differs only in its words."""

from pydantic import Field
from pydantic.json_schema import SkipJsonSchema

from graphlore.errors import InvalidInput, LogError
from graphlore.index.journal import Writer
from graphlore.index.memory import LINKED, Memory
from graphlore.log.event import Json
from graphlore.projection import decisions
from graphlore.projection.decisions import Draft, Written
from graphlore.reply import Reply
from graphlore.runtime.amendment import Amendment
from graphlore.runtime.call import Call
from graphlore.runtime.verb import Arguments, verb
from graphlore.text.times.moments import stamp
from graphlore.util.validation import Facts, Meta, Name, Text

_NOT_COPIED = ("salt", "ref", "pin")
# With these, the next import of its file would take a correction for a passage that was deleted.
_OF_AN_EDITION = ("edited", "formerly")


class Correct(Arguments):
    id: Name
    text: Text
    always_wrong: bool = Field(
        False, description="The old words never held; else they did until now"
    )
    facts: Facts = Field((), description="In place of its facts")
    drop_facts: bool = False
    meta: Meta | None = Field(None, description="Added to its metadata")
    # Set by the staleness feature: the anchor for the code as it is now, or {} for none.
    anchor: SkipJsonSchema[Meta | None] = None

    def applied_to(self, body: Json) -> Json:
        changed: Json = {"text": self.text}
        if self.facts or self.drop_facts:
            changed["facts"] = list(map(list, self.facts))
        if self.meta:
            changed["meta"] = body.get("meta", {}) | self.meta
        return _without_empty(body | changed)


@verb(
    "id",
    "text",
    effect="writes",
    operation="create",
    reach="more",
    section="Write",
    needs_history=True,
    synonyms=["edit", "update"],
    examples=[
        'tf14etmg0sfp "Tokens last an hour."',
        'tf14etmg0sfp "The port is 9100." --always-wrong',
    ],
)
def correct(call: Call, arguments: Correct) -> Reply:
    """Reword a memory. The new version keeps its kind, key, source, session and all else."""
    written = call.project.write(lambda log: _record(call, log, arguments))
    data = {"id": written.id, "seq": written.seq, "cite": written.cite}
    since = "also for the past" if arguments.always_wrong else "from now on"
    text = f"Corrected as {written.id} (cite {written.cite}). It replaces {arguments.id} {since}."
    return Reply(data | {"superseded": written.superseded}, text)


def _record(call: Call, log: Writer, arguments: Correct) -> Written:
    journal, now = call.project.journal, log.next_time()
    standing = decisions.existing(log.db, arguments.id, call.agent)
    if (old := Memory.of(journal.event(standing.id, log.db))) is None:
        raise LogError(f"the event of {standing.id} is damaged; run `graphlore verify`")
    if old.event.type == LINKED:
        raise InvalidInput("a link has no words to correct; retract it, and link the two anew")
    ends = filter(None, (standing.valid_to, standing.expires_at))
    if standing.retraction or any(end <= stamp(now) for end in ends):
        raise InvalidInput("this version no longer holds; correct the one that does")

    kept = _inherited(call, old) | {"pin": bool(standing.pinned)}
    body = arguments.applied_to(kept)
    if body | {"text": arguments.text.strip()} == _without_empty(kept) | {"text": old.text.strip()}:
        raise InvalidInput("nothing was changed")
    if arguments.anchor is not None:
        body = _without_empty(body | {"anchor": arguments.anchor})
    # One that is dated in the future keeps its date, or it would hold at once.
    at = old.at if arguments.always_wrong or old.at > now else None
    ttl = old.expires_at - (at or now) if old.expires_at else None
    draft = Draft(body, at, ttl, (old.id,), private=standing.owner is not None)
    provenance = call.provenance._replace(replaced_by=standing.superseded_by)  # in the future
    return decisions.record(log, call.agent, draft, provenance, call.annotators)


def _inherited(call: Call, old: Memory) -> Json:
    body = {name: value for name, value in old.body.items() if name not in _NOT_COPIED}
    if place := body.get("found_in"):
        body["found_in"] = {name: v for name, v in place.items() if name not in _OF_AN_EDITION}
    for amendment in call.workspace.catalog.provided(Amendment):
        body |= amendment.fields_of(call.project.journal, old.id)
    return body


def _without_empty(body: Json) -> Json:
    return {name: v for name, v in body.items() if v or name not in ("facts", "pin", "anchor")}
