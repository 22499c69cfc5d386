"""Index of the prompts that may hold a rule, and of the rules that were made from them."""

from sqlite3 import Connection

from graphlore.features.rules.recognition import may_hold_a_rule
from graphlore.features.sessions.episodes.sources import client_of
from graphlore.index.memory import Memory, owner_of
from graphlore.log.event import Event, Json

SAID_IN = "said_in"  # in a rule's meta: the prompt's id
CORRECTS = "corrects"  # and the id of the agent's turn before it, if the rule objects to that
QUOTES = "quotes"  # and the same id, if the rule's text quotes that turn
REPEATS = "repeats"  # and the id of the captured rule that it confirms

_RECONSIDERED = 5  # the agent's answer to the latest prompts may have come since the last look
_NEAR = 20  # memories on each side of a prompt


class RuleSources:
    # Raise the number when the cues or the weights change, so that the table is built again.
    schema = """
    CREATE TABLE rule_prompts (seq INTEGER PRIMARY KEY, id TEXT UNIQUE, owner TEXT /* cues 6 */);
    CREATE TABLE rule_sources (rule TEXT PRIMARY KEY, prompt TEXT, quoted TEXT) WITHOUT ROWID;
    CREATE INDEX rules_by_prompt ON rule_sources (prompt)
    """

    def apply(self, db: Connection, event: Event) -> None:
        if not (memory := Memory.of(event)) or memory.is_foreign:
            return
        if _is_typed_to_an_agent(memory) and may_hold_a_rule(memory.text):
            row = event.seq, event.id, owner_of(event)
            db.execute("INSERT INTO rule_prompts VALUES (?, ?, ?)", row)
        elif prompt := linked(memory.body, SAID_IN):
            source = event.id, prompt, linked(memory.body, QUOTES)
            db.execute("INSERT INTO rule_sources VALUES (?, ?, ?)", source)

    def erase(self, db: Connection, event: Event) -> None:
        db.execute("DELETE FROM rule_prompts WHERE id = ?", (event.id,))
        db.execute("DELETE FROM rule_sources WHERE rule = ?", (event.id,))


def linked(body: Json, name: str) -> str | None:
    """The id that a rule's meta has under this name."""
    id = body.get("meta", {}).get(name) if body.get("kind") == "rule" else None
    return id if isinstance(id, str) else None


def is_captured(body: Json) -> bool:
    return bool(linked(body, SAID_IN)) and not linked(body, REPEATS)


def waiting_prompts(db: Connection, agent: str) -> list[str]:
    """The prompts after the last that became a rule, and the latest few, oldest first."""
    query = """SELECT seq, p.id, p.id IN (SELECT prompt FROM rule_sources), retraction
        FROM rule_prompts p JOIN memories USING (seq) WHERE p.owner IS ? ORDER BY seq DESC"""
    waiting = []
    for owner in (None, agent):
        is_past_a_rule = False
        for place, (seq, id, has_rule, retraction) in enumerate(db.execute(query, (owner,))):
            is_past_a_rule = is_past_a_rule or has_rule
            if is_past_a_rule and place >= _RECONSIDERED:
                break
            if not (has_rule or retraction):
                waiting.append((seq, id))
    return [id for _, id in sorted(waiting)]


def is_waiting(db: Connection, id: str) -> bool:
    query = """SELECT 1 FROM rule_prompts
        WHERE id = ? AND id NOT IN (SELECT prompt FROM rule_sources)"""
    return db.execute(query, (id,)).fetchone() is not None


def rules_of_retracted_prompts(db: Connection, agent: str) -> list[str]:
    """The rules in force whose prompt was retracted, for example because a timer had sent it."""
    query = """SELECT r.id FROM rule_sources CROSS JOIN memories p ON p.id = prompt
        CROSS JOIN memories r ON r.id = rule WHERE p.retraction IS NOT NULL
        AND coalesce(r.retraction, r.valid_to) IS NULL AND ifnull(r.owner = ?, true)"""
    return [id for (id,) in db.execute(query, (agent,))]


def turns_beside(db: Connection, id: str, *, later: bool) -> list[str]:
    """The turns on one side of this one in its session, the nearest first."""
    side, order = (">", "") if later else ("<", "DESC")
    query = f"""SELECT m.id FROM memories own JOIN memories m USING (session)
        WHERE own.id = ? AND m.seq {side} own.seq AND m.kind = 'turn'
        ORDER BY m.seq {order} LIMIT {_NEAR}"""
    return [id for (id,) in db.execute(query, (id,))]


def sources(db: Connection) -> list[tuple[str, str, str | None]]:
    """Each rule that was made from a prompt, that prompt, and the turn that it quotes."""
    return db.execute("SELECT rule, prompt, quoted FROM rule_sources").fetchall()


def is_a_prompt(db: Connection, id: str, agent: str) -> bool:
    query = "SELECT 1 FROM rule_prompts WHERE id = ? AND ifnull(owner = ?, true)"
    return db.execute(query, (id, agent)).fetchone() is not None


def _is_typed_to_an_agent(memory: Memory) -> bool:
    is_the_users = memory.kind == "turn" and memory.body.get("speaker") == "user"
    return is_the_users and client_of(memory) is not None
