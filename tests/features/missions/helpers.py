import pytest

import graphlore
from graphlore.catalog import CATALOG
from graphlore.remote.caller import Caller

AT_ONCE = "0.000001s"  # a ttl that has run out by the next call


def refused(why):
    return pytest.raises(graphlore.GraphloreError, match=why)


def held(claim):
    return {"id": claim["id"], "lease": claim["lease"]}


def states(board):
    return {task["title"]: task["state"] for task in board.task_list(state="all")["tasks"]}


def promoted(board, text, **more):
    """The finding's id, and its memory's."""
    id = board.finding_report(text, agent="ada", **more)["id"]
    return id, board.finding_review(accept=id, promote=True, agent="bo")["promoted"][id]


def project_of(board):
    return board._workspace.project()


def with_key(board, user, verb, **arguments):
    """The call as a team server makes it for that user's key."""
    return CATALOG.all_verbs[verb].call(
        board._workspace, arguments, caller=Caller(user, "write", user=user)
    )


def steps(db, work):
    """How much SQLite does for it, which unlike a time is the same on every run."""
    taken = []
    db.set_progress_handler(lambda: taken.append(1), 1)
    work()
    db.set_progress_handler(None, 1)
    return len(taken)


def events(board):
    journal = project_of(board).journal
    return journal.events_after(0, journal.refresh().tip.seq, 10**9)[0]
