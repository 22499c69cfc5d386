"""`link`: relate two entities or memories."""

from pydantic import Field

from graphlore.projection import decisions
from graphlore.reply import Reply
from graphlore.runtime.call import Call
from graphlore.runtime.verb import Arguments, verb
from graphlore.util.validation import EntityName, Name


class Link(Arguments):
    source: EntityName
    relation: Name = Field(description="Such as depends-on")
    target: EntityName


@verb(
    "source",
    "relation",
    "target",
    effect="writes",
    operation="create",
    section="Write",
    spooled=True,
    examples=["worker depends-on Redis"],
)
def link(call: Call, arguments: Link) -> Reply:
    """Relate two entities or memory ids, so that recall follows the link."""
    ends = arguments.source, arguments.relation, arguments.target
    written = call.project.write(
        lambda log: decisions.link(log, call.agent, *ends, call.provenance)
    )
    outcome = "Linked" if written.is_new else "Already linked"
    return Reply({"id": written.id, "seq": written.seq}, f"{outcome}, as {written.id}.")
