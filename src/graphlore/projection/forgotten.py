"""Keep what was forgotten erased, when a sync tool or a person puts back an older log."""

from graphlore.files import unless_unwritable
from graphlore.log.activity import Activity
from graphlore.log.erasure import Forgotten, bury
from graphlore.log.journal import Journal


def erase_again(journal: Journal, activity: Activity) -> None:
    """It comes before anything is read, so the words reach neither an answer nor the store."""
    folder = journal.chain.segments.folder.parent
    forgotten = Forgotten(folder)
    if forgotten.is_checked():
        return
    with unless_unwritable(), journal.chain.lock.held(600):
        chains = [journal.chain, *([activity.chain] if (folder / "activity").is_dir() else [])]
        ids = forgotten.ids()
        if any([bury(chain, ids) for chain in chains]):  # noqa: C419 - each must be done
            journal.reindex()
        forgotten.mark_checked(chains)
