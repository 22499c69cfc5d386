"""Taking a memory back: from answers, or from existence."""

from collections.abc import Callable
from pkgutil import resolve_name
from typing import Self

from pydantic import Field, model_validator

from graphlore.projection import decisions
from graphlore.runtime.schema import UNLISTED
from graphlore.runtime.verb import Arguments, Call, Reply, verb
from graphlore.util.validation import EntityName, Name, Query


class Withdraw(Arguments):
    id: Name
    why: Query | None = None


class Forget(Arguments):
    id: Name | None = None
    why: Query | None = None
    session: Name | None = Field(None, description="All of a session", json_schema_extra=UNLISTED)
    source: Name | None = Field(
        None, description="All from a file, folder or bundle", json_schema_extra=UNLISTED
    )
    entity: EntityName | None = Field(
        None, description="All that names it", json_schema_extra=UNLISTED
    )
    all_versions: bool = Field(
        False, description="Also its earlier and later versions", json_schema_extra=UNLISTED
    )
    preview: bool = Field(False, description="Only show what would go", json_schema_extra=UNLISTED)

    @model_validator(mode="after")
    def _names_one_thing(self) -> Self:
        match sum(given is not None for given in (self.id, self.session, self.source, self.entity)):
            case 0:
                raise ValueError("id: is required, or else one of session, source and entity")
            case 1:
                return self
        raise ValueError("give only one of id, session, source and entity")


@verb("id", effect="writes")
def retract(call: Call, arguments: Withdraw) -> Reply:
    """Mark a memory as wrong. It leaves answers and stays in history."""
    id, why = arguments.id, arguments.why
    written = call.project.write(
        lambda log: decisions.retract(log, call.agent, id, why, call.provenance)
    )
    return Reply({"id": id, "seq": written.seq}, f"Retracted {id}.")


@verb("id", effect="destroys")
def forget(call: Call, arguments: Forget) -> Reply:
    """Erase a memory for good. Only for a secret, or when the user asks; else retract."""
    erase: Callable[[Call, Forget], Reply] = resolve_name("graphlore.catalog:ERASE")
    return erase(call, arguments)
