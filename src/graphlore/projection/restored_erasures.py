"""Keep what was forgotten erased, when a sync tool or a person puts back an older log."""

from contextlib import suppress
from pathlib import Path

from graphlore.embed.cache import erase_cached
from graphlore.errors import LogError
from graphlore.index.journal import Journal
from graphlore.index.memory import Memory
from graphlore.log.activity import Activity
from graphlore.log.erasure import Forgotten, erase_events, lines_with_text
from graphlore.util.files import unless_unwritable


def erase_again(journal: Journal, activity: Activity, vector_folder: Path) -> None:
    """Erase any forgotten text that is back in the log. It runs before a call reads anything."""
    log = journal.chain
    folder = log.segments.folder.parent
    forgotten = Forgotten(folder)
    if forgotten.is_checked():
        return
    with unless_unwritable(), log.lock.held(600):
        ids, chains = forgotten.ids(), [log]
        if events := [event for _, _, event in lines_with_text(log, ids)]:
            memories = filter(None, map(Memory.of, events))  # a server may have embedded them
            erase_cached(vector_folder, [t for m in memories for t in m.passage_texts().values()])
            erase_events(log, ids)
            journal.reindex()
        if (folder / "activity").is_dir():
            with suppress(LogError):  # damage there must not keep `verify --repair` from running
                erase_events(activity.chain, ids)
                chains.append(activity.chain)
        forgotten.mark_checked(chains)
