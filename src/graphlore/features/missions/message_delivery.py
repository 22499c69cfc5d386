"""Unread messages arrive with the reply to any tool, until they are acknowledged."""

import time
from contextlib import suppress
from typing import Any

from graphlore.errors import GraphloreError
from graphlore.features.missions import cards
from graphlore.features.missions.context import Context, actor_of
from graphlore.features.missions.queries import agents
from graphlore.log.event import Json
from graphlore.reply import Reply
from graphlore.runtime.call import Call
from graphlore.runtime.extension import Proceed
from graphlore.text.fence import fenced, to_json
from graphlore.text.tokens import count_tokens

MOST_TOKENS = 250
_LEAST_TOKENS = 20  # for the bare count
_LEAST_BUDGET = 40  # that a verb takes
# Messages, and tokens for each one's text. The first that fits is taken.
_SIZES = ((3, 150), (3, 30), (2, 30), (1, 60), (1, 25), (1, 10), (0, 0))


def deliver_messages(call: Call, proceed: Proceed, arguments: Any) -> Reply:
    """Add unread messages to a reply. With none waiting, it costs one look-up in the index."""
    if not (call.has_log and call.workspace.settings.messages and call.is_read_by_agent):
        return proceed(arguments)
    room = MOST_TOKENS
    if budget := getattr(arguments, "max_tokens", None):  # then room must be made beforehand
        room = min(room, max(budget // 3, _LEAST_TOKENS), budget - _LEAST_BUDGET)
        if room < _LEAST_TOKENS or not _unread(call, arguments):
            return proceed(arguments)
        arguments = arguments.model_copy(update={"max_tokens": budget - room})
    reply = proceed(arguments)
    if not (call.has_opened_project and (unread := _unread(call, arguments))):
        return reply
    latest = cards.message_cards(
        Context(call, arguments, end_lapsed=False), unread[-_SIZES[0][0] :]
    )
    data, text = notice(latest, len(unread), room, as_json=arguments.format == "json")
    return reply.plus(data, text)


def notice(latest: list[Json], unread: int, room: int, as_json: bool = False) -> tuple[Json, str]:
    """The data and text that announce unread messages, in at most `room` tokens."""
    for most, tokens in _SIZES:
        shown = [cards.shortened(card, tokens) for card in latest[max(0, len(latest) - most) :]]
        is_whole = shown == latest and len(shown) == unread
        advice = "they repeat until message_ack" if is_whole else "see message_list"
        text = f"Unread messages: {unread}; {advice}."
        text += f"\n{fenced(list(map(cards.message_line, shown)))}" if shown else ""
        data = {"unread": unread, "messages": shown}
        if count_tokens(to_json(data) if as_json else f"\n{text}") <= room:
            break
    return data, text


def _unread(call: Call, arguments: object) -> list[str]:
    """The index needs no refresh, since a sender in any process has brought it up to date."""
    # The verb's own reply matters more than a failure here.
    with suppress(GraphloreError), call.project.journal.reading() as db:
        return agents.unread(db, actor_of(call, arguments), time.time())
    return []
