"""Agents, their leads, and the messages that wait for them."""

from sqlite3 import Connection

from graphlore.team.model import EVERYONE, ROLE_PREFIX, Actor, Agent

_MOST_LEADS = 20
# On a team server `alice/worker` also reads what was sent to `worker`.
_UNREAD = f"""
SELECT DISTINCT message, seq FROM deliveries d
WHERE recipient IN (
    $agent, $short, '{EVERYONE}', (SELECT '{ROLE_PREFIX}' || role FROM agents WHERE name = $agent)
)
AND due <= $now AND (sender <> $agent OR recipient = $agent)
AND NOT EXISTS (SELECT 1 FROM acknowledged a WHERE a.message = d.message AND a.agent = $agent)
ORDER BY seq"""


def get(db: Connection, name: str) -> Agent | None:
    row = db.execute("SELECT * FROM agents WHERE name = ?", (name,)).fetchone()
    return Agent(*row) if row else None


def every(db: Connection) -> list[Agent]:
    return [Agent(*row) for row in db.execute("SELECT * FROM agents ORDER BY name")]


def has_role(db: Connection, role: str) -> bool:
    return db.execute("SELECT 1 FROM agents WHERE role = ?", (role,)).fetchone() is not None


def meant(db: Connection, name: str, user: str | None) -> str:
    """A user's agents know each other by the names that they gave themselves."""
    return f"{user}/{name}" if user and get(db, f"{user}/{name}") else name


def chain_from(db: Connection, lead: str | None, user: str | None) -> list[str]:
    """A lead, that one's lead, and so on."""
    chain: list[str] = []
    while lead and (lead := meant(db, lead, user)) not in chain and len(chain) < _MOST_LEADS:
        chain.append(lead)
        lead = (get(db, lead) or Agent(lead)).lead
    return chain


def unread(db: Connection, reader: Actor, now: float = float("inf")) -> list[str]:
    """Oldest first. Without a time, also the escalations that have yet to climb this far."""
    short = reader.agent.removeprefix(f"{reader.user}/") if reader.user else reader.agent
    rows = db.execute(_UNREAD, {"agent": reader.agent, "short": short, "now": now})
    return [message for message, _ in rows]


def has_acknowledged(db: Connection, agent: str, message: str) -> bool:
    query = "SELECT 1 FROM acknowledged WHERE message = ? AND agent = ?"
    return db.execute(query, (message, agent)).fetchone() is not None


def open_escalations(db: Connection) -> list[str]:
    query = "SELECT DISTINCT message, seq FROM deliveries WHERE kind = 'escalate' ORDER BY seq DESC"
    return [message for message, _ in db.execute(query)]
