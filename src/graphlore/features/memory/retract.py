"""`retract`: mark a memory as wrong."""

from graphlore.projection import decisions
from graphlore.reply import Reply
from graphlore.runtime.call import Call
from graphlore.runtime.verb import Arguments, verb
from graphlore.util.validation import Name, Query


class Retract(Arguments):
    id: Name
    why: Query | None = None


@verb(
    "id",
    effect="writes",
    operation="delete",
    section="Write",
    spooled=True,
    needs_history=True,
    examples=['tf14etmg0sfp --why "It never shipped"'],
)
def retract(call: Call, arguments: Retract) -> Reply:
    """Mark a memory as wrong. It leaves answers and stays in history."""
    id, why = arguments.id, arguments.why
    written = call.project.write(
        lambda log: decisions.retract(log, call.agent, id, why, call.provenance)
    )
    return Reply({"id": id, "seq": written.seq}, f"Retracted {id}.")
