"""Agents, their leads, and the messages that wait for them."""

from sqlite3 import Connection

from graphlore.features.missions.records import EVERYONE, ROLE_PREFIX, Actor, Agent

_MOST_LEADS = 20
# On a team server `alice/worker` also reads what was sent to `worker`.
_UNREAD = f"""
SELECT DISTINCT message, seq FROM deliveries d
WHERE recipient IN (
    $agent, $short, '{EVERYONE}', (SELECT '{ROLE_PREFIX}' || role FROM agents WHERE name = $agent)
)
AND (sender <> $agent OR recipient = $agent)
AND NOT EXISTS (SELECT 1 FROM acknowledged a WHERE a.message = d.message AND a.agent = $agent)"""


def get(db: Connection, name: str) -> Agent | None:
    row = db.execute("SELECT * FROM agents WHERE name = ?", (name,)).fetchone()
    return Agent(*row) if row else None


def every(db: Connection) -> list[Agent]:
    return [Agent(*row) for row in db.execute("SELECT * FROM agents ORDER BY name")]


def has_role(db: Connection, role: str) -> bool:
    return db.execute("SELECT 1 FROM agents WHERE role = ?", (role,)).fetchone() is not None


def has_reader(db: Connection, address: str) -> bool:
    """Whether any known agent would receive a message sent to this address."""
    query = f"""SELECT 1 FROM agents WHERE ? IN (
        name, '{ROLE_PREFIX}' || role, substr(name, instr(name, '/') + 1)
    )"""
    return address == EVERYONE or db.execute(query, (address,)).fetchone() is not None


def of_user(db: Connection, user: str) -> list[str]:
    return [agent.name for agent in every(db) if agent.name.startswith(f"{user}/")]


def full_name(db: Connection, name: str, user: str | None) -> str:
    """On a team server, `worker` means `alice/worker` when one of alice's agents says it."""
    return f"{user}/{name}" if user and get(db, f"{user}/{name}") else name


def address(db: Connection, to: str, user: str | None) -> str:
    """The address that `to` means: an agent, `role:NAME` or `all`. A bare role name works too."""
    name, folded = full_name(db, to, user), to.casefold()
    if folded == EVERYONE or folded.startswith(ROLE_PREFIX):
        return folded
    return ROLE_PREFIX + folded if not get(db, name) and has_role(db, folded) else name


def chain_from(db: Connection, lead: str | None, user: str | None) -> list[str]:
    """A lead, that one's lead, and so on."""
    chain: list[str] = []
    while lead and (lead := address(db, lead, user)) not in chain and len(chain) < _MOST_LEADS:
        chain.append(lead)
        lead = _lead_of(db, lead)
    return chain


def _lead_of(db: Connection, address: str) -> str | None:
    """The lead of an agent. For a role, that of the last agent to join it with a lead."""
    query = f"""SELECT lead FROM agents
        WHERE ? IN (name, '{ROLE_PREFIX}' || role) AND lead IS NOT NULL ORDER BY rowid DESC"""
    return next((lead for (lead,) in db.execute(query, (address,))), None)


def unread(db: Connection, reader: Actor, now: float) -> list[str]:
    """The ids of the reader's unread messages, oldest first."""
    return _unread(db, reader, "due <= $now AND until > $now", now=now)


def climbing(db: Connection, reader: Actor, now: float) -> list[str]:
    """The escalations that will reach this reader later, unless someone acknowledges them."""
    return _unread(db, reader, "due > $now AND until > $now", now=now)


def may_acknowledge(db: Connection, reader: Actor, message: str) -> bool:
    """Anyone may take up an escalation, since those it was sent to may be gone."""
    query = "SELECT 1 FROM deliveries WHERE message = ? AND kind = 'escalate'"
    is_an_escalation = db.execute(query, (message,)).fetchone() is not None
    return is_an_escalation or bool(_unread(db, reader, "message = $message", message=message))


def _unread(db: Connection, reader: Actor, condition: str, **values: object) -> list[str]:
    short = reader.agent.removeprefix(f"{reader.user}/") if reader.user else reader.agent
    query = f"{_UNREAD} AND {condition} ORDER BY seq"
    rows = db.execute(query, {"agent": reader.agent, "short": short, **values})
    return [message for message, _ in rows]


def has_acknowledged(db: Connection, agent: str, message: str) -> bool:
    query = "SELECT 1 FROM acknowledged WHERE message = ? AND agent = ?"
    return db.execute(query, (message, agent)).fetchone() is not None


def open_escalations(db: Connection) -> list[str]:
    query = "SELECT DISTINCT message, seq FROM deliveries WHERE kind = 'escalate' ORDER BY seq DESC"
    return [message for message, _ in db.execute(query)]
