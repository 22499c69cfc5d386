"""A repository's shared memories at one commit, and how they are applied to the log."""

from pydantic import BaseModel, ConfigDict, Field

from graphlore.features.importer.editor import Editor
from graphlore.features.importer.revise import Edition, Folder, Passage
from graphlore.features.privacy.masking import redact
from graphlore.features.sharing.events import RepositoryFollowed
from graphlore.features.sharing.file_format import FOLDER, MAX_FILES
from graphlore.features.sharing.tables import is_past, latest_commit
from graphlore.index import ledger
from graphlore.index.journal import Journal, Writer
from graphlore.index.memory import Memory
from graphlore.index.source_location import SHARED, Commit, FoundIn
from graphlore.runtime.verb import Arguments
from graphlore.util.validation import Name

MAX_FOLLOWS = 50


class SharedFile(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)

    path: str = Field(max_length=4096)
    commit: Commit  # the last to change it
    passage: Passage | None = None  # None if it is unreadable; its last version then stays
    id: Name | None = None  # of the memory that it was written from


class Snapshot(Arguments):
    repository: Name
    commit: Commit  # the last to change the folder
    time: int = Field(ge=0, lt=2**53)
    follows: list[Commit] = Field(max_length=MAX_FOLLOWS)  # commits that it is known to replace
    files: list[SharedFile] = Field(max_length=MAX_FILES)


def apply_snapshot(journal: Journal, agent: str, snapshot: Snapshot, log: Writer) -> None:
    """Apply it unless a later one was: clones that share a log are seldom at the same commit."""
    repository = log.keys.digest("repository", snapshot.repository)
    latest, time = latest_commit(log.db, repository)
    if latest not in snapshot.follows and (
        snapshot.time < time or is_past(log.db, repository, snapshot.commit)
    ):
        return
    before, editor = log.tip, Editor(journal, log, agent)
    place = FoundIn(path=FOLDER, repository=snapshot.repository, format=SHARED)
    present = {file.path for file in snapshot.files}
    for known in Folder(place=place, formats=[SHARED]).files(editor):
        if known["path"] not in present:
            editor.update(known, [])
    for file in snapshot.files:
        if file.passage:
            where = place.model_copy(update={"path": file.path, "commit": file.commit})
            passages = [] if _is_own_memory(editor, file.id, file.passage) else [file.passage]
            Edition(file=where, passages=passages).apply(editor)
    # To a shallow clone every commit seems to change the folder.
    if log.tip != before or latest in (None, *snapshot.follows):
        position = snapshot.model_dump(include={"commit", "time", "follows"})
        RepositoryFollowed(repository=repository, **position).append(log, agent)


def _is_own_memory(editor: Editor, id: str | None, passage: Passage) -> bool:
    """Whether the file was written from a memory of this log, even one since forgotten."""
    standing = ledger.standing(editor.log.db, id) if id else None
    if standing is None or standing.owner:
        return False
    if standing.tombstone:
        return True
    own = Memory.of(editor.journal.event(standing.id, editor.log.db))
    if own is None or "passage" in own.event.links:
        return False
    return redact(own.text).split() == passage.text.split()
