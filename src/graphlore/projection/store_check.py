"""Compares a store with what the log projects to."""

from contextlib import closing, suppress

from graphlore.index.journal import Journal
from graphlore.projection.deadline import Deadline
from graphlore.projection.projector import Projector
from graphlore.store.replica import Replica
from graphlore.util.comparison import DAMAGE
from graphlore.util.progress import Progress

_ATTEMPTS = 3


def store_agrees(journal: Journal, projector: Projector, progress: Progress) -> bool | None:
    """Whether the store holds what the log projects to. None if writes kept getting in the way."""
    with suppress(*DAMAGE), closing(Replica()) as replica:
        seq = 0
        for _ in range(_ATTEMPTS):
            tip = journal.refresh().tip
            cursor = projector.catch_up(tip.seq, Deadline(None), progress)
            for seq, changes in projector.changes_between(seq, cursor):  # noqa: B020
                progress("Comparing", seq, cursor.seq)
                replica.apply(changes)
            is_in_range = all(0 <= each <= cursor.seq for each in cursor.embedded.values())
            if is_in_range and projector.store.agrees_with(replica.db):
                return True
            if journal.refresh().tip == tip:
                return False
        return None
    return False
