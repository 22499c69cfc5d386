"""`link`: relate two entities or memories."""

from pydantic import Field

from graphlore.index.knowledge import given_relations, is_a_merge
from graphlore.projection import decisions
from graphlore.reply import Reply
from graphlore.runtime.call import Call
from graphlore.runtime.verb import Arguments, verb
from graphlore.util.validation import EntityName, Name


class Link(Arguments):
    source: EntityName
    relation: Name = Field(description="Such as depends-on or same-as")
    target: EntityName


@verb(
    "source",
    "relation",
    "target",
    effect="writes",
    operation="create",
    section="Write",
    spooled=True,
    examples=["worker depends-on Redis", "PG same-as Postgres"],
)
def link(call: Call, arguments: Link) -> Reply:
    """Relate two entities or memory ids, so that recall follows the link."""
    ends = arguments.source, arguments.relation, arguments.target
    written = call.project.write(
        lambda log: decisions.link(log, call.agent, *ends, call.provenance)
    )
    outcome = "Linked" if written.is_new else "Already linked"
    text = f"{outcome}, as {written.id}."
    made = call.project.memory(written.id) if is_a_merge(arguments.relation) else None
    if made and given_relations(made):
        text += " The two names count as one until you retract that."
    return Reply({"id": written.id, "seq": written.seq}, text)
