"""Lets a rule that someone saves replace the captured one that it puts into better words."""

from datetime import datetime, timedelta
from typing import Any

from graphlore.features.rules.bans import bans_in
from graphlore.features.rules.standing import Rule, rules_at, subject_of
from graphlore.index.journal import Writer
from graphlore.index.memory import owner_of
from graphlore.log.event import Json
from graphlore.projection import decisions
from graphlore.reply import Reply
from graphlore.runtime.call import Call

_JUST_SAID = timedelta(minutes=30)
_SHARE = 0.4  # of the subject terms of the shorter one


def _to_retract(call: Call) -> list[str]:
    return []


def supersede_captured(call: Call, log: Writer, agent: str, links: Json, body: Json) -> Json:
    if body["kind"] != "rule" or links.get("origin") or not call.workspace.settings.rules:
        return {}
    now, superseded = log.next_time(), list(links.get("supersedes", ()))
    rules = rules_at(call.project.journal, log.db, agent, now)
    for rule in _reworded([rule for rule in rules if not rule.is_confirmed], body["text"], now):
        if owner_of(rule.memory.event) == (agent if links.get("private") else None):
            superseded.append(rule.id)
        elif not links.get("private"):
            call.state(_to_retract).append(rule.id)
    return {"supersedes": list(dict.fromkeys(superseded))} if superseded else {}


def retract_captured(call: Call, arguments: Any, reply: Reply) -> Reply:
    """On a team server a captured rule is private, and a shared one cannot supersede it."""
    why = f"Confirmed as {reply.data.get('id')}."
    if ids := call.state(_to_retract):
        call.project.write(lambda log: [decisions.retract(log, call.agent, id, why) for id in ids])
    return reply


def _reworded(captured: list[Rule], text: str, now: datetime) -> list[Rule]:
    """Those that say the same. Of those that were just said, a loose likeness is enough."""
    if same := [rule for rule in captured if rule.is_restated_by(text)]:
        return same
    subject, tools = subject_of(text), set(bans_in(text).tools)

    def likeness(rule: Rule) -> float:
        shared = len(subject & rule.subject) / max(1, min(len(subject), len(rule.subject)))
        return shared + bool(tools.intersection(rule.bans.tools))

    recent = [rule for rule in captured if now - rule.memory.at < _JUST_SAID]
    nearest = max(recent, key=likeness, default=None)
    return [nearest] if nearest and likeness(nearest) >= _SHARE else []
