"""Notices that tell an agent, once, that a memory which it was shown has been withdrawn."""

import json
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

from pydantic import Field

from graphlore.errors import GraphloreError
from graphlore.features.learning.marks import LAST_WITHDRAWAL
from graphlore.features.memory.remember import Remember
from graphlore.hooks.event import Advice
from graphlore.log.event import Json
from graphlore.recall import activity_search
from graphlore.recall.receipts import SHOWN
from graphlore.reply import Reply
from graphlore.runtime.call import Call
from graphlore.runtime.hook_step import Hook, HookStep
from graphlore.runtime.project import Project
from graphlore.runtime.verb import Arguments, verb
from graphlore.text.fence import as_data, fenced, to_json
from graphlore.text.tokens import clip, count_tokens
from graphlore.util.files import make_private_folder, replace_file
from graphlore.util.lock import Lock
from graphlore.util.validation import Name

_NOTICE_SECONDS = 4 * 3600
_MOST_LOOKED_AT, _MOST_NOTICES = 50, 5
_LINE_TOKENS = 30

_HEADING = "Graphlore: these memories, shown to you earlier, no longer hold."

_WRITTEN_BY_PROGRAMS = ("turn", "item")  # an adapter gets the reply, and would swallow a notice

# For each agent, the seq up to which no notice is due. With it, most calls have nothing to do.
_settled: WeakKeyDictionary[Project, dict[str, int]] = WeakKeyDictionary()


class Withdrawal(NamedTuple):
    seq: int
    memory: str
    successor: str | None
    agent: str
    at: float


def added_to(reply: Reply, call: Call, arguments: Any, last: int | None) -> Reply:
    """Add the notices that are due. `last` is the seq of the last withdrawal, if already known."""
    if not call.workspace.settings.notices or not call.is_read_by_agent or call.provenance.at:
        return reply
    if isinstance(arguments, Remember) and arguments.kind in _WRITTEN_BY_PROGRAMS:
        return reply
    with suppress(GraphloreError, OSError):  # the verb's own reply matters more
        settled = _settled.setdefault(call.project, {})
        before = settled.get(call.agent, 0)
        last = _last_withdrawal(call.project) if last is None else last
        if last != before:
            recent, owes_more = _recent(call.project), False
            if news := [each for each in recent if each.seq > before and each.agent != call.agent]:
                with _notified(call, recent) as notified:
                    reply = _with_notices(call, arguments, reply, news, notified)
                    owes_more = any(each.memory not in notified for each in news)
            settled[call.agent] = before if owes_more else last
    return reply


def _with_notices(
    call: Call, arguments: Any, reply: Reply, news: list[Withdrawal], notified: dict[str, str]
) -> Reply:
    due = []
    for each in news:
        if each.memory not in notified and _was_shown(call, each):
            due.append(each)
        else:
            notified.setdefault(each.memory, "never shown")
    if cards := _cards(call, due[:_MOST_NOTICES]):
        longer = reply.plus({"withdrawn": cards}, _text(cards))
        said = to_json(longer.data) if arguments.format == "json" else longer.text
        if (budget := getattr(arguments, "max_tokens", None)) and count_tokens(said) > budget:
            return reply  # they wait for a reply with room
        reply = longer
    notified |= {each.memory: "reply" for each in due[:_MOST_NOTICES]}
    return reply


def _was_shown(call: Call, withdrawal: Withdrawal) -> bool:
    """Whether a reply showed the agent this memory. If a hook did, a hook gives the notice."""
    if (recorded := call.project.journal.event(withdrawal.memory)) is None:
        return False
    start = max(recorded.at, datetime.fromtimestamp(withdrawal.at - _NOTICE_SECONDS, UTC))
    return any(
        receipt.type == SHOWN
        and receipt.agent == call.agent
        and "session" not in receipt.links
        and activity_search.moment_of(receipt) <= withdrawal.at
        for receipt in activity_search.since(call.project, start, withdrawal.memory, call.agent)
    )


