"""The board: the state of missions, tasks, findings and messages, in the log's index."""

from math import inf
from sqlite3 import Connection

from graphlore.features.missions import events
from graphlore.features.missions.records import EVERYONE, ROLE_PREFIX
from graphlore.index import ledger
from graphlore.index.memory import RECORDED, owner_of, recorded_at
from graphlore.log.event import Event

_LINGER_SECONDS = 24 * 3600  # how long a read message still waits for agents not yet known


class Board:
    """The reducer. Each event names the state that it leads to, so no rule is applied here."""

    schema = """
    CREATE TABLE missions (id TEXT PRIMARY KEY, seq, state);
    CREATE INDEX missions_by_state ON missions (state, seq);
    CREATE TABLE phases (id TEXT PRIMARY KEY, mission TEXT, number, items, checkpoint);
    CREATE INDEX phases_by_mission ON phases (mission, number);
    CREATE TABLE checks (phase TEXT, item, event, memory);
    CREATE INDEX checks_by_phase ON checks (phase);
    CREATE TABLE handoffs (seq INTEGER PRIMARY KEY, mission, memory);
    CREATE TABLE tasks (
        id TEXT UNIQUE, seq INTEGER PRIMARY KEY, state, priority, role, mission, phase,
        waiting DEFAULT 0, failures DEFAULT 0, lapses DEFAULT 0,
        holder, user, lease, seconds DEFAULT 0, renewal DEFAULT 'never', since DEFAULT 0
    );
    CREATE INDEX tasks_in_turn ON tasks (state, waiting, role, priority DESC, seq);
    CREATE INDEX tasks_done_by ON tasks (state, holder) WHERE state = 'done';
    CREATE TABLE needs (task TEXT, needed TEXT, PRIMARY KEY (task, needed)) WITHOUT ROWID;
    CREATE INDEX needs_by_needed ON needs (needed);
    CREATE TABLE trail (task TEXT, seq, event, type, agent, PRIMARY KEY (task, seq)) WITHOUT ROWID;
    CREATE TABLE findings (
        id TEXT UNIQUE, seq INTEGER PRIMARY KEY, state, agent, user, mission, key_form, value,
        review, memory
    );
    CREATE INDEX findings_by_state ON findings (state);
    CREATE INDEX findings_by_key ON findings (key_form) WHERE key_form IS NOT NULL;
    CREATE INDEX findings_by_agent ON findings (agent);
    CREATE TABLE deliveries (recipient TEXT, message TEXT, seq, sender, kind, due, until);
    CREATE INDEX deliveries_by_recipient ON deliveries (recipient, until);
    CREATE INDEX escalations ON deliveries (seq) WHERE kind = 'escalate';
    CREATE INDEX deliveries_by_message ON deliveries (message);
    CREATE TABLE acknowledged (message TEXT, agent TEXT, PRIMARY KEY (message, agent));
    CREATE TABLE agents (name TEXT PRIMARY KEY, role, lead)
    """

    def apply(self, db: Connection, event: Event) -> None:
        if model := events.BY_TYPE.get(event.type):
            model.checked(event.links)
            model.checked_body(event.body or {})
            if event.type not in (events.TaskLapsed.TYPE, events.MessageSent.TYPE):
                db.execute("INSERT OR IGNORE INTO agents (name) VALUES (?)", (event.agent,))
            _BY_SUBJECT[event.type.partition(".")[0]](db, event)
        elif event.type == RECORDED and not owner_of(event) and "origin" not in event.links:
            _add_to_held_tasks(db, event)  # it was learned here, and not imported
        for erased in event.erases:
            db.execute(
                "UPDATE findings SET state = 'forgotten', key_form = NULL WHERE id = ?", (erased,)
            )
            db.execute("DELETE FROM deliveries WHERE message = ?", (erased,))

    def erase(self, db: Connection, event: Event) -> None:
        """`apply` has cleared the hash of a finding's key, on meeting the tombstone."""


