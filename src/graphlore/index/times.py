"""Convert between times and positions in the log."""

from bisect import bisect_right
from datetime import UTC, datetime

from graphlore.index import tables
from graphlore.index.journal import Journal

BEGINNING = datetime.min.replace(tzinfo=UTC)


def time_of(journal: Journal, seq: int) -> datetime:
    """The time of that event, or of the nearest earlier one that can be read."""
    with journal.reading() as db:
        for each in range(min(seq, tables.progress(db).tip.seq), 0, -1):
            if (id := tables.id_at(db, each)) and (event := journal.event(id, db)):
                return event.at
    return BEGINNING


def seq_at(journal: Journal, moment: datetime | None) -> int:
    """The position of the last event written by that moment."""
    last = journal.refresh().tip.seq
    if moment is None:
        return last
    return bisect_right(range(1, last + 1), moment, key=lambda seq: time_of(journal, seq))