class Shown(Arguments):
    shown: list[Name] = Field([], max_length=5000)


@verb(effect="reads", reach="service")
def hook_withdrawn(call: Call, arguments: Shown) -> Reply:
    """Which of these were withdrawn of late, and not yet told in a reply."""
    call.project.journal.refresh()
    recent, cards = _recent(call.project), []
    if due := [each for each in recent if each.memory in arguments.shown]:
        with _notified(call, recent) as notified:
            cards = _cards(
                call, [e for e in due if notified.get(e.memory) != "reply"][:_MOST_NOTICES]
            )
            notified |= {card["id"]: "hook" for card in cards}
    return Reply({"withdrawn": cards, "any": bool(recent)}, _text(cards) if cards else "")


def _notify(hook: Hook) -> Advice | None:
    notified = hook.notes.setdefault("told withdrawn", [])
    if not (shown := [id for id in hook.notes.get("shown", []) if id not in notified]):
        return None
    reply = hook.ask(hook_withdrawn, shown=shown)
    notified += [card["id"] for card in reply.data["withdrawn"]]
    return Advice(reply.text)


def _has_any(call: Call) -> bool:
    return call.workspace.settings.notices and hook_withdrawn.call(call.workspace, {}).data["any"]


def _last_withdrawal(project: Project) -> int:
    with project.journal.reading() as db:
        return int((db.execute(LAST_WITHDRAWAL).fetchone() or [0])[0])


def _recent(project: Project) -> list[Withdrawal]:
    with project.journal.reading() as db:
        rows = db.execute(
            "SELECT seq, memory, successor, agent, at FROM withdrawals WHERE at > ?"
            " ORDER BY at DESC LIMIT ?",
            (datetime.now(UTC).timestamp() - _NOTICE_SECONDS, _MOST_LOOKED_AT),
        )
        return list({row[1]: Withdrawal(*row) for row in rows}.values())


@contextmanager
def _notified(call: Call, recent: Collection[Withdrawal]) -> Iterator[dict[str, str]]:
    """How the agent was notified of each withdrawal. If the file is lost, notices repeat."""
    folder = call.project.folder / "told"
    path = folder / call.project.journal.chain.keys.digest("told", call.agent)
    make_private_folder(folder)
    with Lock(folder / "lock").held(5):
        before: dict[str, str] = {}
        with suppress(FileNotFoundError, ValueError, TypeError):
            before = dict(json.loads(path.read_bytes()))
        notified = dict(before)
        yield notified
        if notified != before:
            kept = {
                each.memory: notified[each.memory] for each in recent if each.memory in notified
            }
            replace_file(path, json.dumps(kept).encode())


def _cards(call: Call, due: list[Withdrawal]) -> list[Json]:
    def excerpt(id: str | None) -> str | None:
        memory = call.project.memory(id) if id else None
        is_open = memory and (
            memory.event.agent == call.agent or "private" not in memory.event.links
        )
        return clip(memory.text, _LINE_TOKENS) if memory and is_open else None

    return [
        {"id": each.memory, "text": text, "superseded_by": each.successor}
        | {"now": excerpt(each.successor)}
        for each in due
        if (text := excerpt(each.memory))
    ]


def _text(cards: list[Json]) -> str:
    lines = [
        f"[{card['id']} superseded by {card['superseded_by']}] {card['text']} Now: {card['now']}"
        if card["now"]
        else f"[{card['id']} withdrawn] {card['text']}"
        for card in cards
    ]
    return f"{_HEADING}\n{fenced(list(map(as_data, lines)))}"


HOOK_STEPS = [
    HookStep("withdrawn", ["prompt", "failure"], _notify, (), _has_any),
    HookStep("withdrawn after edits", ["after_tool"], _notify, ["edit"], _has_any),
]