def _mission(db: Connection, event: Event) -> None:
    links = event.links
    if event.type == events.MissionStarted.TYPE:
        db.execute("INSERT INTO missions VALUES (?, ?, 'active')", (event.id, event.seq))
    elif event.type == events.MissionAbandoned.TYPE:
        db.execute("UPDATE missions SET state = 'abandoned' WHERE id = ?", (links["mission"],))
    else:
        row = (event.seq, links.get("mission"), links["memory"])
        db.execute("INSERT INTO handoffs VALUES (?, ?, ?)", row)


def _phase(db: Connection, event: Event) -> None:
    links = event.links
    if event.type == events.PhaseAdded.TYPE:
        row = (event.id, links["mission"], links["number"], links["items"])
        db.execute("INSERT INTO phases VALUES (?, ?, ?, ?, NULL)", row)
    elif event.type == events.PhaseChecked.TYPE:
        row = (links["phase"], links["item"], event.id, next(iter(links.get("cites", ())), None))
        db.execute("INSERT INTO checks VALUES (?, ?, ?, ?)", row)
    else:
        db.execute("UPDATE phases SET checkpoint = :memory WHERE id = :phase", links)
        db.execute("UPDATE missions SET state = :state WHERE id = :mission", links)
        _unblock(db, links["phase"])


def _task(db: Connection, event: Event) -> None:
    links, id = event.links, event.links.get("task", event.id)
    if event.type == events.TaskAdded.TYPE:
        db.execute(
            "INSERT INTO tasks (id, seq, priority, role, mission, phase) VALUES (?, ?, ?, ?, ?, ?)",
            (id, event.seq, links["priority"], links.get("role", ""), *map(links.get, _PLACE)),
        )
    elif event.type == events.TaskClaimed.TYPE:
        claim = (event.agent, links.get("user"), event.id, links["seconds"], links["renewal"])
        db.execute(
            "UPDATE tasks SET (holder, user, lease, seconds, renewal, since) = (?, ?, ?, ?, ?, ?)"
            " WHERE id = ?",
            (*claim, recorded_at(event).timestamp(), id),
        )
    elif event.type == events.TaskDone.TYPE:
        _unblock(db, id)
    for needed in links.get("waits_for", ()):
        if db.execute("INSERT OR IGNORE INTO needs VALUES (?, ?)", (id, needed)).rowcount:
            db.execute("UPDATE tasks SET waiting = waiting + 1 WHERE id = ?", (id,))
    for needed in links.get("needs", ()):  # also those that are done already, for their results
        db.execute("INSERT OR IGNORE INTO needs VALUES (?, ?)", (id, needed))
    counting = _COUNTING.get(event.type, "")
    db.execute(f"UPDATE tasks SET state = ? {counting} WHERE id = ?", (links["state"], id))
    if event.type not in (events.TaskAdded.TYPE, events.TaskBlocked.TYPE, events.TaskClaimed.TYPE):
        _add_to_trail(db, id, event)


def _finding(db: Connection, event: Event) -> None:
    links, id = event.links, event.links.get("finding", event.id)
    if event.type == events.FindingReported.TYPE:
        # From the body, since the `key` link is a digest of one spelling.
        key = (event.body or {}).get("key") if "value" in links else None
        claim = (ledger.hash_of_key_form(key) if key else None, links.get("value"))
        db.execute(
            "INSERT INTO findings VALUES (?, ?, NULL, ?, ?, ?, ?, ?, NULL, NULL)",
            (id, event.seq, event.agent, links.get("user"), links.get("mission"), *claim),
        )
        if "task" in links:
            _add_to_trail(db, links["task"], event)
        else:
            _add_to_held_tasks(db, event)
    elif event.type == events.FindingReviewed.TYPE:
        db.execute("UPDATE findings SET review = ? WHERE id = ?", (event.id, id))
    elif event.type == events.FindingPromoted.TYPE:
        db.execute("UPDATE findings SET memory = ? WHERE id = ?", (links["memory"], id))
        ledger.add_parts(db, links["memory"], [id, links["review"]])
    for original, copy in zip(links.get("originals", ()), links.get("copies", ()), strict=True):
        db.execute("UPDATE findings SET memory = ? WHERE memory = ?", (copy, original))
        ledger.add_parts(db, copy, [original, *ledger.parts(db, original)])
        ledger.add_parts(db, original, [copy])
    db.execute("UPDATE findings SET state = ? WHERE id = ?", (links["state"], id))


