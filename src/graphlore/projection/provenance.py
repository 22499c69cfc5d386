"""What a write brings along when it was first made somewhere else."""

from datetime import datetime
from typing import NamedTuple

FORGOTTEN_TEXT = "(forgotten)"  # holds a memory's place until its tombstone follows


class Provenance(NamedTuple):
    id: str | None = None  # if the log has it, the write has arrived before
    at: datetime | None = None  # when it was made
    id_is_promised: bool = False  # so a duplicate gives way to it, and not it to the duplicate
    replaces: tuple[str, ...] = ()  # memories that it superseded there
    replaced_by: str | None = None  # if it was backdated there


HERE = Provenance()
