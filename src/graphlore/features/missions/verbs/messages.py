"""Messages between agents."""

import time
from sqlite3 import Connection
from typing import get_args

from pydantic import Field

from graphlore.errors import InvalidInput
from graphlore.features.missions import cards, events
from graphlore.features.missions.context import Context, Ids, MissionArguments
from graphlore.features.missions.queries import agents
from graphlore.features.missions.records import EVERYONE, MessageKind
from graphlore.features.missions.verbs.groups import MESSAGE_GROUP
from graphlore.index.journal import Writer
from graphlore.log.event import Event, Json
from graphlore.reply import Reply
from graphlore.runtime.call import Call
from graphlore.runtime.verb import verb
from graphlore.text.fence import as_data, fenced
from graphlore.util.validation import Name, Query

_MESSAGE_TOKENS = 1000
_MOST_REPEATED = 5
_MOST_NAMED = 5


class Send(MissionArguments):
    text: Query
    to: Name | None = Field(None, description="An agent, role:NAME or all; by default your lead")
    type: MessageKind = Field("status", description=", ".join(get_args(MessageKind)))
    task: Name | None = Field(None, description="The task that it is about")
    reply_to: Name | None = Field(None, description="A message that this answers and acknowledges")


@verb("text", effect="writes", reach="more", group=MESSAGE_GROUP)
def message_send(call: Call, arguments: Send) -> Reply:
    """Send a message to an agent, a role or all. An escalation that nobody acknowledges climbs
    from lead to lead."""
    context = Context(call, arguments)

    def decide(log: Writer) -> tuple[Event, str]:
        to, task = arguments.to, arguments.task
        if arguments.reply_to:
            _acknowledge(context, log, arguments.reply_to)
            for asked in cards.message_cards(context, [arguments.reply_to]):
                to = to or (None if arguments.type == "escalate" else asked["from"])
                task = task or asked["task"]
        sent = send(context, log, arguments.type, to, arguments.text, task)
        return sent, _warning(log.db, sent.links["to"][0])

    sent, warning = context.write(decide)
    to = sent.links["to"][0]
    return Reply({"id": sent.id, "to": to}, f"Sent {sent.id} to {as_data(to)}.{warning}")


def send(
    context: Context,
    log: Writer,
    kind: MessageKind,
    to: str | None,
    text: str,
    task: str | None = None,
) -> Event:
    me = agents.get(log.db, context.actor.agent)
    if (to := to or (me.lead if me else None)) is None:
        raise InvalidInput("to: is required, since you have no lead; agent_join names one")
    links: Json = {
        "kind": kind,
        "to": [agents.address(log.db, to, context.actor.user)],
        "task": task,
    }
    if kind == "escalate" and (seconds := context.project.settings.escalation_seconds):
        chain = agents.chain_from(log.db, to, context.actor.user)
        links |= {"to": chain, "climb_seconds": seconds}
    return events.MessageSent.checked(links).write(log, context.actor, {"text": text})


def _warning(db: Connection, to: str) -> str:
    if agents.has_reader(db, to):
        return ""
    meant = ", ".join(agents.of_user(db, to)[:_MOST_NAMED])
    advice = f" To reach that user's agents, name one: {as_data(meant)}." if meant else ""
    return f" Nobody by that name has joined yet; it waits for them.{advice}"


class ListMessages(MissionArguments):
    limit: int = Field(20, ge=1, le=1000)


@verb(effect="reads", reach="more", group=MESSAGE_GROUP)
def message_list(call: Call, arguments: ListMessages) -> Reply:
    """Read the messages that you have not acknowledged, oldest first."""
    context, now = Context(call, arguments), time.time()
    with context.reading() as db:
        unread = agents.unread(db, context.actor, now)
        climbing = len(agents.climbing(db, context.actor, now))
    listed = cards.message_cards(context, unread[: arguments.limit])
    elided = len(unread) - len(listed)
    lines = [cards.message_line(cards.shortened(card, _MESSAGE_TOKENS)) for card in listed]
    closing = (f"{elided} more. " if elided else "") + "Each stays until message_ack."
    text = f"{fenced(lines)}\n{closing}" if lines else "No message waits for you."
    data = {
        "agent": context.actor.agent,
        "messages": listed,
        "elided": elided,
        "climbing": climbing,
    }
    return Reply(data, text)


class Acknowledge(MissionArguments):
    id: Ids = Field(min_length=1, description="One id or several, or all")


@verb("id", effect="writes", reach="more", group=MESSAGE_GROUP)
def message_ack(call: Call, arguments: Acknowledge) -> Reply:
    """Acknowledge messages, so that they stop arriving."""
    context, is_all = Context(call, arguments), arguments.id == (EVERYONE,)

    def acknowledge(log: Writer) -> list[str]:
        ids = agents.unread(log.db, context.actor, time.time()) if is_all else list(arguments.id)
        for id in ids:
            _acknowledge(context, log, id)
        return ids

    ids = context.write(acknowledge)
    # `all` also takes those that arrived after the agent last looked.
    latest = cards.message_cards(context, ids[-_MOST_REPEATED:] if is_all else ())
    lines = [cards.message_line(cards.shortened(card)) for card in latest]
    repeated = f" The latest:\n{fenced(lines)}" if lines else ""
    return Reply({"acknowledged": ids, "latest": latest}, f"Acknowledged {len(ids)}.{repeated}")


def _acknowledge(context: Context, log: Writer, id: str) -> None:
    if not agents.has_acknowledged(log.db, context.actor.agent, id):
        events.MessageAcknowledged(message=id).write(log, context.actor)