def _message(db: Connection, event: Event) -> None:
    links = event.links
    if event.type == events.MessageSent.TYPE:
        sent, wait = recorded_at(event).timestamp(), links.get("climb_seconds", 0)
        message = (event.id, event.seq, event.agent, links["kind"])
        db.executemany(
            "INSERT INTO deliveries VALUES (?, ?, ?, ?, ?, ?, ?)",
            [
                (to, *message, level and sent + level * wait, inf)
                for level, to in enumerate(links["to"])
            ],
        )
        return
    reader = (links["message"], event.agent)
    db.execute("INSERT OR IGNORE INTO acknowledged VALUES (?, ?)", reader)
    _narrow_to_present_readers(db, links["message"], recorded_at(event).timestamp())
    db.execute(
        "DELETE FROM deliveries WHERE message = ? AND (recipient = ? OR kind = 'escalate')", reader
    )


def _narrow_to_present_readers(db: Connection, message: str, now: float) -> None:
    """Once a group's message is read, copy it to each member, so later members don't get it."""
    query = """SELECT rowid, recipient FROM deliveries
        WHERE message = ? AND until = ? AND recipient NOT IN (SELECT name FROM agents)"""
    for row, group in db.execute(query, (message, inf)).fetchall():
        db.execute(
            f"""INSERT INTO deliveries SELECT name, message, seq, sender, kind, due, until
            FROM deliveries d, agents WHERE d.rowid = ? AND name <> sender AND recipient IN (
                '{EVERYONE}', '{ROLE_PREFIX}' || role,
                substr(name, instr(name, '/') + 1)
            )""",
            (row,),
        )
        if group.startswith(ROLE_PREFIX):
            db.execute("DELETE FROM deliveries WHERE rowid = ?", (row,))
        else:
            lingering = (now + _LINGER_SECONDS, row)
            db.execute("UPDATE deliveries SET until = ? WHERE rowid = ?", lingering)


def _agent(db: Connection, event: Event) -> None:
    row = (event.agent, event.links.get("role"), event.links.get("lead"))
    db.execute("REPLACE INTO agents VALUES (?, ?, ?)", row)


def _unblock(db: Connection, finished: str) -> None:
    db.execute(
        "UPDATE tasks SET waiting = waiting - 1"
        " WHERE id IN (SELECT task FROM needs WHERE needed = ?)",
        (finished,),
    )


def _add_to_trail(db: Connection, task: str, event: Event) -> None:
    row = (task, event.seq, event.id, event.type, event.links.get("holder", event.agent))
    db.execute("INSERT INTO trail VALUES (?, ?, ?, ?, ?)", row)


def _add_to_held_tasks(db: Connection, event: Event) -> None:
    held = db.execute("SELECT id FROM tasks WHERE state = 'held' AND holder = ?", (event.agent,))
    for (task,) in held.fetchall():
        _add_to_trail(db, task, event)


_PLACE = ("mission", "phase")
_COUNTING = {
    events.TaskFailed.TYPE: ", failures = failures + 1",
    events.TaskLapsed.TYPE: ", lapses = lapses + 1",
    events.TaskRetried.TYPE: ", failures = 0, lapses = 0",
}
_BY_SUBJECT = {
    "mission": _mission,
    "phase": _phase,
    "task": _task,
    "finding": _finding,
    "message": _message,
    "agent": _agent,
}
