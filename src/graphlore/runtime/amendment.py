"""How a feature reports the fields of a memory that its own later events have changed."""

from collections.abc import Callable
from dataclasses import dataclass

from graphlore.index.journal import Journal
from graphlore.log.event import Json


@dataclass(frozen=True)
class Amendment:
    """A feature lists one in `provides`, so that a copy of a memory carries the current values."""

    fields_of: Callable[[Journal, str], Json]  # given a memory's id; they overwrite its body's
