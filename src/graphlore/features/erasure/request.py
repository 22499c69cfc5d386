"""The arguments of `forget`."""

from typing import Self

from pydantic import Field, model_validator

from graphlore.runtime.schema import UNLISTED
from graphlore.runtime.verb import Arguments
from graphlore.util.validation import EntityName, Name, Query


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
