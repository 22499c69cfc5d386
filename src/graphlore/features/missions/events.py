"""What each of the team's events holds. Replay needs its links alone, as a body may be erased."""

from collections.abc import Callable
from typing import Any, get_args

from graphlore.errors import InvalidInput
from graphlore.features.missions import model
from graphlore.log.event import Json
from graphlore.util.validation import MAX_LIST_ENTRIES, MAX_NAME_CHARS

Check = Callable[[Any], bool]

# The links that a writer gives; `?` marks one that may be missing. `moves` adds what it works out.
LINKS = {
    model.MISSION_STARTED: "",
    model.MISSION_ABANDONED: "mission",
    model.HANDED_OFF: "memory mission?",
    model.PHASE_ADDED: "mission items",
    model.PHASE_CHECKED: "phase item cites?",
    model.PHASE_CLOSED: "phase memory",
    model.TASK_ADDED: "priority role? phase? needs?",
    model.TASK_BLOCKED: "task needs",
    model.TASK_NOTED: "task",
    model.TASK_CLAIMED: "task seconds renewal",
    model.TASK_DONE: "task lease",
    model.TASK_FAILED: "task lease",
    model.TASK_RELEASED: "task lease",
    model.TASK_LAPSED: "task lease",
    model.TASK_RETRIED: "task",
    model.TASK_CANCELLED: "task",
    model.FINDING_REPORTED: "mission? task? cites? replaces?",
    model.FINDING_REVIEWED: "finding verdict",
    model.FINDING_PROMOTED: "finding memory cites?",
    model.FINDING_ROLLED_BACK: "finding originals? copies?",
    model.MESSAGE_SENT: "kind to climb_seconds? task?",
    model.MESSAGE_ACKNOWLEDGED: "message",
    model.AGENT_JOINED: "role? lead?",
}
MAX_PRIORITY = 1_000_000


def _is_name(value: Any) -> bool:
    """It may have a user's name before it."""
    return isinstance(value, str) and 0 < len(value) <= 2 * MAX_NAME_CHARS


def _list_of(check: Check) -> Check:
    return lambda value: (
        isinstance(value, list | tuple)
        and len(value) <= MAX_LIST_ENTRIES
        and all(map(check, value))
    )


def _is_text(value: Any) -> bool:
    return isinstance(value, str)


_LINK_CHECKS: dict[str, Check] = {
    **dict.fromkeys(
        ("needs", "cites", "replaces", "originals", "copies", "to"), _list_of(_is_name)
    ),
    **dict.fromkeys(("item", "items"), lambda n: type(n) is int and 0 < n <= MAX_LIST_ENTRIES),
    **dict.fromkeys(
        ("seconds", "climb_seconds"), lambda n: type(n) in (int, float) and 0 < n < 1e12
    ),
    "priority": lambda n: type(n) is int and abs(n) <= MAX_PRIORITY,
    "renewal": get_args(model.Renewal).__contains__,
    "verdict": get_args(model.Verdict).__contains__,
    "kind": get_args(model.MessageKind).__contains__,
}
_BODY_CHECKS = dict.fromkeys(("files", "checklist", "evidence", "about"), _list_of(_is_text))


def given_links(type: str, links: Json) -> Json:
    """The links that a writer may give, checked. Any others are dropped."""
    kept = {}
    for marked in LINKS[type].split():
        name = marked.rstrip("?")
        if name != marked and links.get(name) in (None, "", [], ()):
            continue
        if not _LINK_CHECKS.get(name, _is_name)(links.get(name)):
            raise InvalidInput(f"{type}: {name} is missing or malformed")
        kept[name] = list(links[name]) if isinstance(links[name], tuple) else links[name]
    return kept


def given_body(type: str, body: Json) -> Json:
    kept = {name: value for name, value in body.items() if value and name != "salt"}
    for name, value in kept.items():
        if not _BODY_CHECKS.get(name, _is_text)(value):
            raise InvalidInput(f"{type}: {name[:60]} is malformed")
    return kept
