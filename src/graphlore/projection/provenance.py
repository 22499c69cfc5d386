"""The id and times of a write that was first made elsewhere, and arrives by spool or push."""

from datetime import datetime
from typing import NamedTuple

FORGOTTEN_TEXT = "(forgotten)"  # holds a memory's place until its tombstone follows


class Provenance(NamedTuple):
    id: str | None = None  # if the log has it, the write has arrived before
    at: datetime | None = None  # when it was made
    id_is_promised: bool = False  # the caller was given the id, so it replaces a duplicate
    replaces: tuple[str, ...] = ()  # memories that it superseded there
    replaced_by: str | None = None  # if it was backdated there


HERE = Provenance()
