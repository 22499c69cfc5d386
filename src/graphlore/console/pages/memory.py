"""The page of one memory, and its actions: pin, correct, confirm, retract and forget."""

from datetime import UTC, datetime
from typing import Any

from starlette.responses import Response

from graphlore.console.request import Visit
from graphlore.console.sign_in import Notice
from graphlore.errors import InvalidInput, NotFound

_ENDED = {"superseded", "retracted", "expired"}
_LISTED = 8  # of each sort that relied on it


def show(visit: Visit) -> Response:
    impact = None
    if visit.has_verb("impact"):  # first, so that it does not count this page's own `show`
        impact = visit.ask("impact", id=visit.parameter("id"), limit=_LISTED)
    memory = _memory(visit)
    holds = _ENDED.isdisjoint(memory["flags"])
    anchor = memory.get("anchor")
    # Away from the code, `show` has no anchor, but the place is still known.
    if holds and not anchor and visit.has_verb("anchored"):
        anchor = visit.ask("anchored", id=memory["id"])["entries"][0]["anchor"]
    return visit.page("memory.html", memory=memory, holds=holds, anchor=anchor, impact=impact)


def pin(visit: Visit) -> Response:
    visit.ask("pin", id=visit.parameter("id"))
    return visit.done("Pinned. It comes first in every brief.")


def unpin(visit: Visit) -> Response:
    visit.ask("unpin", id=visit.parameter("id"))
    return visit.done("Unpinned.")


def confirm(visit: Visit) -> Response:
    visit.ask("confirm", id=visit.parameter("id"))
    return visit.done("Confirmed for the code as it is now.")


def retract(visit: Visit) -> Response:
    visit.ask("retract", id=visit.parameter("id"), why=visit.field("why"))
    return visit.done("Retracted. It leaves answers, and stays in history.")


def correction(visit: Visit) -> Response:
    memory = _memory(visit)
    return visit.page("correct.html", memory=memory, text=memory["text"])


def correct(visit: Visit) -> Response:
    old, text = _memory(visit), visit.field("text") or ""
    try:
        new = visit.ask("remember", text=text, supersedes=[old["id"]], **_inherited(old, text))
    except InvalidInput as error:  # what was typed is not lost
        problem = Notice(str(error), "bad")
        return visit.page("correct.html", 400, memory=old, text=text, notice=problem)
    masked = " What looked like a secret was masked." if new.get("redacted") else ""
    notice = f"Corrected. The earlier version stays in history.{masked}"
    return visit.done(notice, visit.url(f"/memories/{new['id']}"))


def preview(visit: Visit) -> Response:
    memory = _memory(visit)
    plan = visit.ask("forget", id=memory["id"], all_versions=True, preview=True)["preview"]
    return visit.page("forget.html", memory=memory, plan=plan)


def forget(visit: Visit) -> Response:
    id, all_versions = visit.parameter("id"), not visit.field("only_this_version")
    reply = visit.reply("forget", id=id, why=visit.field("why"), all_versions=all_versions)
    notice = Notice(reply.text, "bad" if reply.data.get("degraded") else "good")
    return visit.done(notice, visit.url("/"))


def _memory(visit: Visit) -> dict[str, Any]:
    shown = visit.ask("show", id=visit.parameter("id"))
    if "cite" not in shown:  # an entity
        raise NotFound(f"no memory has the id {visit.parameter('id')!r}")
    return shown


def _inherited(old: dict[str, Any], text: str) -> dict[str, Any]:
    """The arguments that a correction takes over from the memory that it replaces."""
    if not _ENDED.isdisjoint(old["flags"]):
        raise InvalidInput("this version no longer holds; correct the one that does")
    if old["kind"] == "link":
        raise InvalidInput("a link has no words to correct; retract it, and `link` anew")
    if text == old["text"].strip():
        raise InvalidInput("nothing was changed")
    kept = {name: old[name] for name in ("kind", "key", "about", "importance", "pin", "private")}
    begins = datetime.now(UTC)
    if (planned := datetime.fromisoformat(old["at"])) > begins:  # else it would hold at once
        kept["at"] = begins = planned
    if old["expires_at"]:
        kept["ttl"] = datetime.fromisoformat(old["expires_at"]) - begins
    return kept
