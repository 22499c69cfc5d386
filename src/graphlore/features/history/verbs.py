"""The services that compare a checkout's commits with those that the log has."""

from pydantic import Field

from graphlore.features.history import tables
from graphlore.index import ledger
from graphlore.index.journal import Writer
from graphlore.index.source_location import Commit, Location
from graphlore.log.event import Json
from graphlore.projection import decisions
from graphlore.reply import Reply
from graphlore.runtime.call import Call
from graphlore.runtime.verb import Arguments, verb

MAX_HASHES = 2000
# A commit that was retracted with this reason comes back when a branch has it again.
DROPPED = "It is on no branch any more: it was rebased, amended, squashed or dropped."


class HasHistory(Arguments):
    repository: Location  # its source name


@verb(effect="reads", reach="service")
def has_history(call: Call, arguments: HasHistory) -> Reply:
    """Whether this repository's commits were imported into the project."""
    journal = call.project.journal
    journal.refresh()
    source = decisions.digest(journal.chain.keys, None, "source", arguments.repository)
    with journal.reading() as db:
        return Reply({"has_history": tables.has_commits_from(db, source)}, "")


class CompareCommits(Arguments):
    present: list[Commit] = Field([], max_length=MAX_HASHES)
    dropped: list[Commit] = Field([], max_length=MAX_HASHES)


@verb(effect="writes", reach="service")
def compare_commits(call: Call, arguments: CompareCommits) -> Reply:
    """Retract the dropped commits, and say which of the present ones should be imported, each with
    the ids that it supersedes."""
    journal = call.project.journal

    def compare(log: Writer) -> Json:
        def latest(hash: str) -> tables.Imported | None:
            return tables.imported(log.db, decisions.digest(log.keys, None, "ref", hash))

        def was_dropped(memory: ledger.Standing) -> bool:
            event = journal.event(memory.retraction, log.db) if memory.retraction else None
            return bool(event and (event.body or {}).get("why") == DROPPED)

        for found in filter(None, map(latest, arguments.dropped)):
            if found.is_current:
                decisions.retract(log, call.agent, found.standing.id, DROPPED)
        wanted: dict[str, list[str]] = {}
        for hash in arguments.present:
            known = latest(hash)
            if known is None or (known.is_current and not known.has_details):
                wanted[hash] = []
            elif was_dropped(known.standing):
                wanted[hash] = [known.standing.id]
        return {"wanted": wanted}

    return Reply((call.project.write if call.project.is_served else journal.write)(compare), "")
